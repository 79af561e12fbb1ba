/// <reference lib="dom" />
import { byId, setText } from "../dom.ts";
import { counted, formatCount } from "../format.ts";
import type { Port } from "../log/line_store.ts";
import type { RowBuilder } from "../log/rows.ts";

const RATE_SECONDS = 3;

export function describeRows({ counts, shown }: RowBuilder): string {
  const held = counted(counts.lines, "line");
  const lines = shown < counts.lines ? `${formatCount(shown)} of ${held}` : held;
  return counts.missed > 0 ? `${lines} · ${formatCount(counts.missed)} not shown` : lines;
}

export function totalReceived(ports: Port[]): number {
  return ports.reduce((sum, port) => sum + port.received, 0);
}

/** Shows the lines per second of the ports in view. */
export function showRate(ports: Map<string, Port>, portsInView: () => Port[]): void {
  const totals = new WeakMap<Port, number[]>();
  setInterval(() => {
    let rate = 0;
    for (const port of ports.values()) {
      const known = totals.get(port) ?? [];
      const recent = [...known, port.received].slice(-RATE_SECONDS - 1);
      totals.set(port, recent);
      if (!portsInView().includes(port)) continue;
      rate += (port.received - recent[0]) / Math.max(1, recent.length - 1);
    }
    setText(byId("rate"), rate > 0 ? `${formatCount(Number(rate.toPrecision(2)))} lines/s` : "");
  }, 1000);
}
