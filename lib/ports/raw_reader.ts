import type { Board } from "./board.ts";

/** Resolves when `subscribe`'s listener is called, a signal aborts, or the time is up. */
export async function nextArrival(
  timeoutMs: number,
  signals: readonly AbortSignal[],
  subscribe: (wake: () => void) => () => void,
): Promise<void> {
  if (signals.some(({ aborted }) => aborted)) return;
  const { promise, resolve } = Promise.withResolvers<void>();
  const wake = (): void => resolve();
  const timer = setTimeout(wake, timeoutMs);
  const unsubscribe = subscribe(wake);
  for (const signal of signals) signal.addEventListener("abort", wake);
  await promise;
  for (const signal of signals) signal.removeEventListener("abort", wake);
  unsubscribe();
  clearTimeout(timer);
}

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
      await nextArrival(timeoutMs, [signal, this.#connection], subscribe);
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
