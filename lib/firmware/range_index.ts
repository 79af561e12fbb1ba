import { firstIndex } from "../common/sorted.ts";

/** From `start` up to, and not including, `end`. */
export interface Range {
  start: number;
  end: number;
}

export function covers(range: Range, address: number): boolean {
  return range.start <= address && address < range.end;
}

/** How many of these sorted numbers are at most `limit`. */
export function countUpTo(sorted: ArrayLike<number>, limit: number): number {
  return firstIndex(sorted.length, (index) => sorted[index] > limit);
}

/** A range, and a number that says what is there. */
export interface KeyedRange extends Range {
  key: number;
}

/**
 * Finds the ranges that hold an address. They may overlap. It keeps numbers only: an object for
 * each function of a large program would take more memory than the file.
 */
export class RangeTable {
  /** Three numbers for each range, in the order that they came. */
  #rows = new Float64Array(48);
  /** Sorted. The next two arrays are in the same order. */
  readonly starts: Float64Array;
  readonly #offsets: Uint32Array;
  /** The furthest end of a range and all before it. */
  readonly #reach: Float64Array;

  constructor(ranges: Iterable<KeyedRange>) {
    let length = 0;
    for (const { start, end, key } of ranges) {
      if (length === this.#rows.length) {
        this.#rows = new Float64Array(this.#rows.buffer.transfer(2 * this.#rows.byteLength));
      }
      this.#rows.set([start, end, key], length);
      length += 3;
    }
    const rows = this.#rows;
    const offsets = new Uint32Array(length / 3).map((_, index) => 3 * index)
      .sort((a, b) => rows[a] - rows[b] || a - b);
    this.#offsets = offsets;
    this.starts = new Float64Array(offsets).map((offset) => rows[offset]);
    let reach = 0;
    this.#reach = new Float64Array(offsets)
      .map((offset) => reach = Math.max(reach, rows[offset + 1]));
  }

  /** In order of their start. */
  covering(address: number): KeyedRange[] {
    const found: KeyedRange[] = [];
    for (let index = countUpTo(this.starts, address); this.#reach[--index] > address;) {
      const [start, end, key] = this.#rows.subarray(this.#offsets[index]);
      if (end > address) found.push({ start, end, key });
    }
    return found.reverse();
  }
}

/** The same for objects, of which there are few. */
export class RangeIndex<Item extends Range> {
  /** Sorted by start. */
  readonly items: readonly Item[];
  readonly #table: RangeTable;

  constructor(items: readonly Item[]) {
    this.items = items.toSorted((a, b) => a.start - b.start);
    this.#table = new RangeTable(this.items.map(({ start, end }, key) => ({ start, end, key })));
  }

  /** In order of their start. */
  covering(address: number): Item[] {
    return this.#table.covering(address).map(({ key }) => this.items[key]);
  }
}
