/** The newest raw bytes of a port. An offset counts every byte since capture began. */
export class ByteRing {
  /** Grows up to the capacity, so that a quiet port costs nothing. */
  #bytes = new Uint8Array(0);
  #end = 0;

  constructor(readonly capacity: number) {}

  /** The offset of the oldest byte held. */
  get start(): number {
    return Math.max(0, this.#end - this.capacity);
  }

  /** The offset that the next byte will get. */
  get end(): number {
    return this.#end;
  }

  push(chunk: Uint8Array): void {
    this.#end += chunk.length;
    if (this.#bytes.length < Math.min(this.#end, this.capacity)) {
      const grown = new Uint8Array(Math.min(this.capacity, this.#end * 2));
      grown.set(this.#bytes);
      this.#bytes = grown;
    }
    const kept = chunk.subarray(Math.max(0, chunk.length - this.capacity));
    const at = (this.#end - kept.length) % this.capacity;
    const beforeWrap = Math.min(kept.length, this.capacity - at);
    this.#bytes.set(kept.subarray(0, beforeWrap), at);
    this.#bytes.set(kept.subarray(beforeWrap));
  }

  /** A copy of what is still held of the offsets `from` up to `to`. */
  slice(from: number, to: number = this.#end): Uint8Array {
    const start = Math.max(from, this.start);
    const copy = new Uint8Array(Math.max(0, Math.min(to, this.#end) - start));
    const at = start % this.capacity;
    const beforeWrap = this.#bytes.subarray(at, at + copy.length);
    copy.set(beforeWrap);
    copy.set(this.#bytes.subarray(0, copy.length - beforeWrap.length), beforeWrap.length);
    return copy;
  }
}
