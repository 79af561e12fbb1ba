import type { Range } from "../../lib/analysis/line_details.ts";
import type { Settings } from "../settings.ts";
import { type HeldLine, isHeld, type Port } from "./line_store.ts";
import type { Query } from "./search.ts";

export type Chip = "error" | "warning" | "boot";

export interface Filter {
  query: Query;
  tag?: string;
  /** A line passes if it is of any of these kinds. */
  chips: Chip[];
  focus: boolean;
}

export interface RowRules {
  /** Every port, if left out. */
  port?: Port;
  filter: Filter;
  fold: Settings["fold"];
  /** The lines that a click led to. They never fold. */
  marked: ReadonlySet<HeldLine>;
  /** The orders of the first lines of folds that were opened. */
  opened: ReadonlySet<number>;
}

/** One line, or a run of repeats that shows its newest. */
export interface Row {
  first: HeldLine;
  line: HeldLine;
  count: number;
  /** Milliseconds since the row before. */
  delta: number;
  /** Milliseconds in which the chosen ports said nothing at all before this row. */
  silence: number;
  match?: Range;
}

export function isFiltering({ query, tag, chips, focus }: Filter): boolean {
  return query.text !== "" || tag !== undefined || chips.length > 0 || focus;
}

/** Turns lines into rows, a few at a time: filters them, folds repeats and counts kinds. */
export class RowBuilder {
  rows: Row[] = [];
  /** Of the lines of the chosen ports, before the filter. */
  readonly counts = { lines: 0, error: 0, warning: 0, boot: 0, missed: 0 };
  /** How many lines passed. */
  shown = 0;
  readonly rules: RowRules;
  #previousTime = Infinity;
  /** The first line of the run that the next line may join. */
  #runStart?: HeldLine;

  constructor(rules: RowRules) {
    this.rules = rules;
  }

  /** Everything but the search, which may need a worker. */
  admits(line: HeldLine): boolean {
    const { port, filter: { tag, chips, focus } } = this.rules;
    if (port && line.port !== port || tag !== undefined && line.tag !== tag) return false;
    const kind = line.crash ? "error" : line.level;
    if (focus && kind !== "error" && kind !== "warning" && !line.success) return false;
    return chips.length === 0 || chips.some((chip) => chip === "boot" ? line.boot : chip === kind);
  }

  /** Takes every line, also those that did not pass: a fold never crosses a hidden marker. */
  add(line: HeldLine, passed: boolean, match?: Range): void {
    if (!this.#count(line)) return;
    const silence = Math.max(0, line.time - this.#previousTime);
    this.#previousTime = line.time;
    const standsAlone = line.marker || line.boot || line.crash || this.rules.marked.has(line);
    if (standsAlone || line.missed || line.restart) this.#runStart = undefined;
    if (!passed) return;
    this.shown++;
    const last = this.rows.at(-1);
    const run = this.#runStart && this.#repeats(this.#runStart, line) ? this.#runStart : undefined;
    if (last && run && !this.rules.opened.has(run.order)) {
      last.line = line;
      last.match = match;
      last.count++;
      return;
    }
    this.#runStart = standsAlone ? undefined : run ?? line;
    const delta = last ? line.time - last.line.time : 0;
    this.rows.push({ first: line, line, count: 1, delta, silence, match });
  }

  /** Forgets the lines that left the store. `held` are those still there that were added. */
  trim(held: HeldLine[]): void {
    this.rows = this.rows.filter((row) => isHeld(row.line));
    if (this.rows.at(-1)?.line.port !== this.#runStart?.port) this.#runStart = undefined;
    Object.assign(this.counts, { lines: 0, error: 0, warning: 0, boot: 0, missed: 0 });
    for (const line of held) this.#count(line);
    this.shown = Math.min(this.counts.lines, this.rows.reduce((sum, row) => sum + row.count, 0));
  }

  #count(line: HeldLine): boolean {
    if (this.rules.port && line.port !== this.rules.port) return false;
    this.counts.lines++;
    if (line.crash || line.level === "error") this.counts.error++;
    else if (line.level === "warning") this.counts.warning++;
    if (line.boot) this.counts.boot++;
    this.counts.missed += line.missed ?? 0;
    return true;
  }

  #repeats(a: HeldLine, b: HeldLine): boolean {
    if (this.rules.fold === "off" || a.port !== b.port || b.text === "") return false;
    return this.rules.fold === "exact"
      ? a.text === b.text
      : a.shape === b.shape && a.level === b.level;
  }
}
