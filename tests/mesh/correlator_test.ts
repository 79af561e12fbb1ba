import * as fc from "fast-check";
import { deepStrictEqual, equal, ok } from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { describeTopology } from "../../lib/render/topology.ts";
import { byteLength } from "../../lib/common/text.ts";
import { meshBench } from "./bench.ts";
import { flowsOf, SAMPLE_NAMES, sampleLog } from "./samples.ts";

Deno.test("a million events keep memory flat", async () => {
  const script = fileURLToPath(new URL("million_events.ts", import.meta.url));
  const { stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "--v8-flags=--expose-gc", script],
    stderr: "inherit",
  }).output();
  const { heaps, events } = JSON.parse(new TextDecoder().decode(stdout));
  equal(events, 1_000_000);
  ok(heaps.at(-1) - heaps[0] < 2_000_000, `The heap grew: ${heaps}`);
});

Deno.test("lines that follow a match count for 250 ms, and until the next match", async () => {
  const got = (unique: number) => `[Proc-WiFiRx] {"UnID":7,"Unique":${unique}}`;
  const bench = (await meshBench()).play(`
    0 GW ${got(1)}
    251 GW -- takentime : 1
    300 GW ${got(2)}
    301 GW ${got(3)}
    302 OTHER -- takentime : 2
    550 GW -- takentime : 3`);
  deepStrictEqual(flowsOf(await bench.reply()), [
    "up/7/u1 | 7 => GW | delivered",
    "up/7/u2 | 7 => GW | delivered",
    "up/7/u3 | 7 => GW | delivered | rtt 3",
  ]);
});

for (const name of SAMPLE_NAMES) {
  Deno.test(`mangled ${name} logs give a sound snapshot and a reply within its limit`, () => {
    const line = fc.constantFrom(...sampleLog(name).map(({ text }) => text));
    const mangled = fc.tuple(line, fc.nat(200), fc.oneof(line, fc.string()), fc.nat(200))
      .map(([head, cut, tail, from]) => head.slice(0, cut) + tail.slice(from));
    const lines = fc.array(
      fc.record({
        time: fc.nat(9000),
        port: fc.constantFrom("A", "B", "C"),
        text: fc.oneof(line, mangled),
      }),
      { maxLength: 80, size: "max" },
    );
    return fc.assert(
      fc.asyncProperty(lines, fc.integer({ min: 300, max: 3000 }), async (log, maxBytes) => {
        const snapshot = await (await meshBench(name)).play(log).snapshot(0, 3);
        const json = JSON.stringify(snapshot);
        ok(!/:null/.test(JSON.stringify({ ...snapshot, chains: [] })));
        const ids = snapshot.nodes.map(({ id }) => JSON.stringify(id));
        for (const id of json.match(/"(?:port|id):(?:[^"\\]|\\.)*"/g) ?? []) ok(ids.includes(id));
        ok(byteLength(describeTopology(snapshot, maxBytes)) <= maxBytes);
      }),
      { seed: 7, numRuns: 30 },
    );
  });
}
