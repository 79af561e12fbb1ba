/// <reference lib="dom" />
import type UPlot from "uplot";
import { formatTimeOfDay } from "../../lib/common/time.ts";
import { element, setText } from "../dom.ts";
import { hueOf } from "../format.ts";
import { firstIndex } from "../sorted.ts";
import type { GoToLines } from "./line_links.ts";
import type { Series } from "./series.ts";

/** Loaded by a script tag. */
declare const uPlot: typeof UPlot;

const HEIGHT = 116;
const FONT = "10px system-ui, sans-serif";

function formatValue(value: number): string {
  return String(Number(value.toPrecision(7)));
}

/** One series with its own scale. The charts share their time axis and their cursor. */
export class Chart {
  readonly node: HTMLElement;
  /** The line number of each point that is drawn. */
  #lines: number[] = [];
  #span: [number, number] = [0, 1];
  readonly #value = element("output", "");
  readonly #range = element("span", "range");
  readonly #area = element("div", "plot-area");
  readonly #series: Series;
  readonly #plot: UPlot;

  constructor(series: Series, goTo: GoToLines) {
    this.#series = series;
    const origin = [series.port.name, series.tag].filter(Boolean).join(" · ");
    const title = [element("strong", "", series.name), element("span", "origin", origin)];
    const caption = element("figcaption", "", ...title, this.#range, this.#value);
    this.node = element("figure", "chart", caption, this.#area);
    this.node.style.setProperty("--hue", hueOf(series.name));

    // A canvas cannot use the theme's variables, so it borrows the colours of elements.
    const muted = (): string => getComputedStyle(this.#range).color;
    const grid = { width: 1, stroke: (): string => getComputedStyle(this.node).borderTopColor };
    const axis = { font: FONT, stroke: muted, grid, ticks: { show: false }, gap: 4 };
    const clock = (_: UPlot, times: number[], _axis: number, _space: number, step: number) =>
      times.map((time) => formatTimeOfDay(time * 1000).slice(0, step < 1 ? 10 : 8));
    const options: UPlot.Options = {
      width: 300,
      height: HEIGHT,
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false, click: () => {} }, sync: { key: "time" } },
      scales: { x: { range: () => this.#span } },
      axes: [
        { ...axis, size: 20, space: 80, values: clock },
        { ...axis, size: 52, space: 24, values: (_, values) => values.map(formatValue) },
      ],
      series: [{}, {
        width: 1.5,
        stroke: () => getComputedStyle(this.#value).color,
        points: { show: false },
      }],
      hooks: { setCursor: [() => this.#showValue()] },
    };
    this.#plot = new uPlot(options, [[], []], this.#area);
    this.#plot.over.title = "Click to show the line in the log";
    this.#plot.over.onclick = () => {
      const line = this.#lines[this.#plot.cursor.idx ?? -1];
      if (line !== undefined) goTo([{ port: series.port.id, line }]);
    };
  }

  /** Shows the points from `from` to `to`, in seconds since 1970. */
  draw(from: number, to: number): void {
    const { times, values, lines } = this.#series;
    const start = Math.max(0, firstIndex(times.length, (at) => times[at] >= from) - 1);
    const shown = values.slice(start);
    this.#span = [from, to];
    this.#lines = lines.slice(start);
    const width = this.#area.clientWidth;
    if (width !== this.#plot.width) this.#plot.setSize({ width, height: HEIGHT });
    this.#plot.setData([times.slice(start), shown]);
    setText(this.#range, [Math.min(...shown), Math.max(...shown)].map(formatValue).join(" to "));
    this.#showValue();
  }

  destroy(): void {
    this.#plot.destroy();
  }

  #showValue(): void {
    const value = this.#plot.data[1].at(this.#plot.cursor.idx ?? -1);
    setText(this.#value, typeof value === "number" ? formatValue(value) : "");
  }
}
