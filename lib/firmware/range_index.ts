/** From `start` up to, and not including, `end`. */
export interface Range {
  start: number;
  end: number;
}

export function covers(range: Range, address: number): boolean {
  return range.start <= address && address < range.end;
}

/** Finds the ranges that hold an address. They may overlap. */
export class RangeIndex<Item extends Range> {
  /** Sorted by start. */
  readonly items: readonly Item[];
  /** For each item, the furthest end of it and all before it. */
  readonly #reach: number[];

  constructor(items: readonly Item[]) {
    this.items = items.toSorted((a, b) => a.start - b.start);
    let reach = 0;
    this.#reach = this.items.map(({ end }) => reach = Math.max(reach, end));
  }

  /** In order of their start. */
  covering(address: number): Item[] {
    let low = 0;
    for (let high = this.items.length; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.items[middle].start <= address) low = middle + 1;
      else high = middle;
    }
    const found: Item[] = [];
    for (let index = low - 1; index >= 0 && this.#reach[index] > address; index--) {
      if (this.items[index].end > address) found.push(this.items[index]);
    }
    return found.reverse();
  }
}
