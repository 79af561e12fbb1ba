/** `deno task bench [--only NAME,…] [--peer "COMMAND LINE"]…`, as docs/benchmark.md describes. */
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { messageOf } from "../../lib/common/errors.ts";
import { parseCommandLine } from "../../lib/config/values.ts";
import { findProgram } from "../support/programs.ts";
import { identify, type Measure } from "./contenders.ts";
import { repeat } from "./figures.ts";
import { coreDump, decode, digest, elfMemory } from "./measures/analysis.ts";
import { capture, captureMesh, captureWaiting } from "./measures/capture.ts";
import { command, roundTrip } from "./measures/commands.ts";
import { firstCall, idle, startUp } from "./measures/footprint.ts";
import { growth, viewerGrowth } from "./measures/growth.ts";
import { heavyCalls } from "./measures/heavy_calls.ts";
import { manyPorts } from "./measures/many_ports.ts";
import { replug } from "./measures/replug.ts";
import { file, largeSearch, span } from "./measures/saved_logs.ts";
import { search } from "./measures/search.ts";
import { tasks } from "./measures/tasks.ts";
import { ymodem } from "./measures/ymodem.ts";
import { Report } from "./report.ts";
import { UARTLENS } from "./rig/session.ts";

const MEASURES: Record<string, Measure> = {
  tasks,
  command,
  "round-trip": roundTrip,
  "capture-waiting": captureWaiting,
  capture,
  "start-up": startUp,
  "first-call": firstCall,
  idle,
  search,
  mesh: captureMesh,
  decode,
  "elf-memory": elfMemory,
  "core-dump": coreDump,
  digest,
  file,
  span,
  "large-search": largeSearch,
  replug,
  "many-ports": manyPorts,
  "heavy-calls": heavyCalls,
  ymodem,
  viewer: {
    needs: ["chromium"],
    async run(report) {
      const { measureViewer } = await import("./viewer.ts");
      for (const { name, value, unit } of await measureViewer()) report.alone(name, unit, [value]);
    },
  },
  growth,
  "viewer-growth": viewerGrowth,
};

function readArguments() {
  const { values: { only, peer = [] } } = parseArgs({
    args: Deno.args,
    options: { only: { type: "string" }, peer: { type: "string", multiple: true } },
  });
  const names = only?.split(",").map((name) => name.trim()) ?? Object.keys(MEASURES);
  const unknown = names.find((name) => !Object.hasOwn(MEASURES, name));
  if (unknown !== undefined) {
    throw new Error(`No measure is called "${unknown}". Use ${Object.keys(MEASURES).join(", ")}.`);
  }
  return { names, commands: [UARTLENS, ...peer.map(parseCommandLine)] };
}

/** Resolves with whether every measure that could run did so. A missed target is no failure. */
async function runBenchmark() {
  if (Deno.build.os !== "linux") throw new Error("The benchmark needs Linux.");
  const { names, commands } = readArguments();
  const contenders = await repeat(commands.length, (index) => identify(commands[index]));
  const report = new Report(contenders.map(({ name }) => name));
  const notMeasured = (name: string, why: string) =>
    report.add("Not measured", ["Measure", "Why"], [name, why.split(/[\n|]/)[0].slice(0, 200)]);
  let allRan = true;
  for (const name of names) {
    console.error(`${name} (at ${Math.round(performance.now() / 1000)} s)`);
    const missing = MEASURES[name].needs.filter((program) => !findProgram(program));
    if (missing.length > 0) notMeasured(name, `needs ${missing.join(", ")}`);
    else {
      await MEASURES[name].run(report, contenders).catch((error) => {
        console.error(error);
        notMeasured(name, `failed: ${messageOf(error)}`);
        allRan = false;
      });
    }
  }
  const machine = `Linux on ${Deno.build.arch}, ${availableParallelism()} cores`;
  console.log(`Measured with Deno ${Deno.version.deno}, ${machine}.\n\n${report}`);
  return allRan;
}

Deno.exit(
  await runBenchmark().then((allRan) => allRan ? 0 : 1, (error) => {
    console.error(`bench: ${messageOf(error)}`);
    return 2;
  }),
);
