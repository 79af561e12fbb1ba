import { detached } from "../common/detached.ts";

/** Stands for a value in a template. Lines never hold it: their control characters are escaped. */
const SLOT = "\x00";
const MAX_RANGES = 64;

const HEX = "[0-9a-fA-F]";
const VALUE = new RegExp(
  [
    `\\b(?=${HEX}[\\da-fA-FxX:])(?:0[xX]${HEX}+`,
    // MAC addresses and dumps of bytes. A run of two-digit decimals is left to the rule for numbers.
    `${HEX}{2}(?:(?:[:-]${HEX}{2}){5,}|(?<=(?=(?:\\d\\d ){0,64}\\d?[a-fA-F])..)(?: ${HEX}{2}){3,})\\b`,
    // Hashes and identifiers, but not words such as `face` or `added`.
    `(?=\\d*[a-fA-F])(?:${HEX}{8,}|(?=[a-fA-F]*\\d)${HEX}{4,})\\b`,
    `\\d\\d?:\\d\\d:\\d\\d(?:[.,]\\d+){0,2})`,
    // One digit after a letter is part of a name: `ch0`, `i2c`.
    `(?:-(?<![\\w-]-)\\d|\\d(?:(?<![A-Za-z]\\d)|\\d))\\d*(?:\\.\\d+)*`,
  ].join("|"),
  "g",
);

export interface SplitLine {
  template: string;
  values: string[];
}

export function splitValues(text: string): SplitLine {
  const values: string[] = [];
  let template = "";
  let from = 0;
  VALUE.lastIndex = 0;
  for (let match = VALUE.exec(text); match; match = VALUE.exec(text)) {
    // Padding shrinks as a number grows, so it is no part of the template.
    let end = match.index;
    while (end > from && text.charCodeAt(end - 1) === 32) end--;
    template += text.slice(from, end) + SLOT;
    values.push(match[0]);
    from = VALUE.lastIndex;
  }
  return { template: template + text.slice(from), values };
}

/** Each value with its place in the line. */
export function valuesIn(text: string): { value: string; index: number }[] {
  VALUE.lastIndex = 0;
  return [...text.matchAll(VALUE)].map((match) => ({ value: match[0], index: match.index }));
}

/** The same for lines that differ only in numbers, hex, times and addresses. Not for display. */
export function templateOf(text: string): string {
  return splitValues(text).template;
}

/** NaN for a value that has no place on the number line. */
function magnitudeOf(value: string): number {
  // Most values are short decimals, which this reads several times faster than `Number`.
  const isNegative = value.charCodeAt(0) === 0x2d;
  const length = value.length;
  let digits = 0;
  let scale = 0;
  let at = Number(isNegative);
  for (; at < length && at < 15; at++) {
    const digit = value.charCodeAt(at) - 0x30;
    if (digit >= 0 && digit <= 9) {
      digits = digits * 10 + digit;
      scale *= 10;
    } else if (value[at] === "." && scale === 0) scale = 1;
    else break;
  }
  if (at === length) return (isNegative ? -digits : digits) / (scale || 1);
  const number = Number(value);
  if (number === number) return value.includes("e") && value[1] !== "x" ? NaN : number;
  const parts = value.split(".");
  return parts.length === 4 ? parts.reduce((sum, part) => sum * 256 + Number(part), 0) : NaN;
}

function sortsBefore(a: string, b: string): boolean {
  return a.length === b.length ? a < b : a.length < b.length;
}

class Range {
  #lowest: string;
  #highest: string;
  #low: number;
  #high: number;

  constructor(value: string) {
    this.#lowest = this.#highest = detached(value);
    this.#low = this.#high = magnitudeOf(value);
  }

  add(value: string): void {
    if (value === this.#lowest) return;
    const magnitude = Number.isNaN(this.#low) ? NaN : magnitudeOf(value);
    // Equal magnitudes may be 64-bit values that a double cannot tell apart.
    const below = magnitude < this.#low ||
      (!(magnitude > this.#low) && sortsBefore(value, this.#lowest));
    const above = magnitude > this.#high ||
      (!(magnitude < this.#high) && sortsBefore(this.#highest, value));
    if (below) [this.#lowest, this.#low] = [detached(value), magnitude];
    if (above) [this.#highest, this.#high] = [detached(value), magnitude];
  }

  get ends(): [string, string] {
    return [this.#lowest, this.#highest];
  }

  toString(): string {
    return this.#lowest === this.#highest ? this.#lowest : `{${this.#lowest}..${this.#highest}}`;
  }
}

/** Lines of one template, kept as a count and the range of each value. */
export class SimilarLines {
  count = 1;
  readonly first: string;
  /** Made at the second line, because most templates never get one. */
  #ranges: Range[] | undefined;

  constructor(text: string) {
    this.first = detached(text);
  }

  /** A caller that has split the line already passes its `values`. */
  add(text: string, values: readonly string[] = splitValues(text).values): void {
    this.count++;
    const ranges = this.#ranges ??= splitValues(this.first).values.slice(0, MAX_RANGES)
      .map((value) => new Range(value));
    const shared = Math.min(ranges.length, values.length);
    for (let index = 0; index < shared; index++) ranges[index].add(values[index]);
  }

  /** The lowest of each value, and the highest. Adding both gives others the same ranges. */
  get extremes(): string[][] {
    const ends = this.#ranges?.map(({ ends }) => ends);
    return ends ? [0, 1].map((end) => ends.map((pair) => pair[end])) : [];
  }

  /** One line for them all, such as `adc: ch0={12..4095}`. */
  describe(): string {
    const ranges = this.#ranges;
    if (!ranges) return this.first;
    let index = 0;
    return this.first.replace(VALUE, () => String(ranges[index++] ?? "{…}"));
  }
}
