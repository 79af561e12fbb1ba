/// <reference lib="dom" />
import { compileQuery, type Filter } from "../../lib/web/line_rules.ts";
import { byId } from "../dom.ts";
import type { LineReader } from "../lines/line_reader.ts";
import { type Port, progressOf } from "../lines/line_store.ts";
import { LineCounter } from "../lines/line_counter.ts";
import { selectedText } from "../log/copy.ts";
import { LogView, type LogViewEvents } from "../log/log_view.ts";
import { UnfinishedLines, unfinishedOf } from "../log/unfinished_lines.ts";
import type { Settings } from "../settings.ts";
import { FilterBar } from "./filter_bar.ts";
import { notify } from "./notice.ts";
import { describeLines } from "./status_bar.ts";

type PaneEvents = Pick<LogViewEvents, "onChange" | "onLink" | "onNumber">;

/** The log with its filters, its counts and its unfinished lines, for the ports that it is given. */
export class LogPane {
  readonly view: LogView;
  readonly filters = new FilterBar(() => this.#applyFilter());
  #ports: Port[] = [];
  /** What the rows were read under. When it changes they are read again. */
  #basis = "";
  #filter?: Filter;
  #problem?: string;
  #matches?: LineCounter;
  #stepping = new AbortController();
  readonly #totals: LineCounter;
  readonly #unfinished: UnfinishedLines;
  readonly #reader: LineReader;
  readonly #settings: Settings;
  readonly #onChange: () => void;

  constructor(reader: LineReader, settings: Settings, events: PaneEvents) {
    this.#reader = reader;
    this.#settings = settings;
    this.#onChange = events.onChange;
    this.#totals = new LineCounter(reader, undefined, events.onChange);
    this.view = new LogView(byId("log"), reader, settings, {
      ...events,
      onTag: (tag) => this.filters.toggleTag(tag),
      onProblem: (problem) =>
        this.#filter?.query.text ? this.#applyFilter(problem) : notify(problem),
    });
    this.#unfinished = new UnfinishedLines(this.view.list.tail, reader, () => {
      this.view.list.update();
      events.onChange();
    });
  }

  /** Call whenever the ports, their lines or the settings may have changed. */
  show(ports: Port[]): void {
    const filter = this.#filter;
    const fold = ports[0]?.sparse ? "off" : this.#settings.fold;
    // A text search can take long, and a new boot or crash changes nothing of what it finds.
    const seesEvents = !filter || filter.chips.length > 0 || filter.focus;
    const basis = JSON.stringify([
      filter,
      fold,
      ports.map((
        port,
      ) => [port.connections, port.cleared, (seesEvents || port.sparse) && port.revision]),
    ]);
    const isSame = basis === this.#basis && ports.every((port, at) => port === this.#ports[at]);
    this.#ports = ports;
    this.#basis = basis;
    if (!isSame) this.view.show({ ports, filter, fold });
    this.view.catchUp();
    this.#unfinished.show(ports, filter);
  }

  /** Drops every filter but the regex given. */
  resetFilters(regex?: string): void {
    this.filters.reset(regex);
    this.#applyFilter();
  }

  async stepError(direction: 1 | -1): Promise<void> {
    if (this.#filter?.chips.length && !this.#filter.chips.includes("error")) {
      return notify("The filters hide every error.");
    }
    this.#stepping.abort();
    const { signal } = this.#stepping = new AbortController();
    const line = await this.view.nextError(direction, signal)
      .then((line) => line ?? this.#unfinished.lines.find(({ level }) => level === "error"))
      .catch(() => undefined);
    if (line) this.view.mark([line]);
    else if (!signal.aborted) notify(this.#filter ? "No error passes the filters." : "No errors.");
  }

  selectedText(): string | Promise<string> | undefined {
    return selectedText(this.view, this.#reader, this.#unfinished.lines);
  }

  /** Brings the counts up to date. Returns them in words, and why no row is shown if none is. */
  describe(isLive: boolean): { counts: string; empty?: "filtered" | "searching" | "nothing" } {
    const ports = this.#ports;
    const { isSearching, window } = this.view;
    const all = this.#totals.of(ports, isLive);
    // The first hits come before their number.
    const matches = this.#matches && !isSearching ? this.#matches.of(ports, isLive) : undefined;
    const shown = this.#filter
      ? matches && matches.lines + this.#unfinished.lines.length
      : Infinity;
    this.view.density = !this.#filter ? 1 : matches && all?.lines ? matches.lines / all.lines : 0;
    const boots = ports.reduce((sum, port) => sum + countBoots(port), 0);
    const kinds = all && { ...all, boot: boots };
    for (const { level } of unfinishedOf(ports)) {
      if (kinds && (level === "error" || level === "warning")) kinds[level]++;
    }
    this.filters.showResult(kinds, this.#problem);
    byId("log").ariaBusy = String(isSearching);
    const counts = describeLines(ports, all, shown);
    if (window.rows.length + this.#unfinished.lines.length > 0) return { counts };
    if (isSearching) return { counts, empty: "searching" };
    return { counts, empty: this.#filter && all?.lines !== 0 ? "filtered" : "nothing" };
  }

  /** Where the search cannot be run, the other filters still apply. */
  #applyFilter(problem?: string): void {
    const { filter } = this.filters;
    try {
      compileQuery(filter.query);
    } catch (error) {
      problem = (error as Error).message;
    }
    if (problem) filter.query.text = "";
    const { query, tag, chips, focus } = filter;
    this.#problem = problem;
    this.#filter = query.text || tag !== undefined || chips.length > 0 || focus
      ? filter
      : undefined;
    this.#matches?.stop();
    this.#matches = this.#filter && new LineCounter(this.#reader, filter, this.#onChange);
    this.show(this.#ports);
    this.#onChange();
  }
}

function countBoots(port: Port): number {
  const { last } = progressOf(port);
  let count = 0;
  for (const [at, { boot }] of port.notes) if (boot && at > port.cleared && at <= last) count++;
  return count;
}
