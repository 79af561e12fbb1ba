/// <reference lib="dom" />
import type UPlot from "uplot";
import { firstIndex } from "../../lib/common/sorted.ts";
import { formatTimeOfDay } from "../../lib/common/time.ts";
import { element, setText } from "../dom.ts";
import { hueOf } from "../format.ts";
import type { TimeRange } from "./plot_data.ts";
import { isLineNumber, type Point, type Series } from "./series.ts";
import type { GoToLines } from "./side_panel.ts";

/** Loaded by a script tag. */
declare const uPlot: typeof UPlot;

const HEIGHT = 116;
const FONT = "10px system-ui, sans-serif";
const DIGIT_PIXELS = 6.6;
/** How far to the side of a spike a click may land, and how far a spike stands out. */
const REACH_PIXELS = 6;
const SPIKE_PIXELS = 12;

/** Every digit that a double holds, without the noise of binary fractions. */
function formatValue(value: number): string {
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
}

function formatTimes(times: number[], step: number): string[] {
  const length = step < 0.1 ? 12 : step < 1 ? 10 : 8;
  return times.map((time) =>
    isLineNumber(time) ? formatValue(time) : formatTimeOfDay(time * 1000).slice(0, length)
  );
}

/** One series with its own scale. The charts share their time axis and their cursor. */
export class Chart {
  readonly node: HTMLElement;
  #points: Point[] = [];
  #unit = "";
  #span: TimeRange = [0, 1];
  #drawn?: { points: Point[]; summary: string };
  readonly #name = element("strong", "");
  readonly #value = element("output", "");
  readonly #range = element("span", "range");
  readonly #area = element("div", "plot-area");
  readonly #plot: UPlot;

  constructor(series: Series, goTo: GoToLines, onZoom: (range: TimeRange) => void) {
    const origin = element(
      "span",
      "origin",
      [series.port.name, series.tag].filter(Boolean).join(" · "),
    );
    const caption = element("figcaption", "", this.#name, origin, this.#range, this.#value);
    // It changes many times a second, which a screen reader should not announce.
    this.#value.ariaLive = "off";
    this.node = element("figure", "chart", caption, this.#area);
    this.node.style.setProperty("--hue", hueOf(series.name));

    // A canvas cannot use the theme's variables, so it borrows the colours of elements.
    const muted = (): string => getComputedStyle(this.#range).color;
    const grid = { width: 1, stroke: (): string => getComputedStyle(this.node).borderTopColor };
    const axis = { font: FONT, stroke: muted, grid, ticks: { show: false }, gap: 4 };
    const widthOf = (_: UPlot, labels: string[] | null): number =>
      Math.max(44, 10 + DIGIT_PIXELS * Math.max(0, ...(labels ?? []).map(({ length }) => length)));
    const options: UPlot.Options = {
      width: 300,
      height: HEIGHT,
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        drag: { x: true, y: false, setScale: false, dist: REACH_PIXELS, click: () => {} },
        sync: { key: "time", filters: { pub: (type) => !/down|up|click/.test(type) } },
        dataIdx: (plot, index, nearest) =>
          index === 0 ? nearest : this.#indexAt(plot.cursor.left!, plot.cursor.top!) ?? nearest,
      },
      scales: { x: { range: () => this.#span } },
      axes: [
        { ...axis, size: 20, space: 80, values: (_, at, _a, _s, step) => formatTimes(at, step) },
        { ...axis, size: widthOf, space: 24, values: (_, values) => values.map(formatValue) },
      ],
      series: [{}, {
        width: 1.5,
        stroke: () => getComputedStyle(this.#value).color,
        points: { show: false },
      }],
      hooks: {
        setCursor: [() => this.#showValue()],
        setSelect: [(plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (width > 0) onZoom([plot.posToVal(left, "x"), plot.posToVal(left + width, "x")]);
        }],
      },
    };
    this.#plot = new uPlot(options, [[], []], this.#area);
    const { over } = this.#plot;
    over.title = "Click to show the line in the log. Drag, or turn the wheel with Ctrl, to zoom";
    let pressedAt = 0;
    over.onpointerdown = ({ clientX }) => pressedAt = clientX;
    over.onclick = ({ clientX, clientY }) => {
      if (Math.abs(clientX - pressedAt) >= REACH_PIXELS) return;
      const { left, top } = over.getBoundingClientRect();
      const point = this.#points[this.#indexAt(clientX - left, clientY - top) ?? -1];
      if (point) goTo([{ port: series.port.id, line: point.position }]);
    };
    over.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      const at = this.#plot.posToVal(event.clientX - over.getBoundingClientRect().left, "x");
      const factor = event.deltaY < 0 ? 0.7 : 1 / 0.7;
      onZoom(this.#span.map((edge) => at + (edge - at) * factor) as TimeRange);
    }, { passive: false });
  }

  draw(name: string, { points, unit }: Series, [from, to]: TimeRange): void {
    const width = this.#area.clientWidth;
    const summary = [name, from, to, width, getComputedStyle(this.#range).color].join();
    if (points === this.#drawn?.points && summary === this.#drawn.summary) return;
    this.#drawn = { points, summary };
    const start = firstIndex(points.length, (at) => points[at].time >= from);
    const end = firstIndex(points.length, (at) => points[at].time > to);
    // A point beyond each edge lets the line run out of the picture.
    this.#points = points.slice(Math.max(0, start - 1), end + 1);
    this.#span = [from, to];
    this.#unit = unit;
    // The wall clock may be set back, and a chart needs times in order.
    let latest = -Infinity;
    const times = this.#points.map(({ time }) => latest = Math.max(latest, time));
    if (width !== this.#plot.width) this.#plot.setSize({ width, height: HEIGHT });
    this.#plot.setData([times, this.#points.map(({ value }) => value)]);
    const shown = points.slice(start, end).map(({ value }) => value);
    const extremes = shown.length > 0 ? [Math.min(...shown), Math.max(...shown)] : [];
    setText(this.#range, extremes.map(formatValue).join(" to "));
    setText(this.#name, name);
    this.#showValue();
  }

  destroy(): void {
    this.#plot.destroy();
  }

  /** The point that the pointer means: a spike close by, or else the nearest. */
  #indexAt(left: number, top: number): number | undefined {
    const plot = this.#plot;
    const [times, values] = plot.data as number[][];
    if (left < 0 || times.length === 0) return undefined;
    const indexAt = (x: number): number => {
      const time = plot.posToVal(x, "x");
      return firstIndex(times.length, (at) => times[at] >= time);
    };
    const [start, end] = [indexAt(left - REACH_PIXELS), indexAt(left + REACH_PIXELS)];
    if (start === end) return plot.posToIdx(left);
    const yOf = (at: number): number => plot.valToPos(values[at], "y");
    const around = values.slice(Math.max(0, start - 2), end + 2).sort((a, b) => a - b);
    const usual = plot.valToPos(around[around.length >> 1], "y");
    const near = Array.from({ length: end - start }, (_, at) => ({
      index: start + at,
      height: Math.abs(yOf(start + at) - usual),
      distance: Math.hypot(plot.valToPos(times[start + at], "x") - left, yOf(start + at) - top),
    }));
    const highest = Math.max(...near.map(({ height }) => height));
    return near.filter(({ height }) => highest < SPIKE_PIXELS || height > highest / 2)
      .reduce((a, b) => b.distance < a.distance ? b : a).index;
  }

  #showValue(): void {
    const point = this.#points.at(this.#plot?.cursor.idxs?.[1] ?? -1);
    setText(this.#value, point ? `${formatValue(point.value)} ${this.#unit}`.trim() : "");
  }
}
