import { countLines, type LineBatch } from "../analysis/line.ts";
import { sliceLines } from "./line_block.ts";

/** What a batch costs beyond its text, in characters. */
const BATCH_OVERHEAD = 100;

function sizeOf({ text, styled }: LineBatch): number {
  return BATCH_OVERHEAD + text.length + (styled?.length ?? 0);
}

/** Lines that wait for one reader. When it is full the oldest go, which leaves a hole in the numbers. */
export class BatchQueue {
  readonly #batches: LineBatch[] = [];
  readonly #capacity: number;
  #size = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get head(): LineBatch | undefined {
    return this.#batches[0];
  }

  /** In characters. */
  get size(): number {
    return this.#size;
  }

  /** Runs inside capture, so it looks at no line. */
  push(batch: LineBatch): void {
    this.#batches.push(batch);
    this.#size += sizeOf(batch);
    while (this.#size > this.#capacity && this.#batches.length > 1) this.#shift();
  }

  /** Takes the oldest lines: whole ones, until they pass `characters`. The queue is not empty. */
  take(characters: number): LineBatch {
    const batch = this.#shift();
    const count = countLines(batch.text, 0, characters) + 1;
    if (count >= batch.count) return batch;
    const part = (skip: number, take: number): LineBatch => ({
      ...batch,
      first: batch.first + skip,
      count: Math.min(take, batch.count - skip),
      text: sliceLines(batch.text, skip, take),
      styled: batch.styled && sliceLines(batch.styled, skip, take),
    });
    const rest = part(count, Infinity);
    this.#batches.unshift(rest);
    this.#size += sizeOf(rest);
    return part(0, count);
  }

  #shift(): LineBatch {
    const batch = this.#batches.shift()!;
    this.#size -= sizeOf(batch);
    return batch;
  }
}
