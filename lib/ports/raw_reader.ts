import { nextEvent } from "../common/waiting.ts";
import type { Board } from "./board.ts";

/** Follows a board's raw bytes from an offset, and leaves them to the log as well. */
export class RawReader {
  /** Bytes that left the ring before they were read. */
  lost = 0;
  readonly #board: Board;
  readonly #connection: AbortSignal;

  /** `offset` is that of the next byte to read. */
  constructor(board: Board, public offset: number) {
    this.#board = board;
    this.#connection = board.connection;
  }

  /** As `ByteLink.read`, but at most `limit` bytes. */
  async read(timeoutMs: number, signal: AbortSignal, limit = Infinity): Promise<Uint8Array> {
    const { log } = this.#board;
    if (this.offset === log.raw.end && timeoutMs > 0) {
      const subscribe = (wake: () => void): () => void =>
        log.subscribe(({ bytes }) => bytes && wake());
      await nextEvent(subscribe, { ms: timeoutMs, signals: [signal, this.#connection] });
    }
    signal.throwIfAborted();
    if (this.offset === log.raw.end) this.#connection.throwIfAborted();
    const start = Math.max(this.offset, log.raw.start);
    const bytes = log.raw.slice(start, start + limit);
    this.lost += start - this.offset;
    this.offset = start + bytes.length;
    return bytes;
  }
}
