import { type Line, type LineBatch, linesOf } from "../analysis/line.ts";
import { sliceLines } from "./line_block.ts";

/** The newest lines of a port, kept as the batches that they came in. */
export class LineBuffer {
  #batches: LineBatch[] = [];
  /** Dropped batches are cut off the array in bulk; this is the first that still counts. */
  #head = 0;
  #count = 0;

  constructor(public capacity: number) {}

  get size(): number {
    return Math.min(this.#count, this.capacity);
  }

  /** The number of the oldest line held; Infinity when there is none. */
  get oldest(): number {
    const newest = this.#batches.at(-1);
    return newest ? newest.first + newest.count - this.size : Infinity;
  }

  push(batch: LineBatch): void {
    this.#batches.push(batch);
    this.#count += batch.count;
    const head = this.#head;
    while (this.#count - this.#batches[this.#head].count >= this.capacity) {
      this.#count -= this.#batches[this.#head++].count;
    }
    this.#batches.fill(batch, head, this.#head);
    if (this.#head * 2 > this.#batches.length) {
      this.#batches = this.#batches.slice(this.#head);
      this.#head = 0;
    }
  }

  clear(): void {
    this.#batches = [];
    this.#head = this.#count = 0;
  }

  /** What is held of the lines `from` to `to`, oldest first. */
  batches(from: number = 0, to: number = Infinity): LineBatch[] {
    from = Math.max(from, this.oldest);
    const found: LineBatch[] = [];
    for (let index = this.#batches.length - 1; index >= this.#head; index--) {
      const batch = this.#batches[index];
      const first = Math.max(from, batch.first);
      const count = Math.min(to + 1, batch.first + batch.count) - first;
      if (count === batch.count) found.push(batch);
      else if (count > 0) {
        const cut = (text: string): string => sliceLines(text, first - batch.first, count);
        found.push({
          ...batch,
          first,
          count,
          text: cut(batch.text),
          styled: batch.styled && cut(batch.styled),
        });
      }
      if (batch.first <= from) break;
    }
    return found.reverse();
  }

  batchWith(line: number): LineBatch | undefined {
    return line < this.oldest ? undefined : this.#batches.findLast(({ first }) => first <= line);
  }

  lines(from?: number, to?: number): Line[] {
    return this.batches(from, to).flatMap(linesOf);
  }
}
