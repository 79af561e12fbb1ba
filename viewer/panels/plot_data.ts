import type { LineReader } from "../lines/line_reader.ts";
import { availableAfter, type Port, progressOf } from "../lines/line_store.ts";
import { pagesBetween, positionWhere } from "../lines/merge.ts";
import { SeriesTable, timeOf } from "./series.ts";

/** The first and the last moment, in the unit of `Point.time`. */
export type TimeRange = [number, number];

const PAGE_LINES = 4000;

/** Fills a table with a port's numbers: new lines as they come, and the stored ones, newest first. */
export class PlotData {
  readonly table = new SeriesTable();
  readonly #port: Port;
  readonly #reader: LineReader;
  /** The lines after `before`, up to `after`, were read. */
  readonly #read: Record<"before" | "after", number>;
  readonly #busy = { before: false, after: false };
  readonly #since: number;

  /** Takes the lines after `since`. */
  constructor(port: Port, reader: LineReader, since: number) {
    const last = Math.max(since, progressOf(port).last);
    this.#port = port;
    this.#reader = reader;
    this.#read = { before: last, after: last };
    this.#since = since;
  }

  /** How many stored lines are still to be read. */
  get unread(): number {
    return Math.max(0, Math.floor(this.#read.before - this.#oldest));
  }

  get #oldest(): number {
    return Math.max(this.#since, availableAfter({ ...this.#port, cleared: 0 }));
  }

  /** Goes on reading until `signal` aborts or there is no more. */
  update(signal: AbortSignal): void {
    this.#fill("after", this.#read.after, progressOf(this.#port).last, signal);
    this.#fill("before", this.#oldest, this.#read.before, signal);
  }

  async #fill(
    side: "before" | "after",
    since: number,
    to: number,
    signal: AbortSignal,
  ): Promise<void> {
    if (this.#busy[side] || since >= to) return;
    this.#busy[side] = true;
    const backwards = side === "before";
    const [start, end] = [since, to].map((position) => new Map([[this.#port, position]]));
    const options = { backwards, limit: PAGE_LINES, plain: true, signal };
    try {
      for await (const { lines, cut } of pagesBetween(this.#reader, start, end, options)) {
        this.table.add(backwards ? lines.reverse() : lines, side);
        this.#read[side] = cut.get(this.#port)!;
        // Lines that the tab holds come with no pause of their own.
        if (lines.length === PAGE_LINES) await new Promise((resolve) => setTimeout(resolve));
      }
    } catch {
      // The panel was closed, or the port has gone. The next update goes on from here.
    }
    this.#busy[side] = false;
  }
}

/** Reads a range again into `table`, for a zoom needs the points that thinning has dropped. */
export async function readRange(
  reader: LineReader,
  port: Port,
  [from, to]: TimeRange,
  table: SeriesTable,
  signal: AbortSignal,
): Promise<void> {
  const whole = { ...port, cleared: 0 };
  const since = await positionWhere(reader, whole, (line) => timeOf(line) < from, signal);
  const last = await positionWhere(reader, whole, (line) => timeOf(line) <= to, signal);
  const [start, end] = [since, last].map((position) => new Map([[port, position]]));
  const options = { limit: PAGE_LINES, plain: true, signal };
  for await (const { lines } of pagesBetween(reader, start, end, options)) {
    table.add(lines, "after");
  }
}
