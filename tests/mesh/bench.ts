import { join } from "node:path";
import { describeTopology } from "../../lib/render/topology.ts";
import { MeshWatch } from "../../lib/mesh/mesh_watch.ts";
import { scratchFolder } from "../support/scratch.ts";
import { portsOf, type TimedLine, timedLines } from "./samples.ts";

/** Ports named by their ids, under a clock that the lines move. */
export async function meshBench(setting?: string) {
  let now = 0;
  const watch = await MeshWatch.create(setting, () => now);
  const names = new Map<string, string>();
  const printed = new Map<string, number>();
  const bench = {
    names,
    watch,
    setCapturing(port: string, capturing: boolean, time = now) {
      now = time;
      names.set(port, port);
      watch.setCapturing(port, capturing);
    },
    /** `text` may hold several lines, which then make one batch. */
    print({ time, port, text }: TimedLine, marker = false) {
      now = time;
      const first = (printed.get(port) ?? 0) + 1;
      const count = text.split("\n").length;
      printed.set(port, first + count - 1);
      watch.feed(port, { first, count, time, text: `${text}\n`, marker });
    },
    /** Opens the ports that are new, and prints the lines. */
    play(log: string | TimedLine[]) {
      const lines = typeof log === "string" ? timedLines(log) : log;
      for (const port of portsOf(lines)) if (!names.has(port)) bench.setCapturing(port, true);
      for (const line of lines) bench.print(line);
      return bench;
    },
    /** By default, after every window has passed. */
    snapshot(laterMs = 100_000, chains = 2000) {
      now += laterMs;
      return watch.snapshot({ chains, names });
    },
    async reply(laterMs?: number, maxBytes = 8000) {
      return describeTopology(await bench.snapshot(laterMs, 200), maxBytes);
    },
  };
  return bench;
}

/** A bench that runs on a rules file, for `using`. */
export async function benchWithRules(rules: string) {
  const folder = scratchFolder();
  const path = join(folder.path, "rules.yaml");
  Deno.writeTextFileSync(path, rules);
  return { ...await meshBench(path), path, [Symbol.dispose]: folder[Symbol.dispose] };
}

/** Rules for an invented firmware. docs/topology.md works through them. */
export const EXAMPLE_RULES = String.raw`profile: lora-sensors
window_ms: 2000
broadcast: [255]
rules:
  - match: 'boot: node (?<self>\d+)'
    emit: node
  - match: 'send #(?<seq>\d+) to (?<dst>\d+)'
    emit: tx
    set: { src: $self }
    key: "{src}/{seq}"
  - match: 'forward #(?<seq>\d+) of (?<src>\d+)'
    emit: relay
    key: "{src}/{seq}"
  - match: 'got #(?<seq>\d+) of (?<src>\d+) for (?<dst>\d+) via (?<from>\d+)'
    also: ['rssi=(?<rssi>-?\d+)']
    emit: rx
    key: "{src}/{seq}"
`;

export const EXAMPLE_LOG = `
  0 SENSOR boot: node 1
  0 RELAY boot: node 2
  0 BASE boot: node 3
  10 SENSOR send #7 to 3
  20 RELAY got #7 of 1 for 3 via 1 rssi=-60
  30 RELAY forward #7 of 1
  40 BASE got #7 of 1 for 3 via 2 rssi=-88
  50 SENSOR send #8 to 3
  60 RELAY got #8 of 1 for 3 via 1 rssi=-62
  70 RELAY forward #8 of 1`;

export const EXAMPLE_FLOWS = [
  "1/7 | SENSOR => BASE | delivered | hops SENSOR>RELAY(-60) RELAY>BASE(-88) | relays RELAY",
  "1/8 | SENSOR => BASE | lost | hops SENSOR>RELAY(-62) | relays RELAY",
];
