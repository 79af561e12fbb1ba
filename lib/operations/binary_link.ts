import { Buffer } from "node:buffer";
import type { ByteLink } from "../protocol/byte_link.ts";
import type { Board } from "../ports/board.ts";
import { nextEvent } from "../common/waiting.ts";
import { RawReader } from "../ports/raw_reader.ts";

const MAX_UNREAD_BYTES = 16 * 1024 * 1024;

/**
 * A board as a transfer sees it. Until the first write it only listens in, so a banner or an
 * error still reaches the log. From then on it takes the board's bytes away from the log.
 */
export class BinaryLink implements ByteLink {
  bytesWritten = 0;
  /** How many bytes were kept from the log. */
  bytesTaken = 0;
  readonly #board: Board;
  readonly #connection: AbortSignal;
  readonly #drains: boolean;
  #listener: RawReader | undefined;
  #chunks: Uint8Array[] = [];
  #unreadBytes = 0;
  #wake: (() => void) | undefined;

  /** Reads from the raw offset `from`. With `drains`, a write lasts until it has left the wire. */
  constructor(board: Board, from: number, drains: boolean) {
    this.#board = board;
    this.#connection = board.connection;
    this.#drains = drains;
    this.#listener = new RawReader(board, from);
  }

  async write(bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    this.#connection.throwIfAborted();
    if (this.#listener) this.#divert();
    await this.#board.write(bytes, signal);
    this.bytesWritten += bytes.length;
    if (this.#drains) await this.#board.port.drain(signal);
  }

  async read(timeoutMs: number, signal: AbortSignal): Promise<Uint8Array> {
    if (this.#listener) return await this.#listener.read(timeoutMs, signal);
    if (this.#unreadBytes === 0 && timeoutMs > 0) {
      const signals = [signal, this.#connection];
      await nextEvent((wake) => void (this.#wake = wake), { ms: timeoutMs, signals });
    }
    signal.throwIfAborted();
    if (this.#unreadBytes === 0) this.#connection.throwIfAborted();
    if (this.#unreadBytes > MAX_UNREAD_BYTES) throw new Error("The board sent 16 MiB unasked.");
    return this.#takeUnread();
  }

  /** Gives the port back to the log. Returns what was taken from it and never read. */
  release(): Uint8Array {
    this.#board.capture.divertTo(undefined);
    return this.#takeUnread();
  }

  #divert(): void {
    this.#listener = undefined;
    this.#board.log.endStream();
    this.#board.capture.divertTo((chunk) => {
      this.bytesTaken += chunk.length;
      if ((this.#unreadBytes += chunk.length) <= MAX_UNREAD_BYTES) this.#chunks.push(chunk);
      this.#wake?.();
    });
  }

  #takeUnread(): Uint8Array {
    this.#unreadBytes = 0;
    return Buffer.concat(this.#chunks.splice(0));
  }
}
