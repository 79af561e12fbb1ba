import type { SerialError } from "./serial_like.ts";

const FULL_BYTES = 4 * 1024 * 1024;

/**
 * Received bytes on their way to the reader. They wait here and not in the stream, because a
 * stream that errors throws its queue away, and a board's last words matter most.
 */
export class Inbox {
  #chunks: Uint8Array[] = [];
  #bytes = 0;
  #ended = false;
  #loss?: SerialError;
  #stream?: ReadableStream<Uint8Array>;
  #waitingReader?: ReadableStreamDefaultController<Uint8Array>;
  #resume?: () => void;

  /** After a reader cancels, the next one gets a fresh stream, as in Web Serial. */
  get readable(): ReadableStream<Uint8Array> {
    return this.#stream ??= new ReadableStream<Uint8Array>({
      pull: (controller) => {
        this.#waitingReader = controller;
        this.#deliver();
      },
      cancel: () => {
        this.#stream = this.#waitingReader = undefined;
      },
    }, { highWaterMark: 0 });
  }

  get loss(): SerialError | undefined {
    return this.#loss;
  }

  /** While true, the source stops reading and calls `onRoom`. */
  get full(): boolean {
    return this.#bytes >= FULL_BYTES;
  }

  onRoom(resume: () => void): void {
    this.#resume = resume;
  }

  push(chunk: Uint8Array): void {
    if (this.#ended || chunk.length === 0) return;
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    this.#deliver();
  }

  /** Ends the stream behind the bytes that it holds, with an error if the device was lost. */
  end(loss?: SerialError): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#loss = loss;
    this.#resume = undefined;
    this.#deliver();
  }

  #deliver(): void {
    const reader = this.#waitingReader;
    if (!reader || (this.#chunks.length === 0 && !this.#ended)) return;
    this.#waitingReader = undefined;
    const chunk = this.#chunks.shift();
    if (!chunk) return this.#loss ? reader.error(this.#loss) : reader.close();
    this.#bytes -= chunk.length;
    reader.enqueue(chunk);
    const resume = this.#resume;
    if (!resume || this.full) return;
    this.#resume = undefined;
    resume();
  }
}
