/// <reference lib="dom" />
import { isBookkeeping } from "../../lib/analysis/plot_values.ts";
import { button, byId, element, setChildren, setPressed, setText } from "../dom.ts";
import { counted, hueOf } from "../format.ts";
import type { LineReader } from "../lines/line_reader.ts";
import { type Port, progressOf } from "../lines/line_store.ts";
import { Chart } from "./chart.ts";
import { PlotData, readRange, type TimeRange } from "./plot_data.ts";
import { isLineNumber, type Series, SeriesTable } from "./series.ts";
import type { GoToLines, Panel } from "./side_panel.ts";

const TICK_MS = 100;
const CHARTS_UNASKED = 4;
/** A series has stopped when the log has gone on for this long, and for several of its steps. */
const STOPPED = { seconds: 1, steps: 4 };

/** Charts of the numbers that the ports in view have printed. */
export class PlotPanel implements Panel {
  #data = new WeakMap<Port, { data: PlotData; basis: string }>();
  /** Reset forgets a port's lines up to here. */
  readonly #resets = new WeakMap<Port, number>();
  #open = new AbortController();
  #timer?: ReturnType<typeof setInterval>;
  #charts = new Map<string, Chart>();
  /** `table` has every point of the range, once those have been read. */
  #zoom?: { range: TimeRange; stop: AbortController; table?: SeriesTable };
  readonly #chipRows = new WeakMap<Port, HTMLElement>();
  readonly #chips = new WeakMap<Series, HTMLElement>();
  /** What the person switched on or off, by the series' key. */
  readonly #choices = new Map<string, boolean>();
  readonly #reader: LineReader;
  readonly #portsInView: () => Port[];
  readonly #goTo: GoToLines;

  constructor(reader: LineReader, portsInView: () => Port[], goTo: GoToLines) {
    this.#reader = reader;
    this.#portsInView = portsInView;
    this.#goTo = goTo;
    byId("plot-reset").onclick = () => {
      for (const port of portsInView()) this.#resets.set(port, progressOf(port).last);
      this.#zoomTo(undefined);
    };
    byId("plot-span").onchange = byId("plot-unzoom").onclick = byId("charts").ondblclick = () =>
      this.#zoomTo(undefined);
  }

  open(): void {
    this.#open = new AbortController();
    this.#timer = setInterval(() => !document.hidden && this.#draw(), TICK_MS);
    this.#draw();
  }

  close(): void {
    this.#open.abort();
    clearInterval(this.#timer);
  }

  #dataOf(port: Port): PlotData {
    const since = Math.min(this.#resets.get(port) ?? 0, progressOf(port).last);
    // Another server may number the lines anew, and has those that could not be had meanwhile.
    const basis = [since, port.connections].join();
    if (this.#data.get(port)?.basis !== basis) {
      this.#data.set(port, { data: new PlotData(port, this.#reader, since), basis });
    }
    return this.#data.get(port)!.data;
  }

  async #zoomTo(range: TimeRange | undefined): Promise<void> {
    this.#zoom?.stop.abort();
    const zoom = this.#zoom = range && { range, stop: new AbortController() };
    this.#draw();
    if (!zoom) return;
    const table = new SeriesTable();
    const reads = this.#portsInView().map((port) =>
      readRange(this.#reader, port, zoom.range, table, zoom.stop.signal)
    );
    await Promise.all(reads).then(() => Object.assign(zoom, { table }), () => {});
  }

  #draw(): void {
    const ports = this.#portsInView();
    const data = ports.map((port) => this.#dataOf(port));
    for (const one of data) one.update(this.#open.signal);
    const offered = data.flatMap(({ table }) => table.all).filter(({ points }) =>
      points.length > 1
    );
    const unasked = chooseUnasked(offered);
    const chosen = offered.filter((one) => this.#choices.get(one.key) ?? unasked.includes(one));
    const rows = [...Map.groupBy(offered, (series) => series.port)].map(([port, group]) => {
      const row = this.#chipRows.get(port) ?? element("div", "group");
      this.#chipRows.set(port, row);
      row.dataset.port = ports.length > 1 ? port.name : "";
      setChildren(row, group.map((series) => this.#chipOf(series, chosen.includes(series))));
      return row;
    });
    setChildren(byId("series"), rows);
    const unread = data.reduce((sum, { unread }) => sum + unread, 0);
    setText(byId("plot-progress"), unread > 0 ? `Reading ${counted(unread, "older line")}` : "");
    byId("plot-hint").hidden = offered.length > 0 || unread > 0;
    byId("plot-unzoom").hidden = !this.#zoom;
    this.#drawCharts(chosen);
  }

  #drawCharts(chosen: Series[]): void {
    const before = this.#charts;
    const onZoom = (range: TimeRange): void => void this.#zoomTo(range);
    this.#charts = new Map(
      chosen.map((one) => [one.key, before.get(one.key) ?? new Chart(one, this.#goTo, onZoom)]),
    );
    for (const [key, chart] of before) if (!this.#charts.has(key)) chart.destroy();
    setChildren(byId("charts"), [...this.#charts.values()].map((chart) => chart.node));

    const newest = Math.max(...chosen.map(({ points }) => points.at(-1)!.time));
    const oldest = Math.min(...chosen.map(({ points }) => points[0].time));
    const span = byId<HTMLSelectElement>("plot-span");
    span.hidden = chosen.length > 0 && isLineNumber(newest);
    const from = span.hidden ? oldest : Math.max(oldest, newest - Number(span.value));
    const range = this.#zoom?.range ?? [Math.min(from, newest - 1), newest];
    for (const series of chosen) {
      // A zoom finds its lines by their arrival, which is not where stamped points stand.
      const isStamped = series.points[0].stamp !== undefined;
      const detailed = isStamped ? undefined : this.#zoom?.table?.get(series.key);
      this.#charts.get(series.key)!.draw(this.#nameOf(series), detailed ?? series, range);
    }
  }

  #nameOf(series: Series): string {
    return this.#dataOf(series.port).table.nameOf(series);
  }

  #chipOf(series: Series, chosen: boolean): HTMLElement {
    const toggle = (): void => {
      this.#choices.set(series.key, !this.#charts.has(series.key));
      this.#draw();
    };
    let chip = this.#chips.get(series);
    if (!chip) {
      chip = button("chip", `${series.port.name} ${series.tag ?? ""}`.trim(), toggle);
      chip.style.setProperty("--hue", hueOf(series.name));
      this.#chips.set(series, chip);
    }
    setText(chip, this.#nameOf(series));
    setPressed(chip, chosen);
    return chip;
  }
}

/** The first few that change, and among them first those that are still being printed. */
function chooseUnasked(offered: Series[]): Series[] {
  const candidates = offered.filter(({ varies, name }) => varies && !isBookkeeping(name));
  const newest = Math.max(...candidates.map(({ points }) => points.at(-1)!.time));
  const hasStopped = ({ points }: Series): boolean => {
    const recent = points.slice(-STOPPED.steps - 1);
    const last = recent.at(-1)!.time;
    const step = (last - recent[0].time) / (recent.length - 1);
    return newest - last > Math.max(STOPPED.seconds, STOPPED.steps * step);
  };
  return candidates.sort((a, b) => Number(hasStopped(a)) - Number(hasStopped(b)))
    .slice(0, CHARTS_UNASKED);
}
