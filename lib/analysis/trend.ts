import { detached } from "../common/detached.ts";
import { valuesIn } from "./similar_lines.ts";
import { Slope } from "./statistics.ts";
import { uptimeIn } from "./uptime.ts";

const MAX_SAMPLES = 32;
const MIN_SAMPLES = 8;
/** Among this many random readings, so close a fit to a line does not come by chance. */
const MIN_CORRELATION = { few: 0.97, many: 0.85 };
/** Names of values that are meant to grow, and the units that follow such values. */
const COUNTS_UP = {
  before:
    /(?:time|stamp|tick|count|cnt|seq|index|frame|packet|loop|iter|step|total|\b(?:up|t|ts|ms|n|i|id|no))\w*\W*$|#$/i,
  after: /^ ?(?:[mu]?s|secs?|seconds)\b/,
};
const DURATION = /(?:took|latency|rtt|delay|duration|lag|\bin)\W*$/i;

/** A value in one kind of line that steadily rises or falls. */
export interface Trend {
  /** The line with `…` for its other values, and `{first→last}` for this one. */
  text: string;
  rises: boolean;
  /** The numbers of the lines that `first` and `last` are from. */
  lines: [number, number];
}

export interface Sample {
  number: number;
  /** How many lines of its kind came before it in its boot. */
  place: number;
  text: string;
}

/** The last line of a kind, which is rarely among its samples. */
export interface End {
  number: number;
  values: readonly string[];
}

interface Course {
  samples: Sample[];
  count: number;
  end: End;
}

/** Evenly spaced lines of one kind, from the boot in which it came most often. */
export class TrendSamples {
  #samples: Sample[] = [];
  #count = 0;
  #stride = 1;
  #boot = 0;
  #end: End = { number: 0, values: [] };
  #longest: Course | undefined;

  /** That of the latest boot. */
  get latest(): Course {
    return { samples: this.#samples, count: this.#count, end: this.#end };
  }

  endWith(end: End): void {
    this.#end = end;
  }

  /** Counts lines of which it is given no text. */
  skip(count: number): void {
    this.#count += count;
  }

  /** A value may start again at a boot, so `boot` tells where its course breaks. */
  add(text: string, number: number, boot: number): void {
    if (boot !== this.#boot) {
      this.#longest = this.#best();
      [this.#samples, this.#count, this.#stride, this.#boot] = [[], 0, 1, boot];
    }
    const place = this.#count++;
    if (place < this.#samples.length * this.#stride) return;
    if (this.#samples.push({ number, place, text: detached(text) }) <= MAX_SAMPLES) return;
    this.#samples = this.#samples.filter((_, index) => index % 2 === 0);
    this.#stride = Math.floor(place / (MAX_SAMPLES / 2));
  }

  /** Clocks and counters are left out, since rising is all that they do. */
  trends(): Trend[] {
    const { samples, end } = this.#best();
    if (samples.length < MIN_SAMPLES) return [];
    const rows = samples.map(({ text }) => valuesIn(text));
    const { text } = samples[0];
    const clockEnd = uptimeIn(text)?.end ?? 0;
    const needed = samples.length < 2 * MIN_SAMPLES ? MIN_CORRELATION.few : MIN_CORRELATION.many;
    return rows[0].flatMap(({ value, index }, column) => {
      const values = rows.map((row) => Number(row[column]?.value));
      const line = new Slope();
      values.forEach((y, at) => line.add(samples[at].place, y));
      if (index < clockEnd || Math.abs(line.correlation) < needed) return [];
      // One step, as when a buffer is allocated, also fits a line fairly well.
      if (new Set(values).size < MIN_SAMPLES / 2) return [];
      const rises = line.value! > 0;
      const [before, after] = [text.slice(0, index), text.slice(index + value.length)];
      const isClock = !/[a-z]/i.test(before) || COUNTS_UP.before.test(before) ||
        (COUNTS_UP.after.test(after) && !DURATION.test(before));
      const isCounter = values.every((y, at) => y === values[0] + samples[at].place);
      if (rises && (isClock || isCounter)) return [];
      const shown = rows[0].reduceRight((shown, other, at) => {
        const varies = rows.some((row) => row[at]?.value !== other.value);
        const part = at === column ? `{${value}→${end.values[at]}}` : varies ? "…" : other.value;
        return shown.slice(0, other.index) + part + shown.slice(other.index + other.value.length);
      }, text);
      return [{ text: shown, rises, lines: [samples[0].number, end.number] }];
    });
  }

  #best(): Course {
    const current = this.latest;
    return this.#longest && this.#longest.count > current.count ? this.#longest : current;
  }
}
