/// <reference lib="dom" />
import { compileQuery, type Filter } from "../../lib/web/line_rules.ts";
import type { LineReader } from "../lines/line_reader.ts";
import { type LogLine, noteOf } from "../lines/line_store.ts";
import {
  compareLines,
  type Cut,
  cutAt,
  endOf,
  lineAt,
  pagesBetween,
  startOf,
} from "../lines/merge.ts";
import { matchesIn } from "../lines/search.ts";
import type { Settings } from "../settings.ts";
import { renderRow } from "./row_view.ts";
import { RowWindow, type Scope, type Side } from "./row_window.ts";
import { idOf, type Row } from "./rows.ts";
import { VirtualList } from "./virtual_list.ts";

export interface LogViewEvents {
  /** Rows or following have changed. */
  onChange(): void;
  /** The filter cannot be run. */
  onProblem(problem: string): void;
  onTag(tag: string): void;
  onLink(pattern: string): void;
  onNumber(line: LogLine): void;
}

export type LogScope = Pick<Scope, "ports" | "filter" | "fold">;

/** Where a new window begins, and what is done once it is on screen. */
type Destination = (signal: AbortSignal) => Promise<{ cut: Cut; arrive?(rows: Row[]): void }>;

/** More rows are read when the view comes this close to an end of the window. */
const NEAR_ROWS = 150;
/** A view that follows, and is further behind than this, skips to the end. */
const MAX_BACKLOG_LINES = 8000;

/** The scrolling log: a window of rows on the lines in scope, and what the person opened or marked. */
export class LogView {
  readonly list: VirtualList<Row>;
  /** The share of the lines that pass the filter, which sizes the scroll bar. */
  density = 1;
  #scope: Scope;
  #window: RowWindow;
  /** The window that will replace it, once that has its first rows. */
  #coming?: { stop: AbortController; destination: Destination; window?: RowWindow };
  #marked: LogLine[] = [];
  #toMarked?: Destination;
  #openedFolds: Row[] = [];
  readonly #toggledJson = new Set<string>();
  readonly #reader: LineReader;
  readonly #settings: Settings;
  readonly #events: LogViewEvents;

