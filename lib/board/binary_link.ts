import { Buffer } from "node:buffer";
import type { ByteLink } from "../protocol/byte_link.ts";
import type { Board } from "./board.ts";

const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/** Takes a board's bytes away from its log for as long as a binary protocol runs. */
export class BinaryLink implements ByteLink, Disposable {
  readonly #board: Board;
  readonly #connection: AbortSignal;
  #chunks: Uint8Array[] = [];
  #unreadBytes = 0;
  #wake: (() => void) | undefined;

  constructor(board: Board) {
    this.#board = board;
    this.#connection = board.connection;
    board.log.endStream();
    board.divert = (chunk) => {
      this.#unreadBytes += chunk.length;
      if (this.#unreadBytes <= MAX_UNREAD_BYTES) this.#chunks.push(chunk);
      this.#wake?.();
    };
  }

  async write(bytes: Uint8Array, signal?: AbortSignal): Promise<void> {
    this.#connection.throwIfAborted();
    await this.#board.write(bytes, signal);
  }

  async read(timeoutMs: number, signal?: AbortSignal): Promise<Uint8Array> {
    signal?.throwIfAborted();
    if (this.#chunks.length === 0) {
      this.#connection.throwIfAborted();
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = this.#wake = (): void => resolve();
      const timer = setTimeout(wake, timeoutMs);
      for (const source of [signal, this.#connection]) source?.addEventListener("abort", wake);
      await promise;
      for (const source of [signal, this.#connection]) source?.removeEventListener("abort", wake);
      clearTimeout(timer);
      signal?.throwIfAborted();
      if (this.#chunks.length === 0) this.#connection.throwIfAborted();
    }
    if (this.#unreadBytes > MAX_UNREAD_BYTES) {
      throw new Error("The board sent over 16 MiB unasked.");
    }
    return this.#takeUnread();
  }

  /** Gives the port back to the log, along with what was not read. */
  [Symbol.dispose](): void {
    this.#board.divert = undefined;
    if (this.#chunks.length > 0) this.#board.log.ingest(this.#takeUnread());
  }

  #takeUnread(): Uint8Array {
    const bytes = this.#chunks.length === 1 ? this.#chunks[0] : Buffer.concat(this.#chunks);
    this.#chunks = [];
    this.#unreadBytes = 0;
    return bytes;
  }
}
