import { byteLength, plural, shorten, sizeOf } from "../common/text.ts";

/** The bytes that are left of a reply. Every line costs its line end too. */
export class Budget {
  constructor(public left: number) {}

  fits(...lines: string[]): boolean {
    return sizeOf(lines) <= this.left;
  }

  /** Counts lines that are shown whether they fit or not. */
  spend(...lines: string[]): void {
    this.left -= sizeOf(lines);
  }

  /** Takes all of these lines, or none. */
  take(...lines: string[]): boolean {
    const fits = this.fits(...lines);
    if (fits) this.spend(...lines);
    return fits;
  }

  /** Takes lines up to the first that does not fit. */
  first(lines: readonly string[]): string[] {
    const count = lines.findIndex((line) => !this.take(line));
    return lines.slice(0, count < 0 ? undefined : count);
  }

  /** The same from the end. */
  last(lines: readonly string[]): string[] {
    return this.first(lines.toReversed()).reverse();
  }

  /**
   * How many items of each list fit. Lists take turns, so that a long one starves no other.
   * `noteBytes` is kept for saying that a list was cut, until its last item needs the room.
   */
  inTurns(lists: readonly { items: string[][]; noteBytes: number }[]): number[] {
    const counts = lists.map(() => 0);
    for (const { noteBytes } of lists) this.left -= noteBytes;
    for (let round = 0; counts.includes(round); round++) {
      lists.forEach(({ items, noteBytes }, index) => {
        if (counts[index] !== round || round === items.length) return;
        const cost = sizeOf(items[round]) - (round === items.length - 1 ? noteBytes : 0);
        if (cost > this.left) return;
        this.left -= cost;
        counts[index]++;
      });
    }
    return counts;
  }
}

/** The first lines that fit, and a last one that says how many did not. */
export function fitLines(lines: readonly string[], maxBytes: number): string[] {
  if (sizeOf(lines) <= maxBytes + 1) return [...lines];
  const note = (count: number): string => `(${plural(count, "more line")} did not fit)`;
  const shown = new Budget(maxBytes - byteLength(note(lines.length)) - 1).first(lines);
  return shown.length > 0
    ? [...shown, note(lines.length - shown.length)]
    : [shorten(lines[0], maxBytes)];
}
