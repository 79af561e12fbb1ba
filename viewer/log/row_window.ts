import type { Filter } from "../../lib/web/line_rules.ts";
import type { LineReader } from "../lines/line_reader.ts";
import { availableAfter, type Port, positionBefore } from "../lines/line_store.ts";
import { type Cut, endOf, pagesBetween, startOf } from "../lines/merge.ts";
import { addLines, type FoldRules, type Row } from "./rows.ts";

export interface Scope extends FoldRules {
  ports: Port[];
  filter?: Filter;
}

export type Side = "before" | "after";

const MAX_ROWS = 6000;
const PAGE_LINES = { first: 300, later: 2000 };
/** Reading goes on until it has made this many rows, or has taken this long. */
const ENOUGH = { rows: 200, ms: 30 };

/** The rows around one place in the log. It grows at either end, and lets go at the other. */
export class RowWindow {
  readonly rows: Row[] = [];
  readonly scope: Scope;
  readonly #edges: Record<Side, Cut>;
  readonly #reading: Partial<Record<Side, AbortController>> = {};
  readonly #reader: LineReader;

  constructor(reader: LineReader, scope: Scope, at: Cut) {
    this.#reader = reader;
    this.scope = scope;
    this.#edges = { before: new Map(at), after: new Map(at) };
  }

  /** For each port, the positions that lie outside on one side and can still be had. */
  outside(side: Side): { port: Port; since: number; to: number }[] {
    const end = endOf(this.scope.ports);
    return [...this.#edges[side]].map(([port, edge]) =>
      side === "before"
        ? { port, since: Math.min(edge, availableAfter(port)), to: edge }
        : { port, since: edge, to: Math.max(edge, end.get(port)!) }
    );
  }

  hasMore(side: Side): boolean {
    const end = this.#limit(side);
    return this.#edges[side].entries().some(([port, edge]) =>
      side === "before" ? edge > end.get(port)! : edge < end.get(port)!
    );
  }

  isReading(side: Side): boolean {
    return this.#reading[side] !== undefined;
  }

  /** Reads some more on one side. Rejects when the filter cannot be run. */
  async grow(side: Side): Promise<void> {
    if (this.isReading(side) || !this.hasMore(side)) return;
    const { signal } = this.#reading[side] = new AbortController();
    const { rows, scope } = this;
    const backwards = side === "before";
    const cuts = [this.#edges[side], this.#limit(side)];
    const [start, end] = backwards ? cuts.reverse() : cuts;
    const limit = rows.length === 0 ? PAGE_LINES.first : PAGE_LINES.later;
    const options = { filter: scope.filter, backwards, limit, signal };
    const enough = { rows: rows.length + ENOUGH.rows, time: performance.now() + ENOUGH.ms };
    try {
      for await (const { lines, cut } of pagesBetween(this.#reader, start, end, options)) {
        signal.throwIfAborted();
        addLines(rows, lines, backwards, scope);
        this.#edges[side] = cut;
        // Another page could take a whole search, and what was found should be seen first.
        if (scope.filter || rows.length >= enough.rows || performance.now() > enough.time) break;
      }
      this.#shrink(backwards ? "after" : "before");
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.#reading[side] = undefined;
    }
  }

  stop(): void {
    for (const reading of Object.values(this.#reading)) reading?.abort();
  }

  #limit(side: Side): Cut {
    return side === "before" ? startOf(this.scope.ports) : endOf(this.scope.ports);
  }

  #shrink(side: Side): void {
    const excess = this.rows.length - MAX_ROWS;
    if (excess <= 0) return;
    this.#reading[side]?.abort();
    const edge = this.#edges[side] = new Map(this.#edges[side]);
    if (side === "before") {
      for (const { line } of this.rows.splice(0, excess)) edge.set(line.port, line.position);
    } else {
      for (const { first } of this.rows.splice(-excess).reverse()) {
        edge.set(first.port, positionBefore(first));
      }
    }
  }
}
