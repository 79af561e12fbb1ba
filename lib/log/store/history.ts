import { join } from "node:path";
import { countLines, type LineBatch } from "../../analysis/line.ts";
import { formatDay } from "../../common/time.ts";
import { requireFileAccess } from "../../config/file_access.ts";
import { BatchWriter } from "./batch_writer.ts";
import { formatSegmentName, linePrefix, segmentHeader } from "./history_format.ts";
import { type LineBlock, sliceLines } from "../line_block.ts";
import { LineEncoder } from "./line_encoder.ts";
import { DECODINGS_NAME, type LogFolder, type Segment } from "./log_folder.ts";
import { type PortNames, writeNames } from "./port_names.ts";
import { SegmentReader } from "./segment_reader.ts";

interface OpenSegment {
  segment: Segment;
  header: string;
  /** The header was last found true in this minute since 1970. Days and offsets change on one. */
  minute?: number;
  /** The number that its next line must have, since a line's place gives its number. */
  next: number;
}

/** One port's lines on disk. */
export class History {
  readonly writer: BatchWriter = new BatchWriter((batches) => this.#save(batches));
  /** The name of its folder. */
  readonly name: string;
  readonly path: string;
  readonly segments: readonly Segment[];
  readonly #folder: LogFolder;
  #open: OpenSegment | undefined;
  /** Kept through a flood, and let go after it. */
  #output: WeakRef<LineEncoder> | undefined;
  #names: PortNames | undefined;

  constructor(folder: LogFolder, port: string) {
    this.#folder = folder;
    this.name = port;
    this.path = join(folder.path, port);
    this.segments = folder.segmentsOf(port);
  }

  /** So small a share of the size limit fits in the room that the folder keeps free. */
  get decodingsFile(): { path: string; maxBytes: number } {
    return { path: join(this.path, DECODINGS_NAME), maxBytes: this.#folder.segmentBytes / 8 };
  }

  /** Notes what the port is called now. */
  callIt(names: PortNames): void {
    if (JSON.stringify(names) === JSON.stringify(this.#names)) return;
    this.#names = names;
    if (this.#open) writeNames(this.path, names);
  }

  /** The number of the newest stored line, so that numbers go on from earlier runs. */
  async resume(): Promise<number> {
    await this.writer.flush();
    const open = this.#open;
    // A board that sleeps reconnects all day, and should not start a file each time.
    if (open && await this.#folder.isNewest(open.segment)) return open.next - 1;
    this.#closeSegment();
    await this.#folder.survey(this.name);
    this.summarizeWhenIdle();
    const newest = this.segments.at(-1);
    if (!newest) return 0;
    // A segment with no whole line still holds its name.
    let last = newest.first;
    for await (const { first, count } of this.blocks(last, Infinity)) last = first + count - 1;
    return last;
  }

  summarizeWhenIdle(): void {
    this.#folder.summarizer.note(this.name);
  }

  stopSummarizing(): void {
    this.#folder.summarizer.forget(this.name);
  }

  /** What is stored of the lines `from` to `to`, oldest first. */
  async *blocks(from: number, to: number): AsyncGenerator<LineBlock> {
    await this.writer.flush();
    const reader = new SegmentReader();
    const wanted = this.segments.filter(({ first }, index) =>
      first <= to && (this.segments[index + 1]?.first ?? Infinity) > from
    );
    for (const [index, segment] of wanted.entries()) {
      if (wanted.length > 2) this.#folder.summarizer.standBack();
      // A caller that has come past two files is likely to want them all.
      if (index >= 2 && index + 2 < wanted.length) reader.readAhead(wanted[index + 2]);
      yield* reader.blocks(segment, from, to);
    }
  }

  async #save(batches: LineBatch[]): Promise<void> {
    try {
      while (batches.length > 0) {
        if (!this.#accepts(batches[0], 0)) await this.#startSegment(batches[0]);
        const open = this.#open!;
        const output = this.#output?.deref() ?? new LineEncoder();
        this.#output = new WeakRef(output);
        let taken = 0;
        do {
          this.#splitOversized(batches, taken);
          output.add(batches[taken].text, linePrefix(batches[taken]));
          open.next += batches[taken].count;
        } while (++taken < batches.length && this.#accepts(batches[taken], output.length));
        if (await this.#append(open.segment, output.take())) batches.splice(0, taken);
        else this.#closeSegment();
      }
    } catch (error) {
      this.#closeSegment();
      throw error;
    }
  }

  /** Keeps one batch from overshooting a small size limit. */
  #splitOversized(batches: LineBatch[], index: number): void {
    while (batches[index].count > 1 && batches[index].text.length > this.#folder.segmentBytes / 2) {
      const batch = batches[index];
      const count = batch.count >> 1;
      const text = sliceLines(batch.text, 0, count);
      const rest = { first: batch.first + count, count: batch.count - count };
      batches.splice(index, 1, { ...batch, count, text }, {
        ...batch,
        ...rest,
        text: batch.text.slice(text.length),
      });
    }
  }

  #accepts(batch: LineBatch, unwritten: number): boolean {
    const open = this.#open;
    if (open?.next !== batch.first) return false;
    const minute = Math.floor(batch.time / 60_000);
    if (minute !== open.minute && open.header !== segmentHeader(batch.time)) return false;
    open.minute = minute;
    return open.segment.bytes + unwritten < this.#folder.segmentBytes;
  }

  async #startSegment({ first, time }: LineBatch): Promise<void> {
    this.#closeSegment();
    requireFileAccess("Keeping history", this.#folder.path, "read", "write");
    const name = { day: formatDay(time), first };
    const path = join(this.path, formatSegmentName(name));
    const header = segmentHeader(time);
    await Deno.mkdir(this.path, { recursive: true, mode: 0o700 });
    try {
      await Deno.writeTextFile(path, header, { createNew: true, mode: 0o600 });
    } catch (error) {
      // A full disk would otherwise gain an empty file at every try.
      if (!(error instanceof Deno.errors.AlreadyExists)) await Deno.remove(path).catch(() => {});
      throw error;
    }
    const segment = { ...name, path, bytes: 0, active: true };
    const segments = this.#folder.segmentsOf(this.name);
    // A survey may have seen the new file first.
    if (segments.at(-1)?.path === path) segments.pop();
    segments.push(segment);
    this.#open = { segment, header, next: first };
    if (this.#names) await writeNames(this.path, this.#names);
    await this.#folder.grow(segment, header.length);
  }

  /** False if the file is gone: another server may remove it to keep the folder's limit. */
  async #append(segment: Segment, bytes: Uint8Array): Promise<boolean> {
    using file = await Deno.open(segment.path, { append: true }).catch((error) => {
      if (error instanceof Deno.errors.NotFound) return undefined;
      throw error;
    });
    if (!file) return false;
    let written = 0;
    try {
      while (written < bytes.length) written += await file.write(bytes.subarray(written));
    } catch (error) {
      // The writer counts all of these lines as unsaved, but those that fitted can be read.
      this.writer.unsaved -= countLines(new TextDecoder().decode(bytes.subarray(0, written)));
      segment.bytes += written;
      throw error;
    }
    await this.#folder.grow(segment, bytes.length);
    this.#folder.summarizer.note(this.name, bytes.length);
    return true;
  }

  #closeSegment(): void {
    if (this.#open) this.#open.segment.active = false;
    this.#open = undefined;
  }
}
