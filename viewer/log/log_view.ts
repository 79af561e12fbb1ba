/// <reference lib="dom" />
import type { Settings } from "../settings.ts";
import { firstIndex } from "../sorted.ts";
import type { HeldLine, Port } from "./line_store.ts";
import { type LineSource, RowPipeline, type RowSet } from "./row_pipeline.ts";
import { renderRow, renderUnfinished } from "./row_view.ts";
import type { Filter, Row } from "./rows.ts";
import { matchesIn } from "./search.ts";
import { VirtualList } from "./virtual_list.ts";

export interface LogViewEvents {
  /** Rows, counts or following have changed. */
  onChange(): void;
  onTag(tag: string): void;
  onLink(pattern: string): void;
  onNumber(line: HeldLine): void;
}

export interface LogScope {
  source: LineSource;
  port?: Port;
  filter: Filter;
  fold: Settings["fold"];
  showPort: boolean;
}

/** The scrolling log: rows of the lines in scope, and what the person opened or marked in them. */
export class LogView {
  readonly list: VirtualList;
  readonly pipeline = new RowPipeline((replaced) => this.#onRows(replaced));
  #scope?: LogScope;
  #marked = new Set<HeldLine>();
  /** The line to scroll to once the rows that hold it are built. */
  #destination?: HeldLine;
  #unfinished = "";
  readonly #openedFolds = new Set<number>();
  readonly #toggledJson = new WeakSet<HeldLine>();
  readonly #settings: Settings;
  readonly #events: LogViewEvents;

  constructor(scroller: HTMLElement, settings: Settings, events: LogViewEvents) {
    this.#settings = settings;
    this.#events = events;
    this.list = new VirtualList(scroller, {
      count: () => this.#rows.length,
      keyAt: (index) => this.#rows[index].first.order,
      versionAt: (index) => this.#rows[index].count,
      render: (index) => this.#render(this.#rows[index], this.pipeline.current!),
    }, events.onChange);
  }

  get #rows(): Row[] {
    return this.pipeline.current?.builder.rows ?? [];
  }

  show(scope: LogScope): void {
    this.#scope = scope;
    const rules = { ...scope, marked: this.#marked, opened: this.#openedFolds };
    this.pipeline.rebuild(scope.source, rules);
  }

  /** Marks lines. The next `show` scrolls to the first of them. */
  mark(lines: HeldLine[]): void {
    this.#marked = new Set(lines);
    this.#destination = lines.toSorted((a, b) => a.order - b.order)[0];
  }

  /** The nearest error after (1) or before (-1) the marked line, or else the top of the view. */
  nextError(direction: 1 | -1): HeldLine | undefined {
    const rows = this.#rows;
    const [marked] = this.#marked;
    const from = this.list.following ? Infinity : marked?.order ?? this.list.topKey() ?? 0;
    let at = firstIndex(rows.length, (index) => rows[index].first.order >= from);
    for (at += direction; rows[at]; at += direction) {
      if (rows[at].first.level === "error") return rows[at].first;
    }
  }

  showUnfinished(waiting: Port[]): void {
    const showPort = this.#scope?.showPort ?? false;

    const summary = JSON.stringify([showPort, waiting.map((port) => [port.name, port.unfinished])]);
    if (summary === this.#unfinished) return;
    this.#unfinished = summary;
    this.list.tail.replaceChildren(...waiting.map((port) => renderUnfinished(port, showPort)));
    this.list.update();
  }

  #onRows(replaced: boolean): void {
    if (replaced) this.list.redraw();
    else this.list.update();
    if (this.#destination && this.pipeline.current?.builder.rules.marked === this.#marked) {
      this.list.reveal(this.#destination.order);
      this.#destination = undefined;
    }
    this.#events.onChange();
  }

  #render(row: Row, { pattern, builder }: RowSet): HTMLElement {
    const { first, line, match } = row;
    const opened = this.#openedFolds.has(first.order) && builder.rules.fold !== "off";
    return renderRow(row, {
      settings: this.#settings,
      // A regex is never run here: only its worker can be stopped.
      matches: match ? [match] : pattern ? matchesIn(line.text, pattern) : [],
      showPort: this.#scope!.showPort,
      marked: this.#marked.has(line),
      opened,
      jsonToggled: this.#toggledJson.has(first),
      onTag: this.#events.onTag,
      onLink: this.#events.onLink,
      onNumber: () => this.#events.onNumber(line),
      onToggleJson: () => {
        if (!this.#toggledJson.delete(first)) this.#toggledJson.add(first);
        this.list.redraw();
      },
      onToggleFold: () => {
        if (!this.#openedFolds.delete(first.order)) this.#openedFolds.add(first.order);
        this.show(this.#scope!);
      },
    });
  }
}
