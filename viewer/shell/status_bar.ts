/// <reference lib="dom" />
import { byId, setText } from "../dom.ts";
import { counted, formatCount } from "../format.ts";
import type { Counts } from "../lines/line_reader.ts";
import { availableAfter, type Port, progressOf } from "../lines/line_store.ts";

const RATE_SECONDS = 3;
const MAX_PROBLEMS = 3;

/** `all` and `shown` are undefined while they are being counted. */
export function describeLines(ports: Port[], all?: Counts, shown?: number): string {
  const known = (port: Port): number => Math.max(0, progressOf(port).last - availableAfter(port));
  const total = all?.lines ?? Math.ceil(ports.reduce((sum, port) => sum + known(port), 0));
  const lines = counted(total, "line");
  if (shown === undefined) return `Searching ${lines}`;
  const text = shown < total ? `${formatCount(shown)} of ${lines}` : lines;
  return all?.missed ? `${text} · ${formatCount(all.missed)} not shown` : text;
}

/** Says why ports in view are not open. Nothing is being captured if none of them is. */
export function showProblems(ports: Port[], isLive: boolean): void {
  const shut = isLive ? ports.filter(({ state, problem }) => state !== "open" && problem) : [];
  const lines = shut.slice(0, MAX_PROBLEMS).map(({ name, problem }) => `${name}: ${problem}`);
  const more = shut.length - lines.length;
  if (more > 0) lines.push(`${counted(more, "more port")} not open. Choose one to see why.`);
  setText(byId("port-problems"), lines.join("\n"));
  if (!isLive) return;
  const isCapturing = ports.some(({ state }) => state === "open");
  const isFile = ports[0]?.state === "file";
  document.body.toggleAttribute("data-file", isFile);
  byId("connection").classList.toggle("idle", !isCapturing);
  setText(byId("connection"), isCapturing ? "Live" : isFile ? "File" : "Not capturing");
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
    setText(byId("rate"), rate > 0 ? `${counted(Number(rate.toPrecision(2)), "line")}/s` : "");
  }, 1000);
}
