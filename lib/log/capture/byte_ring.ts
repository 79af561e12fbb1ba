import { constants, deflateRawSync, inflateRawSync } from "node:zlib";
import type { Clock } from "../../common/time.ts";

const PAGE_BYTES = 16 * 1024;
/** In a flood a page is gone before this, so no time is spent on packing it. */
const PACK_AFTER_MS = 2000;
const MAX_PACKS_PER_PUSH = 2;

interface Page {
  bytes: Uint8Array;
  /** When it was begun. */
  time: number;
}

/**
 * The newest raw bytes of a port. An offset counts every byte since capture began. Older bytes are
 * rarely read, and are kept compressed, since with many ports they are most of the memory.
 */
export class ByteRing {
  readonly #pages: Page[] = [];
  /** How many pages have been dropped, and how many of those that are left are packed. */
  #dropped = 0;
  #packed = 0;
  #end = 0;

  constructor(
    readonly capacity: number,
    private readonly uptime: Clock = () => performance.now(),
  ) {}

  /** The offset of the oldest byte held. */
  get start(): number {
    return Math.max(0, this.#end - this.capacity);
  }

  /** The offset that the next byte will get. */
  get end(): number {
    return this.#end;
  }

  push(chunk: Uint8Array): void {
    for (let taken = 0; taken < chunk.length;) {
      const at = this.#end % PAGE_BYTES;
      if (at === 0) this.#addPage();
      const part = chunk.subarray(taken, taken + PAGE_BYTES - at);
      this.#pages.at(-1)!.bytes.set(part, at);
      taken += part.length;
      this.#end += part.length;
    }
  }

  /** A copy of what is still held of the offsets `from` up to `to`. */
  slice(from: number, to: number = this.#end): Uint8Array {
    const start = Math.max(from, this.start);
    const copy = new Uint8Array(Math.max(0, Math.min(to, this.#end) - start));
    for (let done = 0; done < copy.length;) {
      const index = Math.floor((start + done) / PAGE_BYTES) - this.#dropped;
      const { bytes } = this.#pages[index];
      const at = (start + done) % PAGE_BYTES;
      const part = (index < this.#packed ? inflateRawSync(bytes) : bytes)
        .subarray(at, at + copy.length - done);
      copy.set(part, done);
      done += part.length;
    }
    return copy;
  }

  /** The newest `count` bytes as UTF-8, with their escape sequences and line ends. */
  tail(count: number): string {
    return new TextDecoder().decode(this.slice(this.#end - count));
  }

  /** It reuses the memory of a page that is dropped or packed now. */
  #addPage(): void {
    const pages = this.#pages;
    const time = this.uptime();
    let free: Uint8Array | undefined;
    if ((this.#dropped + 1) * PAGE_BYTES <= this.start) {
      const { bytes } = pages.shift()!;
      this.#dropped++;
      if (this.#packed > 0) this.#packed--;
      else free = bytes;
    }
    for (let count = 0; count < MAX_PACKS_PER_PUSH; count++) {
      const page = pages[this.#packed];
      if (this.#packed >= pages.length - 1 || time - page.time < PACK_AFTER_MS) break;
      free = page.bytes;
      // The copy lets go of zlib's larger buffer.
      page.bytes = new Uint8Array(deflateRawSync(free, { level: constants.Z_BEST_SPEED }));
      this.#packed++;
    }
    pages.push({ bytes: free ?? new Uint8Array(PAGE_BYTES), time });
  }
}
