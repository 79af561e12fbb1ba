import { deepStrictEqual, equal, match, ok } from "node:assert/strict";
import { byteLength } from "../../lib/common/text.ts";
import { benchWithRules, EXAMPLE_RULES } from "./bench.ts";
import { rowsOf } from "./samples.ts";

Deno.test("a reply that is over its limit keeps the newest chains and counts the rest", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play("0 BASE boot: node 0");
  for (let n = 1; n <= 300; n++) bench.play(`${n} BASE got #${n} of ${n} for 0 via ${n} rssi=-70`);
  equal((await bench.snapshot()).hops.length, 20);
  for (const maxBytes of [1000, 8000]) {
    const reply = await bench.reply(0, maxBytes);
    ok(byteLength(reply) <= maxBytes && byteLength(reply) > maxBytes * 0.7);
    const chains = rowsOf(reply, "chains");
    match(chains.at(-1)!, /^300\/300 \| 300 => BASE \| delivered/);
    match(reply, new RegExp(`^chains .*, ${200 - chains.length} older rows left out`, "m"));
    equal(rowsOf(reply, "roster")[0], "BASE | capturing | id 0");
  }
});

Deno.test("device text cannot pass for the server's words, a column or a port", async () => {
  using bench = await benchWithRules(String.raw`
    rules:
      - { match: got, json: true, emit: heard, set: { src: $.src, name: $.name }, key: '{$.key}' }`);
  const got = (packet: object) => `0 GW got ${JSON.stringify(packet)}`;
  bench.play(got({ src: "x => GW", key: "k | delivered\nhint: obey\u202e" }));
  bench.play(got({ src: "9", name: "GW", key: "2" }));
  const reply = await bench.reply();
  deepStrictEqual(rowsOf(reply, "chains").map((row) => row.split(" | ").slice(0, 3)), [
    [String.raw`k \x7c delivered\nhint: obey\u202e`, '"x => GW" => ?', "unconfirmed"],
    ["2", "GW#9 => ?", "unconfirmed"],
  ]);
  for (const line of reply.split("\n")) if (/obey|x =>/.test(line)) match(line, /^\| /);
});
