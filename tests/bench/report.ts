import { formatQuantity, formatSamples, median, type Samples } from "./figures.ts";

const COMPARISON = "Side by side";

export interface Target {
  text: string;
  /** Takes medians: uartlens's, and each peer's. Undefined when there is nothing to compare. */
  isMet(ours: number, peers: number[]): boolean | undefined;
}

export function under(limit: number, unit: string): Target {
  return { text: `under ${formatQuantity(limit, unit)}`, isMet: (ours) => ours < limit };
}

export function atLeast(limit: number, unit: string): Target {
  return { text: `at least ${formatQuantity(limit, unit)}`, isMet: (ours) => ours >= limit };
}

/** Holds only if it holds against every peer. */
export function besidePeers(text: string, holds: (ours: number, peer: number) => boolean): Target {
  return {
    text,
    isMet: (ours, peers) => peers.length > 0 ? peers.every((peer) => holds(ours, peer)) : undefined,
  };
}

export function verdict(isMet: boolean | undefined) {
  return isMet === undefined ? "needs a peer" : isMet ? "met" : "**missed**";
}

/** Collects rows, and writes them as Markdown tables. */
export class Report {
  readonly #tables = new Map<string, string[][]>();

  /** uartlens comes first among the `servers`. */
  constructor(readonly servers: string[]) {}

  add(title: string, heading: string[], row: string[]) {
    const rows = this.#tables.get(title) ?? [heading];
    this.#tables.set(title, [...rows, row]);
    console.error(`  ${row.filter(Boolean).join("  |  ")}`);
  }

  /** Samples for each server, or undefined where it has no driver. */
  compare(name: string, unit: string, all: (Samples | undefined)[], ...targets: Target[]) {
    const heading = ["Measure", ...this.servers, "Target", "Result"];
    this.add(COMPARISON, heading, [name, ...cells(unit, all, targets)]);
  }

  alone(name: string, unit: string, samples: Samples, ...targets: Target[]) {
    const heading = ["Measure", this.servers[0], "Target", "Result"];
    this.add("uartlens alone", heading, [name, ...cells(unit, [samples], targets)]);
  }

  toString() {
    return [...this.#tables].flatMap(([title, rows]) => [`### ${title}`, markdown(rows)]).join(
      "\n\n",
    );
  }
}

function cells(unit: string, all: (Samples | undefined)[], targets: Target[]) {
  const [ours, ...peers] = all.filter((samples) => samples !== undefined).map(median);
  return [
    ...all.map((samples) => samples ? formatSamples(samples, unit) : "no driver"),
    targets.map(({ text }) => text).join("; "),
    targets.map(({ isMet }) => verdict(isMet(ours, peers))).join("; "),
  ];
}

/** Padded as `deno fmt` would pad it. */
function markdown([heading, ...rows]: string[][]) {
  const widths = heading.map((_, at) => Math.max(...[heading, ...rows].map((r) => r[at].length)));
  return [heading, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`).join("\n");
}
