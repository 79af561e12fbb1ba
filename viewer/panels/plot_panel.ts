/// <reference lib="dom" />
import { isBookkeeping } from "../../lib/analysis/plot_values.ts";
import { button, byId, element, setChildren, setPressed } from "../dom.ts";
import { hueOf } from "../format.ts";
import type { LineStore, Port } from "../log/line_store.ts";
import { firstIndex } from "../sorted.ts";
import { Chart } from "./chart.ts";
import type { GoToLines } from "./line_links.ts";
import { type Series, SeriesTable } from "./series.ts";
import type { Panel } from "./side_panel.ts";

const TICK_MS = 100;
const LINES_PER_TICK = 4000;
/** How far back the panel reads when it opens. */
const LOOK_BACK_LINES = 40_000;
const CHARTS_UNASKED = 4;

/** Live charts of the numbers that the ports in view print. */
export class PlotPanel implements Panel {
  #table = new SeriesTable();
  #nextOrder = 0;
  #timer?: ReturnType<typeof setInterval>;
  #charts = new Map<Series, Chart>();
  readonly #chipRows = new WeakMap<Port, HTMLElement>();
  readonly #chips = new WeakMap<Series, HTMLElement>();
  /** What the person switched on or off. */
  readonly #choices = new WeakMap<Series, boolean>();
  readonly #store: LineStore;
  readonly #portsInView: () => Port[];
  readonly #goTo: GoToLines;

  constructor(store: LineStore, portsInView: () => Port[], goTo: GoToLines) {
    this.#store = store;
    this.#portsInView = portsInView;
    this.#goTo = goTo;
    byId("plot-reset").onclick = () => {
      this.#table = new SeriesTable();
      this.#nextOrder = store.nextOrder;
    };
  }

  open(): void {
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
    this.#tick();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #tick(): void {
    if (byId("pause").ariaPressed !== "true") this.#read();
    if (!document.hidden) this.#draw();
  }

  #read(): void {
    const { lines } = this.#store;
    const next = firstIndex(lines.length, (at) => lines[at].order >= this.#nextOrder);
    const start = Math.max(next, lines.length - LOOK_BACK_LINES);
    for (const line of lines.slice(start, start + LINES_PER_TICK)) {
      this.#table.add(line);
      this.#nextOrder = line.order + 1;
    }
  }

  #draw(): void {
    const ports = this.#portsInView();
    const all = this.#table.all.filter(({ values }) => values.length > 1);
    const offered = ports.flatMap((port) => all.filter((series) => series.port === port));
    const unasked = offered.filter(({ varies, name }) => varies && !isBookkeeping(name)).slice(
      0,
      CHARTS_UNASKED,
    );
    const chosen = offered.filter((series) =>
      this.#choices.get(series) ?? unasked.includes(series)
    );
    const rows = [...Map.groupBy(offered, (series) => series.port)].map(([port, group]) => {
      const row = this.#chipRows.get(port) ?? element("div", "group");
      this.#chipRows.set(port, row);
      row.dataset.port = ports.length > 1 ? port.name : "";
      setChildren(row, group.map((series) => this.#chipOf(series, chosen.includes(series))));
      return row;
    });
    setChildren(byId("series"), rows);

    const before = this.#charts;
    this.#charts = new Map(
      chosen.map((one) => [one, before.get(one) ?? new Chart(one, this.#goTo)]),
    );
    for (const [series, chart] of before) if (!this.#charts.has(series)) chart.destroy();
    setChildren(byId("charts"), [...this.#charts.values()].map((chart) => chart.node));

    const newest = Math.max(...chosen.map(({ times }) => times.at(-1)!));
    const oldest = Math.min(...chosen.map(({ times }) => times[0]));
    const from = Math.max(oldest, newest - Number(byId<HTMLSelectElement>("plot-span").value));
    for (const chart of this.#charts.values()) chart.draw(Math.min(from, newest - 1), newest);
  }

  #chipOf(series: Series, chosen: boolean): HTMLElement {
    const toggle = (): void => {
      this.#choices.set(series, !this.#charts.has(series));
      this.#draw();
    };
    let chip = this.#chips.get(series);
    if (!chip) {
      chip = button("chip", `${series.port.name} ${series.tag ?? ""}`.trim(), toggle, series.name);
      chip.style.setProperty("--hue", hueOf(series.name));
      this.#chips.set(series, chip);
    }
    setPressed(chip, chosen);
    return chip;
  }
}
