import { messageOf } from "../common/errors.ts";
import { lostError } from "./connection.ts";
import type { PortReader, Taken } from "./reader/port_reader.ts";
import type { Chunk, SerialError } from "./serial_like.ts";

export const FULL_BYTES = 4 * 1024 * 1024;

/**
 * Received bytes on their way to the reader. They wait here and not in the stream, because a
 * stream that errors throws its queue away, and a board's last words matter most.
 */
export class Inbox {
  /** How many bytes are on their way to the reader. The reading thread shares the count. */
  readonly backlog: Int32Array = new Int32Array(new SharedArrayBuffer(4));
  #chunks: Chunk[] = [];
  #ended = false;
  #loss?: SerialError;
  #stream?: ReadableStream<Chunk>;
  #waitingReader?: ReadableStreamDefaultController<Chunk>;
  #resume?: () => void;

  /** After a reader cancels, the next one gets a fresh stream, as in Web Serial. */
  get readable(): ReadableStream<Chunk> {
    return this.#stream ??= new ReadableStream<Chunk>({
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
    return Atomics.load(this.backlog, 0) >= FULL_BYTES;
  }

  onRoom(resume: () => void): void {
    this.#resume = resume;
  }

  push(chunk: Chunk): void {
    Atomics.add(this.backlog, 0, chunk.length);
    this.#take(chunk);
  }

  /**
   * Takes what a reader gets from a port, until the signal aborts or the port is lost. Resolves
   * once the bytes that were waiting are here, so that a first write finds the standing prompt.
   */
  async fillFrom(
    reader: PortReader,
    handle: number,
    path: string,
    signal: AbortSignal,
  ): Promise<{ ended: Promise<void> }> {
    const begun = Promise.withResolvers<void>();
    const emit = ({ bytes, time, overruns }: Taken): void => {
      this.#take(Object.assign(bytes, { time, overruns }));
      begun.resolve();
    };
    const ended = reader.read({ handle, backlog: this.backlog }, { signal, emit })
      .catch(messageOf).then((cause) => {
        if (cause && !signal.aborted) this.end(lostError(path, cause));
      });
    await Promise.race([begun.promise, ended]);
    return { ended };
  }

  /** Ends the stream behind the bytes that it holds, with an error if the device was lost. */
  end(loss?: SerialError): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#loss = loss;
    this.#resume = undefined;
    this.#deliver();
  }

  #take(chunk: Chunk): void {
    if (this.#ended || (chunk.length === 0 && !chunk.overruns && !chunk.echoed)) return;
    this.#chunks.push(chunk);
    this.#deliver();
  }

  #deliver(): void {
    const reader = this.#waitingReader;
    if (!reader || (this.#chunks.length === 0 && !this.#ended)) return;
    this.#waitingReader = undefined;
    const chunk = this.#chunks.shift();
    if (!chunk) return this.#loss ? reader.error(this.#loss) : reader.close();
    Atomics.sub(this.backlog, 0, chunk.length);
    reader.enqueue(chunk);
    const resume = this.#resume;
    if (!resume || this.full) return;
    this.#resume = undefined;
    resume();
  }
}
