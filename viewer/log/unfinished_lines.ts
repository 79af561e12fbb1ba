/// <reference lib="dom" />
import type { Filter } from "../../lib/web/line_rules.ts";
import { button } from "../dom.ts";
import { counted } from "../format.ts";
import type { LineReader } from "../lines/line_reader.ts";
import { type LogLine, type Port, progressOf } from "../lines/line_store.ts";
import { compareLines } from "../lines/merge.ts";
import { renderUnfinished } from "./row_view.ts";

/** More prompts than this would push the log out of the window. */
const SHOWN_UNASKED = 3;

export function unfinishedOf(ports: Port[]): LogLine[] {
  return ports.flatMap((port) => progressOf(port).unfinished ?? []).sort(compareLines);
}

/** The lines that the ports in view have begun, below the log. The filter applies to them too. */
export class UnfinishedLines {
  /** Those that pass. */
  lines: LogLine[] = [];
  #summary = "";
  #opened = false;
  #filtering = new AbortController();
  readonly #parent: HTMLElement;
  readonly #reader: LineReader;
  readonly #onChange: () => void;

  constructor(parent: HTMLElement, reader: LineReader, onChange: () => void) {
    this.#parent = parent;
    this.#reader = reader;
    this.#onChange = onChange;
  }

  async show(ports: Port[], filter: Filter | undefined): Promise<void> {
    const all = unfinishedOf(ports);
    const showPort = ports.length > 1;
    const summary = JSON.stringify([showPort, filter, all.map((one) => [one.port.name, one.text])]);
    if (summary === this.#summary) return;
    this.#summary = summary;
    this.#filtering.abort();
    const { signal } = this.#filtering = new AbortController();
    const lines = await this.#reader.select(all, filter, signal).catch(() => []);
    if (signal.aborted) return;
    this.lines = lines;
    this.#draw(showPort);
  }

  #draw(showPort: boolean): void {
    const more = this.lines.length - SHOWN_UNASKED;
    const toggle = (): void => {
      this.#opened = !this.#opened;
      this.#draw(showPort);
    };
    const caption = this.#opened ? "Show fewer" : `Show ${counted(more, "more unfinished line")}`;
    const shown = this.#opened ? this.lines : this.lines.slice(-SHOWN_UNASKED);
    this.#parent.replaceChildren(
      ...shown.map((line) => renderUnfinished(line, showPort)),
      ...more > 0 ? [button("more-unfinished", "", toggle, caption)] : [],
    );
    this.#onChange();
  }
}
