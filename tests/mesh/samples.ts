import { deepStrictEqual } from "node:assert/strict";

export const SAMPLE_NAMES = ["tagged-json", "meshtastic", "painlessmesh", "espnow", "openthread"];

export interface TimedLine {
  time: number;
  port: string;
  text: string;
}

/** Reads lines of the form `<ms> <port> <text>`. */
export function timedLines(log: string): TimedLine[] {
  return [...log.matchAll(/^ *(\d+) (\S+) (.*?)\r?$/gm)]
    .map(([, time, port, text]) => ({ time: Number(time), port, text }));
}

function sampleFile(name: string) {
  return Deno.readTextFileSync(new URL(`samples/${name}`, import.meta.url));
}

/** An invented log, with the n-th port late by `delays[n]` milliseconds. */
export function sampleLog(name: string, delays: number[] = []) {
  const lines = timedLines(sampleFile(`${name}.log`));
  const ports = portsOf(lines);
  return lines
    .map((line) => ({ ...line, time: line.time + (delays[ports.indexOf(line.port)] ?? 0) }))
    .sort((one, other) => one.time - other.time);
}

export function portsOf(lines: TimedLine[]) {
  return [...new Set(lines.map(({ port }) => port))];
}

/** The rows under a title of a `get_topology` reply, without their bars. */
export function rowsOf(reply: string, title: string) {
  const section = new RegExp(`^${title}.*:\\n((?:\\| .*\\n?)*)`, "m").exec(reply)?.[1] ?? "";
  return [...section.matchAll(/^\| (.*)/gm)].map(([, row]) => row);
}

/** The chains of a reply without their evidence, as the `.expected` files write them. */
export function flowsOf(reply: string) {
  return rowsOf(reply, "chains").map((row) =>
    row.split(" | ").slice(0, -1).filter((column) => column !== "sender inferred").join(" | ")
      .replace(/^down\/\{.*?\} /, "down/<body> ").replace("| error ", "| ")
  );
}

export function assertExpectedFlows(name: string, reply: string) {
  const expected = sampleFile(`${name}.expected`).trim().split(/\r?\n/);
  const links = expected.at(-1)!.startsWith("links ") ? expected.pop()!.split(" ").slice(1) : [];
  // Ports that are out of step may swap two chains, or two receivers of one.
  const unordered = (flows: string[]) =>
    flows.map((flow) => flow.replace(/\w+(\+\w+)+/, (all) => all.split("+").sort().join("+")))
      .sort();
  deepStrictEqual(unordered(flowsOf(reply)), unordered(expected));
  const hops = expected.flatMap((flow) => flow.match(/\w+>\w+/g) ?? []);
  const crossed = rowsOf(reply, "links").filter((row) => !row.includes("| 0 received"));
  deepStrictEqual(
    new Set(crossed.map((row) => row.split(" | ")[0])),
    new Set([...links, ...hops]),
  );
}
