import { deepStrictEqual, equal, match } from "node:assert/strict";
import { benchWithRules, EXAMPLE_FLOWS, EXAMPLE_LOG, EXAMPLE_RULES, meshBench } from "./bench.ts";
import { flowsOf, rowsOf } from "./samples.ts";

const BOOT = "0 A boot: node 1\n0 B boot: node 2\n";

Deno.test("a new firmware's format needs only a rules file", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  const reply = await bench.play(EXAMPLE_LOG).reply();
  deepStrictEqual(flowsOf(reply), EXAMPLE_FLOWS);
  deepStrictEqual(rowsOf(reply, "links"), [
    "RELAY>BASE | 1 received | loss 1 (50%) | rssi -88",
    "SENSOR>RELAY | 2 received | rssi -61 (-62..-60, last -62)",
  ]);
  deepStrictEqual(rowsOf(reply, "end to end"), [
    "SENSOR => BASE | 1 delivered | loss 1 (50%) | rssi on arrival -88",
  ]);
  match(reply, /^line 14 rx: 3 /m);

  const manual = Deno.readTextFileSync(new URL("../../docs/topology.md", import.meta.url));
  for (const shown of [EXAMPLE_RULES, reply.split("\nrule matches")[0]]) {
    equal(manual.replaceAll("\r", "").includes(shown), true, `The manual lacks:\n${shown}`);
  }
});

Deno.test("a message is pending until its window has passed", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play(`${BOOT}10 A send #1 to 2`);
  deepStrictEqual(flowsOf(await bench.reply(2000)), ["1/1 | A => B | pending"]);
  deepStrictEqual(flowsOf(await bench.reply(1)), ["1/1 | A => B | lost"]);
});

Deno.test("an id that is learned late completes the lines before it", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play("10 A send #1 to 2\n20 B got #1 of 1 for 2 via 1");
  const before = await bench.reply(0);
  deepStrictEqual(flowsOf(before), ["1/1 | 1 => 2 | pending | hops 1>B | heard B"]);
  match(before, /sender inferred[^]*tx: 1 \(1 without a key\)/);
  bench.play("9000 A boot: node 1\n9000 B boot: node 2");
  deepStrictEqual(flowsOf(await bench.reply()), ["1/1 | A => B | delivered | hops A>B"]);
});

Deno.test("a reopened port forgets its id, and its old chains keep it", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play(`${BOOT}10 A send #1 to 2\n20 B got #1 of 1 for 2 via 1`);
  bench.setCapturing("B", false, 3000);
  bench.play("4000 A send #2 to 2");
  bench.setCapturing("B", true, 5000);
  bench.play("6000 A send #3 to 2");
  deepStrictEqual(flowsOf(await bench.reply()), [
    "1/1 | A => B | delivered | hops A>B",
    "1/2 | A => B | unconfirmed",
    "1/3 | A => 2 | unconfirmed",
  ]);
});

Deno.test("a broadcast is lost only when those who usually get it were captured", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play(`${BOOT}10 A send #1 to 255`);
  deepStrictEqual(flowsOf(await bench.reply(3000)), ["1/1 | A => * | unconfirmed"]);
  bench.play("4000 A send #2 to 255\n4010 B got #2 of 1 for 255 via 1");
  equal(flowsOf(await bench.reply())[0], "1/1 | A => * | lost");
});

Deno.test("a next hop that never logs the packet is a loss on that link, not a hop", async () => {
  const sent = (time: number, checksum: string, to: string) =>
    `${time} A Sent IPv6 UDP msg, len:60, chksum:${checksum}, ecn:no, to:0x${to}, sec:yes
     ${time} A     src:[fd00::1]:1\n`;
  const bench = (await meshBench()).play(
    `0 B RLOC16 fffe -> 0800\n${sent(1, "0001", "0800")}${sent(2, "0002", "0c00")}`,
  );
  const reply = await bench.reply();
  deepStrictEqual(flowsOf(reply), [
    "fd00::1/0001 | A => ? | lost",
    "fd00::1/0002 | A => ? | unconfirmed | hops A>0c00(unconfirmed)",
  ]);
  equal(rowsOf(reply, "links")[0], "A>B | 0 received | loss 1 (100%)");
});

Deno.test("with tx_after_rx, a node that sends on what it got is a relay", async () => {
  using bench = await benchWithRules(String.raw`
    tx_after_rx: relay
    rules:
      - { match: 'out (?<n>\d+)', emit: tx, key: '{n}' }
      - { match: 'in (?<n>\d+)', emit: rx, key: '{n}' }`);
  bench.play("0 C in 5\n1 B in 5\n2 B out 5\n3 A out 5\n4 A in 5");
  deepStrictEqual(flowsOf(await bench.reply()), ["5 | A => C | delivered | relays B"]);
});

Deno.test("a path may be a JSON list or text with separators, and ids may have 64 bits", async () => {
  using bench = await benchWithRules(String.raw`
    rules:
      - { match: packet, json: true, emit: rx, set: { src: '$.via[0]', path: $.via }, key: '{$.id}' }
      - { match: 'route (?<n>\d) (?<way>\S+)', emit: rx, set: { path: $way }, split: { way: / },
          key: '{n}' }`);
  bench.play(`0 G packet {"id":18446744073709551615,"via":[4,5],"s":"}"} tail\n1 G route 2 6/7`);
  deepStrictEqual(flowsOf(await bench.reply()), [
    "18446744073709551615 | 4 => G | delivered | hops 4>5 5>G",
    "2 | ? => G | delivered | hops 6>7 7>G",
  ]);
});

Deno.test("a burst that overruns the table is not reported as loss", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  const burst = (line: (n: number) => string) =>
    Array.from({ length: 2500 }, (_, n) => line(n)).join("\n");
  bench.play(BOOT).play([
    { time: 10, port: "B", text: burst((n) => `got #${n} of 1 for 2 via 1`) },
    { time: 20, port: "A", text: burst((n) => `send #${n} to 2`) },
  ]);
  const { totals, forgotten } = await bench.snapshot();
  deepStrictEqual([totals.lost, forgotten], [0, 3000]);
});

Deno.test("a port that keeps reopening does not push out the ids of the others", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play(BOOT);
  for (let time = 0; time < 300; time++) {
    bench.setCapturing("C", false, time);
    bench.setCapturing("C", true, time);
    bench.print({ time, port: "C", text: "boot: node 3" });
  }
  bench.play("1000 A send #1 to 2");
  deepStrictEqual(flowsOf(await bench.reply()), ["1/1 | A => B | lost"]);
});

Deno.test("a caller that may not see a port learns nothing from its log", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play(EXAMPLE_LOG).names.delete("BASE");
  deepStrictEqual(flowsOf(await bench.reply()), [
    "1/7 | SENSOR => 3 | unconfirmed | hops SENSOR>RELAY(-60) | relays RELAY",
    "1/8 | SENSOR => 3 | unconfirmed | hops SENSOR>RELAY(-62) | relays RELAY",
  ]);
});
