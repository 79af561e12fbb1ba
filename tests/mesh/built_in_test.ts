import * as fc from "fast-check";
import { deepStrictEqual, equal, match, ok } from "node:assert/strict";
import { BUILT_IN_PROFILES } from "../../lib/mesh/rules/built_in.ts";
import { parseRules } from "../../lib/mesh/rules/rules_file.ts";
import { requiredText } from "../../lib/common/required_text.ts";
import { benchWithRules, meshBench } from "./bench.ts";
import { assertExpectedFlows, flowsOf, rowsOf, SAMPLE_NAMES, sampleLog } from "./samples.ts";

for (const name of SAMPLE_NAMES) {
  Deno.test(`${name} is detected and gives its flows, with ports up to 200 ms out of step`, () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.nat(200), { minLength: 3, maxLength: 3 }), async (delays) => {
        const reply = await (await meshBench()).play(sampleLog(name, delays)).reply();
        match(reply, new RegExp(`profile: ${name} \\(detected\\)`));
        assertExpectedFlows(name, reply);
      }),
      { seed: 7, numRuns: 25, examples: [[[0, 0, 0]], [[200, 0, 0]], [[0, 200, 0]]] },
    ));

  Deno.test(`${name} gives the same flows by name, and as a file saved on Windows`, async () => {
    const named = await meshBench(name.toUpperCase());
    assertExpectedFlows(name, await named.play(sampleLog(name)).reply());
    const { yaml } = BUILT_IN_PROFILES.find((profile) => profile.name === name)!;
    using saved = await benchWithRules(`\ufeff${yaml.replace(/\r?\n/g, "\r\n")}`);
    assertExpectedFlows(name, await saved.play(sampleLog(name)).reply());
  });
}

Deno.test("every built-in rule needs one of its profile's signs, and no sign is spare", () => {
  for (const { name, yaml, signs } of BUILT_IN_PROFILES) {
    const profile = parseRules(yaml, name);
    equal(profile.name, name);
    const needed = profile.rules.map((rule) => requiredText(rule.match));
    for (const text of needed) ok(signs.some((sign) => text.includes(sign)), text);
    for (const sign of signs) ok(needed.some((text) => text.includes(sign)), sign);
  }
});

Deno.test("an ordinary Wi-Fi log is no mesh, and does not shut out a later one", async () => {
  const bench = (await meshBench()).play(`
    0 A I (610) wifi:mode : sta (02:00:00:00:0a:01)
    1 A I (700) mqtt: [Tx] {"temperature":21}
    2 A I (800) http: got data from: example`);
  const quiet = await bench.reply(0);
  match(quiet, /profile: none.*\nhint: .*SERIAL_TOPOLOGY/);
  deepStrictEqual(rowsOf(quiet, "roster"), ["A | capturing"]);
  assertExpectedFlows("openthread", await bench.play(sampleLog("openthread")).reply());
});

Deno.test("new firmware on the bench takes over from the profile before it", async () => {
  const bench = (await meshBench()).play(sampleLog("meshtastic"));
  bench.play(sampleLog("espnow", [200_000, 200_000]));
  assertExpectedFlows("espnow", await bench.reply());
});

Deno.test("a record of several lines may come in one batch, among other lines", async () => {
  const bench = await meshBench();
  const byPort = Map.groupBy(sampleLog("openthread"), ({ port }) => port);
  bench.play([...byPort].map(([port, lines]) => ({
    port,
    time: 0,
    text: lines.map(({ text }) => `noise\n${text}`).join("\n"),
  })));
  const reply = await bench.reply();
  assertExpectedFlows("openthread", reply);
  match(reply, /tx A:4, heard B:4, relay B:12, rx C:4$/m);
});

Deno.test("the server's own markers are not traffic", async () => {
  const bench = await meshBench("painlessmesh");
  bench.print({ time: 0, port: "A", text: "[TX] New Connection, nodeId = 5" }, true);
  deepStrictEqual((await bench.snapshot()).links, []);
});

Deno.test("the last byte of an id names a relay only if that node can have sent it", async () => {
  const packet = "(id=0x01 fr=0x000000a1 to=0x000000c3, HopLim=2";
  const bench = (await meshBench()).play(`
    0 B Use nodenum 0x1b2
    0 C Use nodenum 0xc3
    900 C Lora RX ${packet} rxRSSI=-90 relay=0xb2)`);
  deepStrictEqual(flowsOf(await bench.reply(61_000)), [
    "000000a1/01 | 000000a1 => C | delivered | hops *b2>C(-90)",
  ]);
});

Deno.test("equal messages sent faster than the ports' skew are each delivered once", async () => {
  const got = `routePackage(): Recvd from 1: {"type":9,"dest":2,"from":1,"msg":"on"}`;
  for (const [senderDelay, receiverDelay] of [[0, 200], [200, 0]]) {
    const bench = (await meshBench()).play(`
      0 A routePackage(): Recvd from 2: {"type":5,"dest":1}
      0 B routePackage(): Recvd from 1: {"type":5,"dest":2}`);
    bench.play(
      Array.from({ length: 12 }, (_, index) => [
        { time: 500 + index * 100 + senderDelay, port: "A", text: "sendSingle(): dest=2 msg=on" },
        { time: 510 + index * 100 + receiverDelay, port: "B", text: got },
      ]).flat().sort((one, other) => one.time - other.time),
    );
    const flows = flowsOf(await bench.reply());
    deepStrictEqual(flows, Array(12).fill("1/2/on | A => B | delivered | hops A>B"));
  }
});

Deno.test("OpenThread's link-local receptions give a link and its RSSI", async () => {
  const received = (chksum, from, rss) =>
    `[I] MeshForwarder-: Received IPv6 UDP msg, len:84, chksum:${chksum}, ecn:no, from:${from}, ` +
    `sec:no, prio:net, rss:${rss}.0, radio:15.4`;
  const bench = (await meshBench()).play(`
    0 A [N] Mle-----------: RLOC16 fffe -> 0400
    0 B [N] Mle-----------: RLOC16 fffe -> 0800
    900 A [I] MeshForwarder-: Sent IPv6 UDP msg, len:84, chksum:b592, ecn:no, to:0xffff, sec:no
    900 A [I] MeshForwarder-:     src:[fe80:0:0:0:1011:22:3344:5566]:19788
    904 B ${received("b592", "1211002233445566", -61)}
    904 B [I] MeshForwarder-:     src:[fe80:0:0:0:1011:22:3344:5566]:19788
    950 B ${received("77aa", "a2b3c4d5e6f70819", -88)}
    950 B [I] MeshForwarder-:     src:[fe80:0:0:0:a0b3:c4d5:e6f7:819]:19788`);
  const links = rowsOf(await bench.reply(), "links");
  equal(links.length, 2, links.join("\n"));
  match(links.join("\n"), /^A ?> ?B .*-61/m);
  match(links.join("\n"), /^a2b3c4d5e6f70819 ?> ?B .*-88/m);
});
