import type { Range } from "../../lib/analysis/line_details.ts";
import { firstIndex } from "../sorted.ts";
import type { HeldLine } from "./line_store.ts";
import { RowBuilder, type RowRules } from "./rows.ts";
import { compileQuery, RegexRunner } from "./search.ts";

const SLICE_LINES = 4000;
const SLICE_CHARACTERS = 400_000;
const BUSY_MS = 8;

export interface RowSet {
  builder: RowBuilder;
  pattern?: RegExp;
  /** Why the search was left out. */
  problem?: string;
  /** The order of the next line to look at. */
  next: number;
}

export interface LineSource {
  lines: HeldLine[];
}

/**
 * Keeps rows in step with lines. A change of rules builds new rows in slices, between which the
 * page draws and takes keys; the old rows stay on screen until the new ones have caught up.
 */
export class RowPipeline {
  /** What is on screen. */
  current?: RowSet;
  /** Lines from this order on wait, while the view is paused. */
  limit = Infinity;
  #target?: RowSet;
  #source: LineSource = { lines: [] };
  #working = false;
  #revised = false;
  readonly #regexes = new RegexRunner();
  readonly #onRows: (replaced: boolean) => void;

  constructor(onRows: (replaced: boolean) => void) {
    this.#onRows = onRows;
  }

  rebuild(source: LineSource, rules: RowRules): void {
    this.#source = source;
    this.#revised = false;
    this.#target = { builder: new RowBuilder(rules), next: 0 };
    try {
      if (rules.filter.query.text) this.#target.pattern = compileQuery(rules.filter.query);
    } catch (error) {
      this.#target.problem = (error as Error).message;
    }
    this.catchUp();
  }

  /** Call when the source let go of old lines. Paused rows stay: the person is reading them. */
  trim(): void {
    if (this.limit !== Infinity) return;
    this.#target?.builder.trim(this.#source.lines.slice(0, this.#indexOf(this.#target.next)));
  }

  /** `revised` says that a line which already has its row has changed. */
  async catchUp(revised: boolean = false): Promise<void> {
    this.#revised ||= revised;
    if (this.#working) return;
    this.#working = true;
    let restedAt = performance.now();
    for (let set = this.#target; set; set = this.#target) {
      const slice = this.#sliceFrom(set.next);
      if (slice.length === 0) break;
      const { builder, pattern } = set;
      if (pattern && builder.rules.filter.query.regex) await this.#addByRegex(set, pattern, slice);
      else {
        for (const line of slice) {
          builder.add(line, builder.admits(line) && (pattern?.test(line.text) ?? true));
        }
      }
      set.next = slice.at(-1)!.order + 1;
      // Under a steady stream there is always a little more, so nearly there counts as caught up.
      if (set === this.#target && this.#isNearEnd(set)) this.#show();
      if (performance.now() - restedAt > BUSY_MS) {
        await nextTask();
        restedAt = performance.now();
      }
    }
    this.#working = false;
    this.#show();
    // Only now, or a board that crashes in a loop would keep new rows from ever being finished.
    if (this.#revised && this.#target && this.limit === Infinity) {
      this.rebuild(this.#source, this.#target.builder.rules);
    }
  }

  #show(): void {
    const replaced = this.current !== this.#target;
    this.current = this.#target;
    this.#onRows(replaced);
  }

  async #addByRegex(set: RowSet, pattern: RegExp, slice: HeldLine[]): Promise<void> {
    const { builder } = set;
    const candidates = slice.filter((line) => builder.admits(line));
    let matches: (Range | undefined)[];
    try {
      matches = await this.#regexes.firstMatches(pattern, candidates.map((line) => line.text));
    } catch (error) {
      const problem = (error as Error).message;
      if (set === this.#target) {
        this.#target = { builder: new RowBuilder(builder.rules), next: 0, problem };
      }
      return;
    }
    let at = 0;
    for (const line of slice) {
      const match = line === candidates[at] ? matches[at++] : undefined;
      builder.add(line, match !== undefined, match);
    }
  }

  #isNearEnd({ next }: RowSet): boolean {
    return this.#indexOf(this.limit) - this.#indexOf(next) < SLICE_LINES / 4;
  }

  #indexOf(order: number): number {
    const { lines } = this.#source;
    return firstIndex(lines.length, (index) => lines[index].order >= order);
  }

  #sliceFrom(order: number): HeldLine[] {
    const { lines } = this.#source;
    const start = this.#indexOf(order);
    const last = Math.min(start + SLICE_LINES, this.#indexOf(this.limit));
    let end = start;
    for (let size = 0; end < last && size < SLICE_CHARACTERS; end++) size += lines[end].text.length;
    return lines.slice(start, end);
  }
}

// A timer would do, but browsers slow timers to one a second or less in a hidden tab.
function nextTask(): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(undefined);
  }).finally(() => port1.close());
}
