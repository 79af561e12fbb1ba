import { countLines } from "../../analysis/line.ts";
import { midnightIn, storedBlock } from "./history_format.ts";
import { type LineBlock, sliceLines } from "../line_block.ts";
import type { Segment } from "./log_folder.ts";

const LINE_FEED = 0x0a;
/** V8 frees strings of this size cheaply, and the longest line fits. */
const BLOCK_BYTES = 120 * 1024;
/** A page needs one block. Whoever wants more is given more for each trip to the disk. */
const READ_BYTES = { first: BLOCK_BYTES, later: 8 * BLOCK_BYTES };

/** What reading has found out about a segment, so that it is neither scanned nor counted twice. */
export interface SegmentIndex {
  midnight: number;
  /** Where each block starts, and the number of its first line. */
  marks: { offset: number; first: number }[];
}

/** Reads segments in blocks, into memory that it reuses. It serves one reader at a time. */
export class SegmentReader {
  readonly #decoder = new TextDecoder();
  #buffer = new Uint8Array(READ_BYTES.first);

  /** A file that is gone or unreadable, and a last line that a kill cut short, give nothing. */
  async *blocks(segment: Segment, from: number, to: number): AsyncGenerator<LineBlock> {
    using file = await Deno.open(segment.path).catch(() => undefined);
    const index = file && (segment.index ??= await this.#startIndex(file, segment));
    if (!file || !index) return;
    const { marks, midnight } = index;
    let at = Math.max(0, marks.findLastIndex(({ first }) => first <= from));
    while (marks[at].first <= to) {
      const base = marks[at].offset;
      const bytes = await this.#readLines(file, base);
      const readFrom = at;
      for (; marks[at].first <= to; at++) {
        const { offset, first } = marks[at];
        const start = offset - base;
        const known = marks[at + 1];
        const end = known
          ? known.offset - base
          : bytes.lastIndexOf(LINE_FEED, start + BLOCK_BYTES - 1) + 1;
        if (end <= start || end > bytes.length) break;
        const text = this.#decoder.decode(bytes.subarray(start, end));
        if (!known) marks.push({ offset: base + end, first: first + countLines(text) });
        const skip = Math.max(0, from - first);
        const count = Math.min(to + 1, marks[at + 1].first) - first - skip;
        const take = to + 1 < marks[at + 1].first ? count : Infinity;
        if (count > 0) {
          yield storedBlock(sliceLines(text, skip, take), first + skip, count, midnight);
        }
      }
      if (at === readFrom) return;
      if (this.#buffer.length < READ_BYTES.later) this.#buffer = new Uint8Array(READ_BYTES.later);
    }
  }

  async #startIndex(file: Deno.FsFile, { first }: Segment): Promise<SegmentIndex | undefined> {
    const bytes = await this.#readLines(file, 0);
    const offset = bytes.indexOf(LINE_FEED) + 1;
    const midnight = midnightIn(this.#decoder.decode(bytes.subarray(0, offset)));
    return midnight === undefined ? undefined : { midnight, marks: [{ offset, first }] };
  }

  /** The whole lines from `offset` on that fit the buffer. */
  async #readLines(file: Deno.FsFile, offset: number): Promise<Uint8Array> {
    file.seekSync(offset, Deno.SeekMode.Start);
    const bytes = this.#buffer.subarray(0, await file.read(this.#buffer).catch(() => 0) ?? 0);
    return bytes.subarray(0, bytes.lastIndexOf(LINE_FEED) + 1);
  }
}
