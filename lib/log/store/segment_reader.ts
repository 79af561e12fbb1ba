import { setImmediate } from "node:timers/promises";
import { countLines } from "../../analysis/line.ts";
import { midnightIn, storedBlock } from "./history_format.ts";
import { type LineBlock, sliceLines } from "../line_block.ts";
import type { Segment } from "./log_folder.ts";

const LINE_FEED = 0x0a;
/** V8 frees strings of this size cheaply, and the longest line fits. */
const BLOCK_BYTES = 120 * 1024;
const HEADER_BYTES = 128;
const READ_AHEAD_BYTES = 4 * 1024 * 1024;
/** After this long, timers and other calls get a turn. */
const TURN_MS = 2;

/** What reading has found out about a segment, so that it is neither scanned nor counted twice. */
export interface SegmentIndex {
  midnight: number;
  /** Where each block starts, and the number of its first line. */
  marks: { offset: number; first: number }[];
}

const decoder = new TextDecoder();
/** Every read is decoded at once, so all readers share it. */
let buffer: Uint8Array | undefined;

/**
 * Reads segments in blocks. Its reads are synchronous, because a trip to the thread pool takes
 * longer than reading a block.
 */
export class SegmentReader {
  #turnAt = performance.now() + TURN_MS;
  #discarded: Uint8Array | undefined;

  /** Has another thread bring a file that was never read into the system's cache. */
  async readAhead({ path, bytes, index }: Segment): Promise<void> {
    if (index || bytes < 4 * BLOCK_BYTES) return;
    using file = await Deno.open(path).catch(() => undefined);
    await file?.read(this.#discarded ??= new Uint8Array(READ_AHEAD_BYTES)).catch(() => {});
  }

  /** A file that is gone or unreadable, and a last line that a kill cut short, give nothing. */
  async *blocks(segment: Segment, from: number, to: number): AsyncGenerator<LineBlock> {
    using file = openIfReadable(segment.path);
    const index = file && (segment.index ??= startIndex(file, segment));
    if (!file || !index) return;
    const { marks, midnight } = index;
    const start = Math.max(0, marks.findLastIndex(({ first }) => first <= from));
    for (let at = start; marks[at].first <= to; at++) {
      if (performance.now() > this.#turnAt) {
        await setImmediate();
        this.#turnAt = performance.now() + TURN_MS;
      }
      const { offset, first } = marks[at];
      const known = marks[at + 1];
      const bytes = readLines(file, offset, known ? known.offset - offset : BLOCK_BYTES);
      if (bytes.length === 0 || offset + bytes.length < known?.offset) return;
      const text = decoder.decode(bytes);
      if (!known) marks.push({ offset: offset + bytes.length, first: first + countLines(text) });
      const skip = Math.max(0, from - first);
      const count = Math.min(to + 1, marks[at + 1].first) - first - skip;
      const take = to + 1 < marks[at + 1].first ? count : Infinity;
      if (count > 0) yield storedBlock(sliceLines(text, skip, take), first + skip, count, midnight);
    }
  }
}

function openIfReadable(path: string): Deno.FsFile | undefined {
  try {
    return Deno.openSync(path);
  } catch {
    return undefined;
  }
}

function startIndex(file: Deno.FsFile, { first }: Segment): SegmentIndex | undefined {
  const bytes = readLines(file, 0, HEADER_BYTES);
  const offset = bytes.indexOf(LINE_FEED) + 1;
  const midnight = midnightIn(decoder.decode(bytes.subarray(0, offset)));
  return midnight === undefined ? undefined : { midnight, marks: [{ offset, first }] };
}

/** The whole lines among `length` bytes. They are valid until the next read. */
function readLines(file: Deno.FsFile, offset: number, length: number): Uint8Array {
  buffer ??= new Uint8Array(BLOCK_BYTES);
  try {
    file.seekSync(offset, Deno.SeekMode.Start);
    const bytes = buffer.subarray(0, file.readSync(buffer.subarray(0, length)) ?? 0);
    return bytes.subarray(0, bytes.lastIndexOf(LINE_FEED) + 1);
  } catch {
    return buffer.subarray(0, 0);
  }
}
