import { type Line, type LineBatch, linesOf } from "../analysis/line.ts";
import { Timeline, type TimelineEvent } from "../analysis/timeline.ts";
import { Listeners } from "../common/listeners.ts";
import { escapeControls } from "../common/text.ts";
import { type Clock, TimeSlicer } from "../common/time.ts";
import { ByteRing } from "./capture/byte_ring.ts";
import type { History } from "./store/history.ts";
import { type AssembledLines, LineAssembler } from "./capture/line_assembler.ts";
import { blockOf, type LineBlock } from "./line_block.ts";
import { LineBuffer } from "./line_buffer.ts";
import { SecretMask } from "./capture/secret_mask.ts";
import type { TeeFile } from "./store/tee_file.ts";

/** One step of a port's log. Any part may be empty; `log.unfinished` is already current. */
export interface LogUpdate {
  batch?: LineBatch;
  events: TimelineEvent[];
  /** The raw bytes behind it, secrets masked. */
  bytes?: Uint8Array;
  /** Unfinished lines that the device erased, and the number of the line before each. */
  erased: { text: string; after: number }[];
}

export type MarkerKind = "TX" | "RST" | "GAP" | "XFER" | "PORT";

export interface PortLogOptions {
  clock: Clock;
  bufferLines: number;
  bufferBytes: number;
  history?: History;
  tee?: TeeFile;
}

const CHUNK_LINES = 1000;
const LINE_FEED = 0x0a;
/** After this much silence a bare CR was a line end. */
const RETURN_SETTLE_MS = 50;
/** After this much silence a crash record is whole. Halted boards print no end marker. */
const CRASH_SETTLE_MS = 300;

/** Everything that one port has said: bytes go in; numbered lines, boots and crashes come out. */
export class PortLog {
  readonly buffer: LineBuffer;
  readonly raw: ByteRing;
  readonly timeline: Timeline = new Timeline();
  readonly secrets: SecretMask = new SecretMask();
  readonly history: History | undefined;
  readonly tee: TeeFile | undefined;
  /** The number of the newest line. */
  last = 0;
  /** The number of the last line of earlier runs. */
  runStart = 0;
  /** The newest line and the raw offset at the last clear, or at the start. */
  cleared = { line: 0, byte: 0 };
  /** The line that has no end yet: a prompt, a countdown. */
  unfinished = "";
  lastByteTime: number | undefined;
  readonly #clock: Clock;
  readonly #decoder = new TextDecoder();
  readonly #assembler = new LineAssembler();
  readonly #listeners = new Listeners<LogUpdate>();
  #quietTimer: ReturnType<typeof setTimeout> | undefined;
  /** When bytes last came, on a clock that never jumps. */
  #quietSince = 0;
  #rawLineStart = 0;

  constructor({ clock, bufferLines, bufferBytes, history, tee }: PortLogOptions) {
    this.#clock = clock;
    this.buffer = new LineBuffer(bufferLines);
    this.raw = new ByteRing(bufferBytes);
    this.history = history;
    this.tee = tee;
  }

  get quietMs(): number {
    return performance.now() - this.#quietSince;
  }

  /** Listeners run inside capture, so they must be quick. Returns the way to unsubscribe. */
  subscribe(listener: (update: LogUpdate) => void): () => void {
    return this.#listeners.add(listener);
  }

  /** Goes on from the numbers that are on disk. Called before the port opens. */
  async resume(): Promise<void> {
    const stored = await this.history?.resume() ?? 0;
    if (stored <= this.last) return;
    if (this.last === this.runStart) this.runStart = this.cleared.line = stored;
    this.last = stored;
    this.buffer.clear();
  }

  ingest(chunk: Uint8Array): void {
    this.lastByteTime = this.#clock();
    this.#quietSince = performance.now();
    this.#take(this.secrets.push(chunk));
    this.#quietTimer ??= setTimeout(() => this.#checkQuiet(), RETURN_SETTLE_MS);
  }

  /** Adds a line in the server's own words, and returns its number. */
  mark(kind: MarkerKind, text: string): number {
    const line = `[${kind}] ${escapeControls(text)}\n`;
    this.#publish({ count: 1, text: line, erased: [] }, undefined, true);
    return this.last;
  }

  /** Completes a crash record that is still open. */
  settleCrash(): void {
    const events = this.timeline.settle(this.unfinished, this.lastByteTime);
    if (events.length > 0) this.#listeners.emit({ events, erased: [] });
  }