  constructor(
    scroller: HTMLElement,
    reader: LineReader,
    settings: Settings,
    events: LogViewEvents,
  ) {
    this.#reader = reader;
    this.#settings = settings;
    this.#events = events;
    const standsAlone = (line: LogLine): boolean => this.#isMarked(line) || !!this.#foldWith(line);
    this.#scope = { ports: [], fold: "off", standsAlone };
    this.#window = new RowWindow(reader, this.#scope, new Map());
    this.list = new VirtualList(scroller, {
      count: () => this.window.rows.length,
      at: (index) => this.window.rows[index],
      idOf: (row) => idOf(row.first),
      compare: (a, b) =>
        compareLines(a.line, b.first) < 0 ? -1 : Number(compareLines(a.first, b.line) > 0),
      versionAt: (index) => this.#versionAt(index),
      render: (index) => this.#render(index),
      beyond: {
        rows: () => [this.#rowsOutside("before"), this.#rowsOutside("after")],
        onDrawn: (start, end) => this.#readAround(start, end),
        seek: (side, share) => this.#seek(side, share),
      },
    }, () => {
      if (this.list.following) this.#goTo(this.#end);
      events.onChange();
    });
  }

  get window(): RowWindow {
    return this.#window;
  }

  /** Whether rows that belong on the screen may still be found. */
  get isSearching(): boolean {
    return this.#coming !== undefined;
  }

  /** Reads the rows again, and keeps the place. */
  show(scope: LogScope): void {
    this.#scope = { ...this.#scope, ...scope };
    const top = this.list.top();
    const here = top && (async (signal: AbortSignal) => ({
      cut: await this.#cutAt(top.first, "before", signal),
    }));
    this.#goTo(this.list.following ? this.#end : this.#coming?.destination ?? here ?? this.#end);
  }

  /** Call when lines have come. Reading them before the next frame saves one. */
  catchUp(): void {
    if (this.list.following) this.#readAround(Infinity, Infinity);
    this.list.update();
  }

  /** Marks lines, and scrolls to the first of them. */
  mark(lines: LogLine[]): void {
    this.#marked = lines.toSorted(compareLines);
    const [line] = this.#marked;
    if (!line) return;
    this.list.following = false;
    this.#toMarked = async (signal) => ({
      cut: await this.#cutAt(line, "before", signal),
      arrive: () => this.list.reveal({ first: line, line, count: 1 }),
    });
    this.#goTo(this.#toMarked);
  }

  /** The next (1) or previous (-1) error from the marked line, or else the view. It wraps around. */
  async nextError(direction: 1 | -1, signal: AbortSignal): Promise<LogLine | undefined> {
    const { ports, filter = { query: NO_QUERY, focus: false } } = this.#scope;
    const backwards = direction < 0;
    const [start, end] = [startOf(ports), endOf(ports)];
    const { following } = this.list;
    const marked = following ? undefined : this.#marked[0];
    const from = marked ?? (following && backwards ? undefined : this.list.top()?.first);
    const cut = from
      ? await this.#cutAt(from, marked && !backwards ? "after" : "before", signal)
      : end;
    const options = {
      filter: { ...filter, chips: ["error"] } as Filter,
      backwards,
      limit: 1,
      signal,
    };
    const legs = [[cut, end], [start, cut]];
    for (const [since, to] of backwards ? legs.reverse() : legs) {
      for await (const { lines } of pagesBetween(this.#reader, since, to, options)) {
        if (lines.length > 0) return lines[0];
      }
    }
  }

  readonly #end: Destination = () => Promise.resolve({ cut: endOf(this.#scope.ports) });

  #cutAt(line: LogLine, side: Side, signal: AbortSignal): Promise<Cut> {
    return cutAt(this.#reader, this.#scope.ports, line, side, signal);
  }

  /** The old rows stay on screen until the new ones are there. */
  async #goTo(destination: Destination): Promise<void> {
    this.#coming?.stop.abort();
    this.#coming?.window?.stop();
    this.#window.stop();
    const stop = new AbortController();
    this.#coming = { stop, destination };
    try {
      const { cut, arrive } = await destination(stop.signal);
      stop.signal.throwIfAborted();
      const window = this.#coming.window = new RowWindow(this.#reader, this.#scope, cut);
      await Promise.all([window.grow("after"), window.grow("before")]);
      stop.signal.throwIfAborted();
      this.#window = window;
      this.#coming = undefined;
      arrive?.(window.rows);
      this.list.update();
    } catch (error) {
      if (stop.signal.aborted) return;
      this.#fail(error);
    }
    this.#events.onChange();
  }

  #fail(error: unknown): void {
    this.#events.onProblem((error as Error).message);
  }

  #rowsOutside(side: Side): number {
    const lines = this.#window.outside(side).reduce((sum, { since, to }) => sum + to - since, 0);
    return Math.ceil(lines * this.density);
  }

  #readAround(start: number, end: number): void {
    const window = this.#window;
    const { following } = this.list;
    if (this.#coming) return;
    if (following && this.#rowsOutside("after") > MAX_BACKLOG_LINES) {
      return void this.#goTo(this.#end);
    }
    const near = { before: start, after: following ? 0 : window.rows.length - end };
    for (const side of ["before", "after"] as const) {
      if (near[side] >= NEAR_ROWS || window.isReading(side) || !window.hasMore(side)) continue;
      window.grow(side).then(() => {
        this.list.update();
        this.#events.onChange();
      }, (error) => this.#fail(error));
    }
  }

  #seek(side: Side, share: number): void {
    const [longest] = this.#window.outside(side).sort((a, b) => b.to - b.since - (a.to - a.since));
    if (!longest || this.#coming && this.#coming.destination === this.#toMarked) return;
    const { port, since, to } = longest;
    const position = Math.min(to, Math.floor(since + share * (to - since)) + 1);
    this.#goTo(async (signal) => {
      const line = side === "before" && share === 0
        ? undefined
        : await lineAt(this.#reader, port, position, signal);
      return {
        cut: line ? await this.#cutAt(line, "before", signal) : startOf(this.#scope.ports),
        arrive: ([first]) => {
          const row = line ? { first: line, line, count: 1 } : first;
          if (row) this.list.reveal(row, 0);
        },
      };
    });
  }

  #isMarked(line: LogLine): boolean {
    return this.#marked.some((marked) => compareLines(marked, line) === 0);
  }

  #foldWith({ port, position }: LogLine): Row | undefined {
    return this.#openedFolds.find(({ first, line }) =>
      first.port === port && first.position <= position && position <= line.position
    );
  }

  #versionAt(index: number): string {
    const { rows, scope } = this.#window;
    const { first, line, count } = rows[index];
    const note = noteOf(first);
    if (note) {
      this.#reader.describe(note, first.position)?.then((news) => news && this.list.update());
    }
    return JSON.stringify([
      [line.text, count, line.repeats, note?.version, rows[index - 1]?.line.time],
      [this.#isMarked(line), !!this.#foldWith(first), this.#toggledJson.has(idOf(first))],
      [scope.filter, scope.ports.length > 1 && first.port.name],
    ]);
  }

  #render(index: number): HTMLElement {
    const { rows, scope: { filter, ports, fold } } = this.#window;
    const row = rows[index];
    const { first, line } = row;
    const id = idOf(first);
    const openedFold = this.#foldWith(first);
    const { query = NO_QUERY } = filter ?? {};
    // A regex is never run here: only its worker can be stopped.
    const literal = query.text !== "" && !query.regex && compileQuery(query);
    return renderRow(row, {
      settings: this.#settings,
      matches: line.match ? [line.match] : literal ? matchesIn(line.text, literal) : [],
      previous: rows[index - 1]?.line,
      unfiltered: !filter && !first.port.sparse,
      showPort: ports.length > 1,
      marked: this.#isMarked(line),
      opened: fold !== "off" && openedFold?.first.position === first.position,
      jsonToggled: this.#toggledJson.has(id),
      onTag: this.#events.onTag,
      onLink: this.#events.onLink,
      onNumber: () => this.#events.onNumber(line),
      onToggleJson: () => {
        if (!this.#toggledJson.delete(id)) this.#toggledJson.add(id);
        getSelection()!.empty();
        this.list.update();
      },
      onToggleFold: () => {
        const others = this.#openedFolds.filter((fold) => fold !== openedFold);
        this.#openedFolds = openedFold ? others : [...others, row];
        getSelection()!.empty();
        this.show(this.#scope);
      },
    });
  }
}

const NO_QUERY: Filter["query"] = { text: "", regex: false, matchCase: false };
