/**
 * Splits many lines into template and values, as `splitValues` does. Most lines differ from an
 * earlier one only in digits, and then have their values in the same places. Comparing the two,
 * four bytes at a time, is several times quicker than the regex.
 */
import { detached } from "../common/detached.ts";
import { type SplitLine, splitValues, valuesIn } from "./similar_lines.ts";

const SLOT_BITS = 12;
/** A layout gives way to another once that has missed it this many times in a row. */
const PATIENCE = 16;
const encoder = new TextEncoder();

/** What lines share that differ only in the digits of their values, digit for digit. */
interface Layout {
  /** Pairs of 32-bit words: the line and its `\n` with 0 for those digits, and the bits that count. */
  words: Int32Array;
  template: string;
  /** Where each value begins and ends. */
  bounds: number[];
  credit: number;
}

function layoutOf(line: string, template: string): Layout {
  const bounds = valuesIn(line).flatMap(({ value, index }) => [index, index + value.length]);
  const bytes = encoder.encode(`${line}\n`);
  const words = new Int32Array(2 * Math.ceil(bytes.length / 4));
  // The 0 of 0x is the one digit for which another would split the line differently.
  const free = line.replace(
    /\d(?!x)/gi,
    (digit, at) => bounds.findLastIndex((bound) => bound <= at) % 2 === 0 ? "\0" : digit,
  );
  encoder.encode(`${free}\n`).forEach((byte, at) => {
    const mask = byte === bytes[at] ? 0xff : 0xf0;
    words[(at >> 2) * 2] |= (bytes[at] & mask) << at % 4 * 8;
    words[(at >> 2) * 2 + 1] |= mask << at % 4 * 8;
  });
  return { words, template, bounds, credit: PATIENCE };
}

function fits({ words }: Layout, view: DataView, start: number): boolean {
  for (let index = 0, at = start; index < words.length; index += 2, at += 4) {
    const word = view.getInt32(at, true);
    const mask = words[index + 1];
    // Adding 6 pushes the six signs that follow the digits in ASCII out of their row.
    const raised = word + (~mask & 0x06060606) | 0;
    if ((word & mask) !== words[index] || (raised & mask) !== words[index]) return false;
  }
  return true;
}

export class LineSplitter {
  readonly #layouts: (Layout | undefined)[] = Array(1 << SLOT_BITS).fill(undefined);
  /** The hash of the latest line that had no layout. One is made only for a line that comes again. */
  readonly #missed = new Int32Array(1 << SLOT_BITS);
  #view = new DataView(new ArrayBuffer(0));
  /** Where the next line begins in `#view`. */
  #next = 0;

  /** Takes lines that each end in `\n`. `next` must then be given each of them in turn. */
  begin(text: string): void {
    // UTF-8 takes at most three bytes for each UTF-16 unit, and the last word reaches past the end.
    const room = text.length * 3 + 4;
    if (this.#view.byteLength < room) this.#view = new DataView(new ArrayBuffer(room * 1.25 | 0));
    encoder.encodeInto(text, new Uint8Array(this.#view.buffer));
    this.#next = 0;
  }

  /** Undefined for a line that is longer than `maxLength`. */
  next(line: string, maxLength: number): SplitLine | undefined {
    const start = this.#next;
    const hash = this.#hashLine();
    if (line.length > maxLength) return undefined;
    const slot = hash >>> (32 - SLOT_BITS);
    const layout = this.#layouts[slot];
    if (layout && fits(layout, this.#view, start)) {
      const { bounds, template } = layout;
      const values = new Array<string>(bounds.length >> 1);
      for (let at = 0; at < values.length; at++) {
        values[at] = line.slice(bounds[2 * at], bounds[2 * at + 1]);
      }
      layout.credit = PATIENCE;
      return { template, values };
    }
    const split = splitValues(line);
    if (this.#missed[slot] === hash && (!layout || --layout.credit < 0)) {
      this.#layouts[slot] = layoutOf(line, detached(split.template));
    }
    this.#missed[slot] = hash;
    return split;
  }

  /** Passes over the next line. All digits and signs count alike. */
  #hashLine(): number {
    const view = this.#view;
    for (let at = this.#next, hash = 0;; at += 4) {
      const word = view.getInt32(at, true);
      const other = word ^ 0x0a0a0a0a;
      const lineFeeds = (other - 0x01010101 | 0) & ~other & 0x80808080;
      const kept = word & (0xf0f0f0f0 | Math.imul(word >>> 6 & 0x01010101, 15));
      // All bits, or those up to the first line feed.
      const upToEnd = lineFeeds ^ lineFeeds - 1;
      hash = Math.imul(hash ^ hash >>> 15 ^ kept & upToEnd, 0x9e3779b1);
      if (lineFeeds === 0) continue;
      this.#next = at + 4 - (Math.clz32(upToEnd) >> 3);
      return hash;
    }
  }
}