  /** Stores what is still unfinished, because the stream ends or is interrupted here. */
  endStream(): void {
    clearTimeout(this.#quietTimer);
    this.#quietTimer = undefined;
    this.#take(this.secrets.flush());
    this.#publish(this.#assembler.push(this.#decoder.decode()));
    this.#publish(this.#assembler.finish());
    this.settleCrash();
  }

  clear(): void {
    this.cleared = { line: this.last, byte: this.raw.end };
    this.buffer.clear();
  }

  async flush(): Promise<void> {
    await Promise.all([this.history?.writer.flush(), this.tee?.writer.flush()]);
  }

  /** The lines `from` to `to`, from disk and memory, oldest first. Lost lines leave a hole. */
  async *blocks(from: number, to: number = this.last): AsyncGenerator<LineBlock> {
    // Taken first, since the buffer moves on while the disk is read.
    const held = this.buffer.batches(from, to);
    const storedTo = held.length > 0 ? held[0].first - 1 : to;
    if (this.history && from <= storedTo) yield* this.history.blocks(from, storedTo);
    for (const batch of held) yield blockOf(batch);
  }

  /** The same as lines, a thousand or so at a time, with pauses that let capture go on. */
  async *chunks(from: number, to: number, signal: AbortSignal): AsyncGenerator<Line[]> {
    const slicer = new TimeSlicer(signal);
    let lines: Line[] = [];
    for await (const block of this.blocks(from, to)) {
      for (const batch of block.batches()) {
        for (const line of linesOf(batch)) lines.push(line);
        if (lines.length < CHUNK_LINES) continue;
        yield lines;
        lines = [];
        await slicer.yieldIfDue();
      }
    }
    if (lines.length > 0) yield lines;
  }

  async read(
    from: number,
    to: number,
    signal: AbortSignal = new AbortController().signal,
  ): Promise<Line[]> {
    return (await Array.fromAsync(this.chunks(from, to, signal))).flat();
  }

  /** The raw offset after a line; never later than that, and 0 once it has left the buffer. */
  rawOffsetAfter(line: number): number {
    if (line >= this.last) return this.#rawLineStart;
    const batch = this.buffer.batchWith(line + 1);
    if (batch?.rawStart === undefined || batch.rawStart < this.raw.start) return 0;
    const bytes = this.raw.slice(batch.rawStart);
    let offset = 0;
    for (let number = batch.first; number <= line; number++) {
      offset = bytes.indexOf(LINE_FEED, offset) + 1;
    }
    // A bare CR ends a line too, and then counting LFs would go too far.
    return batch.rawStart +
      (/\r[^\r\n]/.test(new TextDecoder().decode(bytes.subarray(0, offset))) ? 0 : offset);
  }

  #take(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    this.raw.push(bytes);
    this.#publish(this.#assembler.push(this.#decoder.decode(bytes, { stream: true })), bytes);
  }

  #publish(lines: AssembledLines, bytes?: Uint8Array, marker: boolean = false): void {
    const { count, text, styled } = lines;
    const erased = lines.erased.map(({ text, after }) => ({ text, after: this.last + after }));
    this.unfinished = this.#assembler.unfinished;
    if (count === 0) return this.#listeners.emit({ events: [], bytes, erased });
    const batch = {
      first: this.last + 1,
      count,
      time: this.#clock(),
      text,
      styled,
      marker,
      rawStart: this.#rawLineStart,
    };
    if (!marker) {
      this.#rawLineStart = this.raw.end -
        (bytes ? bytes.length - bytes.lastIndexOf(LINE_FEED) - 1 : 0);
    }
    this.last += count;
    this.buffer.push(batch);
    this.history?.writer.push(batch);
    this.tee?.writer.push(batch);
    this.#listeners.emit({ batch, events: this.timeline.feed(batch), bytes, erased });
  }

  /** One timer serves everything that silence decides. */
  #checkQuiet(): void {
    const { quietMs } = this;
    if (quietMs >= (this.secrets.holdMs ?? Infinity)) this.#take(this.secrets.flush());
    if (quietMs >= RETURN_SETTLE_MS && this.#assembler.endsInReturn) {
      this.#publish(this.#assembler.finish());
    }
    if (quietMs >= CRASH_SETTLE_MS) {
      this.#quietTimer = undefined;
      return this.settleCrash();
    }
    const untilNextCheck = RETURN_SETTLE_MS - quietMs % RETURN_SETTLE_MS;
    this.#quietTimer = setTimeout(() => this.#checkQuiet(), untilNextCheck);
  }
}
