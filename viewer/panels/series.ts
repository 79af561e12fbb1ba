import { plotValuesOf } from "../../lib/analysis/plot_values.ts";
import type { HeldLine, Port } from "../log/line_store.ts";

export interface Series {
  port: Port;
  name: string;
  /** The tag of its lines, which tells one module's `count` from another's. */
  tag?: string;
  /** Seconds since 1970, with a value and a line number for each. */
  times: number[];
  values: number[];
  lines: number[];
  varies: boolean;
}

const MAX_SERIES = 64;
const MAX_POINTS = 20_000;

/** The numbers that the log has named, in bounded tables. */
export class SeriesTable {
  readonly #series = new Map<string, Series>();

  get all(): Series[] {
    return [...this.#series.values()];
  }

  add({ port, number, time, text, tag: lineTag, marker }: HeldLine): void {
    if (marker) return;
    for (const [index, { name, value }] of plotValuesOf(text).entries()) {
      // In `temp: 21.5` the tag is the first name itself.
      const tag = index === 0 && name === lineTag ? undefined : lineTag;
      const series = this.#seriesFor(port, name, tag);
      if (series.lines.at(-1) === number) continue;
      series.varies ||= series.values.length > 0 && value !== series.values[0];
      // The wall clock may be set back, and a chart needs times in order.
      series.times.push(Math.max(time / 1000, series.times.at(-1) ?? 0));
      series.values.push(value);
      series.lines.push(number);
      if (series.lines.length <= MAX_POINTS) continue;
      for (const list of [series.times, series.values, series.lines]) {
        list.splice(0, MAX_POINTS / 4);
      }
    }
  }

  #seriesFor(port: Port, name: string, tag: string | undefined): Series {
    const key = `${port.id}\n${tag}\n${name}`;
    let series = this.#series.get(key);
    if (series) return series;
    if (this.#series.size === MAX_SERIES) {
      // A name seen once, as in a register dump, makes room before one that keeps coming.
      const [rarest] = [...this.#series].reduce((a, b) =>
        b[1].values.length < a[1].values.length ? b : a
      );
      this.#series.delete(rarest);
    }
    series = { port, name, tag, times: [], values: [], lines: [], varies: false };
    this.#series.set(key, series);
    return series;
  }
}
