import { formatMarker, type LineBatch, type MarkerKind } from "../analysis/line.ts";
import { CRASH_SETTLE_MS } from "../analysis/timeline.ts";
import { DEFAULT_ENCODING } from "../common/encoding.ts";
import { escapeControls } from "../common/text.ts";
import type { Clock } from "../common/time.ts";
import { afterInput } from "../common/waiting.ts";
import { signed } from "./authors.ts";
import { ByteRing } from "./capture/byte_ring.ts";
import { type AssembledLines, LineAssembler } from "./capture/line_assembler.ts";
import { SecretMask } from "./capture/secret_mask.ts";
import { masked, type Secrets } from "./capture/secrets.ts";
import { Log } from "./log.ts";
import type { History } from "./store/history.ts";
import type { TeeFile } from "./store/tee_file.ts";

export interface PortLogOptions {
  /** The time of day, for the lines. */
  clock: Clock;
  /** A clock that never jumps, for silences. */
  uptime?: Clock;
  bufferLines: number;
  bufferBytes: number;
  history?: History;
  /** Shared with the other ports. */
  secrets?: Secrets;
}

const LINE_FEED = 0x0a;
/** After this much silence a bare CR was a line end. */
const RETURN_SETTLE_MS = 50;

/** The log of a live port: bytes go in, and become its lines. */
export class PortLog extends Log {
  readonly raw: ByteRing;
  readonly secrets: SecretMask;
  /** One for each `SERIAL_TEE` among the sessions. */
  readonly tees: TeeFile[] = [];
  readonly clock: Clock;
  readonly uptime: Clock;
  #decoder = new TextDecoder(DEFAULT_ENCODING);
  readonly #assembler = new LineAssembler();
  #cancelQuietCheck: (() => void) | undefined;
  #quietSince = 0;
  #rawLineStart = 0;

  constructor({ clock, uptime, bufferLines, bufferBytes, history, secrets }: PortLogOptions) {
    super(bufferLines, history);
    this.clock = clock;
    this.uptime = uptime ?? (() => performance.now());
    this.secrets = new SecretMask(secrets, () => this.encoding, this.uptime);
    this.raw = new ByteRing(bufferBytes);
  }

  /** How the board encodes text, in both directions. */
  get encoding(): string {
    return this.#decoder.encoding;
  }

  set encoding(name: string) {
    if (name !== this.encoding) this.#decoder = new TextDecoder(name);
  }

  /** It is not quiet while the mask holds bytes back. */
  get quietMs(): number {
    return this.secrets.holdMs === undefined ? this.uptime() - this.#quietSince : 0;
  }

  /** `ageMs` is how long ago the bytes were taken from the driver. */
  ingest(chunk: Uint8Array, ageMs: number = 0): void {
    this.lastByteTime = this.clock() - ageMs;
    this.#quietSince = this.uptime();
    this.#take(this.secrets.push(chunk));
    this.#cancelQuietCheck ??= afterInput(RETURN_SETTLE_MS, () => this.#checkQuiet());
  }

  /** Adds a line in the server's own words, and returns its number. */
  mark(kind: MarkerKind, note: string): number {
    const isWrite = kind === "TX" || kind === "RST";
    const shown = masked(note, this.secrets.lasting);
    const text = `${formatMarker(kind, escapeControls(isWrite ? signed(shown) : shown))}\n`;
    this.#publish({ count: 1, text, erased: [] }, undefined, kind);
    return this.last;
  }

  /** Completes a crash record that is still open. */
  settleCrash(): void {
    const events = this.timeline.settle(this.unfinished, this.lastByteTime);
    if (events.length > 0) this.listeners.emit({ events, erased: [] });
  }

  /** Stores what is still unfinished, because the stream ends or is interrupted here. */
  endStream(): void {
    this.#cancelQuietCheck?.();
    this.#cancelQuietCheck = undefined;
    this.#take(this.secrets.flush());
    this.#publish(this.#assembler.push(this.#decoder.decode()));
    this.#publish(this.#assembler.finish());
    this.settleCrash();
  }

  override async flush(): Promise<void> {
    await Promise.all([super.flush(), ...this.tees.map(({ writer }) => writer.flush())]);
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

  #publish(lines: AssembledLines, bytes?: Uint8Array, marker: MarkerKind | false = false): void {
    const { count, text, styled } = lines;
    const erased = lines.erased.map(({ text, after }) => ({ text, after: this.last + after }));
    this.unfinished = this.#assembler.unfinished;
    if (count === 0) return this.listeners.emit({ events: [], bytes, erased });
    const batch: LineBatch = {
      first: this.last + 1,
      count,
      time: bytes ? this.lastByteTime! : this.clock(),
      text,
      styled,
      marker,
      rawStart: this.#rawLineStart,
    };
    if (!marker) {
      this.#rawLineStart = this.raw.end -
        (bytes ? bytes.length - bytes.lastIndexOf(LINE_FEED) - 1 : 0);
    }
    for (const { writer } of this.tees) writer.push(batch);
    this.listeners.emit({ batch, events: this.append(batch), bytes, erased });
  }

  /** One timer serves everything that silence decides. */
  #checkQuiet(): void {
    const quietMs = this.uptime() - this.#quietSince;
    if (quietMs >= (this.secrets.holdMs ?? Infinity)) this.#take(this.secrets.flush());
    if (quietMs >= RETURN_SETTLE_MS && this.#assembler.endsInReturn) {
      this.#publish(this.#assembler.finish());
    }
    if (quietMs >= CRASH_SETTLE_MS) {
      this.#cancelQuietCheck = undefined;
      return this.settleCrash();
    }
    const untilNextCheck = RETURN_SETTLE_MS - quietMs % RETURN_SETTLE_MS;
    this.#cancelQuietCheck = afterInput(untilNextCheck, () => this.#checkQuiet());
  }
}
