import { deepStrictEqual, doesNotMatch, equal, match, ok, rejects } from "node:assert/strict";
import { join } from "node:path";
import { BUILT_IN_PROFILES } from "../../../lib/mesh/rules/built_in.ts";
import { delay } from "../../../lib/common/time.ts";
import { EXAMPLE_FLOWS, EXAMPLE_LOG, EXAMPLE_RULES } from "../../mesh/bench.ts";
import {
  assertExpectedFlows,
  flowsOf,
  portsOf,
  rowsOf,
  SAMPLE_NAMES,
  sampleLog,
  type TimedLine,
  timedLines,
} from "../../mesh/samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { startServer } from "../../support/server.ts";

/** Quiet stretches of a log are cut to this. */
const LONGEST_PAUSE_MS = 200;
/** A pause this long in a log lets every window pass. */
const LONG_SILENCE_MS = 50_000;

async function startMesh(ports: string[], rules?: string) {
  await using stack = new AsyncDisposableStack();
  const rulesPath = join(stack.use(scratchFolder()).path, "rules.yaml");
  if (rules) Deno.writeTextFileSync(rulesPath, rules);
  const ptys = new Map(ports.map((port) => [port, stack.use(openPty())]));
  const env = {
    SERIAL_PORT: [...ptys.values()].map(({ path }) => path).join(),
    SERIAL_NAMES: [...ptys].map(([port, { path }]) => `${path}=${port}`).join(),
    SERIAL_TOPOLOGY: rules ? rulesPath : "",
    // Rules must see what log reads hide.
    SERIAL_EXCLUDE: "Rx|RX|Recvd",
  };
  const server = stack.use(await startServer({ env }));
  const topology = async (args = {}) => (await server.ok("get_topology", args)).text;
  const quiet = await topology();
  const kept = stack.move();
  return {
    server,
    rulesPath,
    topology,
    quiet,
    /** In colour, and each record of several lines in one write, as a busy test machine may stall. */
    async play(lines: TimedLine[]) {
      const unsent = new Set(lines);
      let clock = 0;
      for (const { time, port } of unsent) {
        if (time - clock > LONG_SILENCE_MS) {
          await eventually(async () => !/pending/.test(await topology()));
        }
        await delay(Math.min(time - clock, LONGEST_PAUSE_MS));
        clock = time;
        const record = [...unsent].filter((line) => line.port === port && line.time < time + 100);
        for (const line of record) unsent.delete(line);
        await ptys.get(port)!.write(
          record.map(({ text }) => `\x1b[0;32m${text}\x1b[0m\r\n`).join(""),
        );
      }
    },
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

testWith([], "the sample logs give their flows, in colour and 200 ms out of step", async () => {
  const played = await Promise.allSettled(SAMPLE_NAMES.map(async (name) => {
    const lines = sampleLog(name, [0, 200, 100]);
    // This log outlasts its window twice, which would take half a minute.
    const rules = name === "tagged-json"
      ? BUILT_IN_PROFILES[0].yaml.replace("window_ms: 15000", "window_ms: 2500")
      : undefined;
    await using mesh = await startMesh(portsOf(lines), rules);
    await mesh.play(lines);
    await eventually(async () => assertExpectedFlows(name, await mesh.topology()));
  }));
  for (const result of played) if (result.status === "rejected") throw result.reason;
});

testWith([], "a bench with no mesh gives its ports and a hint", async () => {
  await using mesh = await startMesh(["A", "B"]);
  match(mesh.quiet, /^hint: .*SERIAL_TOPOLOGY/m);
  deepStrictEqual(rowsOf(mesh.quiet, "roster"), ["A | capturing", "B | capturing"]);
  match(await mesh.server.error("get_topology", { chains: 201 }), /chains.*200/);
  const { tools } = await mesh.server.client.listTools();
  ok(JSON.stringify(tools.find(({ name }) => name === "get_topology")).length <= 500);

  // Lines that fold into one in a look at the log each count.
  const text = "Receive 0th unicast data from: 02:00:00:00:0a:01";
  await mesh.play(Array.from({ length: 4 }, () => ({ time: 0, port: "B", text })));
  await eventually(async () => match(await mesh.topology(), /0A:01>B \| 4 received/));
  match((await mesh.server.ok("get_recent_logs", { port: "B" })).text, /×4/);
});

testWith(
  [],
  "a new firmware needs only a rules file, which is mended without a restart",
  async () => {
    const lines = timedLines(EXAMPLE_LOG);
    await using mesh = await startMesh(portsOf(lines), EXAMPLE_RULES.replace("got #", "gto #"));
    await mesh.play(lines);
    await eventually(async () => match(await mesh.topology(), /relay: 2 .*\nline 14 rx: 0 /));

    Deno.writeTextFileSync(mesh.rulesPath, EXAMPLE_RULES.replace("emit: rx", "emit: got"));
    match(await mesh.topology(), /^problem: .*rules\.yaml line 16: emit/m);
    Deno.writeTextFileSync(mesh.rulesPath, EXAMPLE_RULES);
    await eventually(async () => deepStrictEqual(flowsOf(await mesh.topology()), EXAMPLE_FLOWS));

    const newest = await mesh.topology({ chains: 1 });
    deepStrictEqual(flowsOf(newest), EXAMPLE_FLOWS.slice(1));
    const since = Number(/relay RELAY:(\d+)/.exec(newest)![1]) - 1;
    const page = await mesh.server.ok("get_recent_logs", { port: "RELAY", since });
    equal(page.lines[0], "forward #8 of 1");

    await mesh.server.ok("close_serial_port", { port: "BASE" });
    await mesh.play(timedLines("0 SENSOR send #9 to 3"));
    await eventually(async () => {
      const reply = await mesh.topology();
      equal(flowsOf(reply)[2], "1/9 | SENSOR => BASE | unconfirmed");
      doesNotMatch(reply, /BASE \| capturing/);
    });
  },
);

Deno.test("a mistake in the rules file stops start-up and gives its line", async () => {
  using folder = scratchFolder();
  const path = join(folder.path, "rules.yaml");
  Deno.writeTextFileSync(path, EXAMPLE_RULES.replace("emit: node", "emit: boot"));
  await rejects(startServer({ env: { SERIAL_TOPOLOGY: path } }), /SERIAL_TOPOLOGY.* line 6: emit/);
});
