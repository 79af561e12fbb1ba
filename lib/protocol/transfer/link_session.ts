import type { ByteLink } from "../byte_link.ts";
import { concatBytes } from "../bytes.ts";

const LINE_FEED = 0x0a;
const MAX_LINE_BYTES = 4096;
const QUIET_MS = 100;
/** The longest wait for silence, and for a board to take the bytes that end a transfer. */
const PATIENCE_MS = 3000;
export const MAX_ASIDE_BYTES = 4096;
/** EOT, ACK, a bell, NAK and CAN: the leftovers of a protocol, not text. */
const PROTOCOL_BYTES = [0x04, 0x06, 0x07, 0x15, 0x18];

/** A link with a read buffer, for the length of one transfer. */
export class LinkSession {
  readonly #link: ByteLink;
  readonly #byteMs: number;
  #signal: AbortSignal;
  #pending: Uint8Array = new Uint8Array();
  #asides: Uint8Array = new Uint8Array();

  /** `byteMs` is how long one byte takes on the wire; timeouts grow with it. */
  constructor(link: ByteLink, byteMs: number, signal: AbortSignal) {
    this.#link = link;
    this.#byteMs = byteMs;
    this.#signal = signal;
  }

  get signal(): AbortSignal {
    return this.#signal;
  }

  /** Bytes that arrived and that the protocol has not read. */
  get pending(): Uint8Array {
    return this.#pending;
  }

  /** The latest of what the board said beside the protocol, and then all that was not read. */
  remarks(unread: Uint8Array = new Uint8Array()): Uint8Array {
    return concatBytes(this.#asides, this.#pending, unread)
      .filter((byte) => !PROTOCOL_BYTES.includes(byte));
  }

  noteAside(bytes: Uint8Array | readonly number[]): void {
    if (bytes.length === 0) return;
    this.#asides = concatBytes(this.#asides, bytes).subarray(-MAX_ASIDE_BYTES);
  }

  forgetAsides(): void {
    this.#asides = new Uint8Array();
  }

  wireMs(byteCount: number): number {
    return byteCount * this.#byteMs;
  }

  write(bytes: Uint8Array | readonly number[] | string): Promise<void> {
    this.#signal.throwIfAborted();
    const data = typeof bytes === "string" ? new TextEncoder().encode(bytes) : concatBytes(bytes);
    return this.#link.write(data, this.#signal);
  }

  /** `count` bytes, or fewer if the line stays silent for `silenceMs`. */
  async take(count: number, silenceMs: number): Promise<Uint8Array> {
    while (this.#pending.length < count && await this.#fill(silenceMs));
    return this.#cut(count);
  }

  /** The next byte, unless `deadline` (on `performance.now()`) passes first. */
  async byteBefore(deadline: number): Promise<number | undefined> {
    const left = deadline - performance.now();
    return left > 0 ? (await this.take(1, left))[0] : undefined;
  }

  /** The next line with its line end, unless `deadline` passes first. */
  async lineBefore(deadline: number): Promise<Uint8Array | undefined> {
    for (;;) {
      const end = this.#pending.indexOf(LINE_FEED);
      if (end >= 0) return this.#cut(end + 1);
      if (this.#pending.length > MAX_LINE_BYTES) return this.#cut(MAX_LINE_BYTES);
      const left = deadline - performance.now();
      if (left <= 0 || !await this.#fill(left)) return undefined;
    }
  }

  /** Whether nothing arrives for a moment, plus the time that `byteCount` take. Reads nothing. */
  async isQuiet(byteCount = 4): Promise<boolean> {
    return this.#pending.length === 0 && !await this.#fill(QUIET_MS + this.wireMs(byteCount));
  }

  /** Takes what has already arrived, without waiting. */
  async takeArrived(): Promise<Uint8Array> {
    await this.#fill(0);
    return this.#cut(Infinity);
  }

  /** Reads until the line is quiet. A board that never stops is not waited for. */
  async settle(input: "drop" | "keep as aside"): Promise<void> {
    const deadline = performance.now() + PATIENCE_MS + this.wireMs(1024);
    while (performance.now() < deadline && !await this.isQuiet()) {
      const bytes = this.#cut(Infinity);
      if (input !== "drop") this.noteAside(bytes);
    }
  }

  /** Runs `work`; if it fails or is cancelled, `windDown` gets a short time to free the board. */
  async guard<Result>(work: () => Promise<Result>, windDown: () => Promise<void>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      const signal = this.#signal;
      this.#signal = AbortSignal.timeout(PATIENCE_MS + this.wireMs(16 * 1024));
      // The first failure is the one to report; a lost port fails here again.
      await windDown().catch(() => {});
      this.#signal = signal;
      throw error;
    }
  }

  /** For the farewell after a whole file, when a board may reboot or hang up at any moment. */
  async unlessLost<Result>(work: Promise<Result>): Promise<Result | undefined> {
    try {
      return await work;
    } catch {
      this.#signal.throwIfAborted();
    }
  }

  async #fill(timeoutMs: number): Promise<boolean> {
    this.#signal.throwIfAborted();
    const bytes = await this.#link.read(timeoutMs, this.#signal);
    if (bytes.length > 0) this.#pending = concatBytes(this.#pending, bytes);
    return bytes.length > 0;
  }

  #cut(count: number): Uint8Array {
    const bytes = this.#pending.subarray(0, count);
    this.#pending = this.#pending.subarray(bytes.length);
    return bytes;
  }
}
