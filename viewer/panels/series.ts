import { columnNamesOf, plotValuesOf, scaleOf } from "../../lib/analysis/plot_values.ts";
import type { LogLine, Port } from "../lines/line_store.ts";

export interface Point {
  /** Seconds since 1970, or the line's number where the log has no times. */
  time: number;
  value: number;
  position: number;
  /** The board's own time of it, in milliseconds. */
  stamp?: number;
}

export interface Series {
  /** The same in every table. */
  key: string;
  port: Port;
  name: string;
  /** The tag of its lines, which tells one module's `count` from another's. */
  tag?: string;
  /** Values that were printed with another prefix are converted to this. */
  unit: string;
  /** Oldest first. */
  points: Point[];
  varies: boolean;
}

const MAX_SERIES = 256;
const MAX_POINTS = { each: 20_000, all: 600_000 };
/** After a longer step, or one backwards, the board has set its clock or started again. */
const MAX_STAMP_STEP_SECONDS = 3600;

export function timeOf({ time, position }: LogLine): number {
  return time === 0 ? position : time / 1000;
}

/** Whether a `Point.time` stands for a line, as any before the year 2000 does. */
export function isLineNumber(time: number): boolean {
  return time < 946_684_800;
}

/** The numbers that a log has named, in bounded memory. */
export class SeriesTable {
  readonly #series = new Map<string, Series>();
  /** What a line of labels has called a port's bare columns. */
  readonly #columnNames = new Map<Port, string[]>();

  get all(): Series[] {
    return [...this.#series.values()];
  }

  get(key: string): Series | undefined {
    return this.#series.get(key);
  }

  nameOf({ port, name }: Series): string {
    const [, column] = /^value (\d+)$/.exec(name) ?? [];
    return this.#columnNames.get(port)?.[Number(column) - 1] ?? name;
  }

  /** `lines` are oldest first, and all lie before or all after those that were added so far. */
  add(lines: LogLine[], side: "before" | "after"): void {
    const added = new Map<Series, Point[]>();
    for (const line of lines) {
      if (line.marker) continue;
      const { port, position, text } = line;
      const labels = text.includes(":") && columnNamesOf(text);
      if (labels && (side === "after" || !this.#columnNames.has(port))) {
        this.#columnNames.set(port, labels);
      }
      for (const [index, { name, value, unit, stamp }] of plotValuesOf(text).entries()) {
        // In `temp: 21.5` the tag is the first name itself.
        const tag = index === 0 && name === line.tag ? undefined : line.tag;
        const series = this.#seriesFor({ port, name, tag, unit }, position, added);
        if (!series) continue;
        if (!added.has(series)) added.set(series, []);
        const time = timeOf(line);
        added.get(series)!.push({
          time,
          value: convert(value, unit, series.unit),
          position,
          stamp,
        });
      }
    }
    const room = Math.min(MAX_POINTS.each, MAX_POINTS.all / this.#series.size);
    for (const [series, points] of added) {
      const { value } = series.points[0] ?? points[0];
      series.varies ||= points.some((point) => point.value !== value);
      series.points = side === "after"
        ? series.points.concat(points)
        : points.concat(series.points);
      if (points.some(({ stamp }) => stamp !== undefined)) spaceByStamps(series.points);
      if (series.points.length > room) series.points = thinned(series.points, room / 4);
    }
  }

  #seriesFor(
    named: Pick<Series, "port" | "name" | "tag" | "unit">,
    position: number,
    added: Map<Series, Point[]>,
  ): Series | undefined {
    const key = [named.port.id, named.tag, named.name, scaleOf(named.unit).base].join("\n");
    let series = this.#series.get(key);
    if (series) return series;
    if (this.#series.size === MAX_SERIES) {
      const lastSeen = (one: Series): number => (added.get(one) ?? one.points).at(-1)!.position;
      // The name that was last printed longest ago makes room, which may be this one.
      const stalest = this.all.reduce((a, b) => lastSeen(b) < lastSeen(a) ? b : a);
      if (lastSeen(stalest) > position) return undefined;
      this.#series.delete(stalest.key);
    }
    series = { ...named, key, points: [], varies: false };
    this.#series.set(key, series);
    return series;
  }
}

/**
 * Gives points that came together, as from a board's sample buffer, the distances of their stamps.
 * The newest stays at its arrival, since all charts share the computer's clock.
 */
function spaceByStamps(points: Point[]): void {
  for (let at = points.length - 1; at > 0 && !isLineNumber(points[at].time); at--) {
    const [earlier, later] = [points[at - 1], points[at]];
    const step = ((later.stamp ?? NaN) - (earlier.stamp ?? NaN)) / 1000;
    const isSameClock = step >= 0 && step <= MAX_STAMP_STEP_SECONDS;
    earlier.time = Math.min(earlier.time, later.time - (isSameClock ? step : 0));
  }
}

function convert(value: number, from: string, to: string): number {
  if (from === to) return value;
  return Number((value * 10 ** (scaleOf(from).power - scaleOf(to).power)).toPrecision(15));
}

/** Keeps the newest `count`, and of each of up to `count` older stretches the lowest and highest. */
function thinned(points: Point[], count: number): Point[] {
  const older = points.slice(0, -Math.ceil(count));
  const lines = older.at(-1)!.position - older[0].position + 1;
  // A power of two, so that the stretches of one thinning are whole parts of the next.
  const width = 2 ** Math.ceil(Math.log2(Math.max(1, lines / count)));
  const stretches = Map.groupBy(older, ({ position }) => Math.floor(position / width));
  const kept = [...stretches.values()].flatMap((stretch) => {
    const lowest = stretch.reduce((a, b) => b.value < a.value ? b : a);
    const highest = stretch.reduce((a, b) => b.value > a.value ? b : a);
    return stretch.filter((point) => point === lowest || point === highest || point === older[0]);
  });
  return kept.concat(points.slice(older.length));
}
