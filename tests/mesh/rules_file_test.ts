import * as fc from "fast-check";
import { deepStrictEqual, doesNotMatch, match, rejects, throws } from "node:assert/strict";
import { BUILT_IN_PROFILES } from "../../lib/mesh/rules/built_in.ts";
import { parseRules } from "../../lib/mesh/rules/rules_file.ts";
import { benchWithRules, EXAMPLE_FLOWS, EXAMPLE_LOG, EXAMPLE_RULES, meshBench } from "./bench.ts";
import { flowsOf } from "./samples.ts";

Deno.test("a mistake in a rules file is reported with its line", () => {
  const mistakes: [string, string, RegExp][] = [
    ["window_ms: 2000", "window_ms: soon", /line 2: window_ms/],
    ["emit: node", "emit: boot", /line 6: emit: .*"relay"/],
    ["(?<self>", "(?<me>", /line 6: a node rule needs/],
    ["(?<dst>\\d+)'", "(?<dst>\\d+'", /line 7: Bad regex/],
    ["src: $self", "src: $slef", /line 9: set: nothing gives "slef"/],
    ["src: $self", "src: $.from", /line 9: set: a JSON value needs json: true/],
    ["{src}/{seq}", "{src}/{sequence}", /line 10: key: nothing gives "sequence"/],
    ["emit: relay", "emit: relay\n    split: { seq: x }", /line 13: split: only path/],
    ["also:", "aslo:", /line 15: aslo: unknown key. Choose from: match/],
    ["    emit: rx", "\temit: rx", /line 16: /],
  ];
  for (const [right, wrong, message] of mistakes) {
    throws(() => parseRules(EXAMPLE_RULES.replace(right, () => wrong), "rules.yaml"), message);
  }
});

Deno.test("keys and their fixed words read the same in any letter case", () => {
  const shouted = EXAMPLE_RULES
    .replace(/\b(?:rules|match|emit|window_ms|set|key):|emit: \w+/g, (word) => word.toUpperCase())
    .replace("EMIT: tx", "EMIT: Tx");
  deepStrictEqual(parseRules(shouted, "file"), parseRules(EXAMPLE_RULES, "file"));
});

Deno.test("a damaged rules file loads, or is refused with its name and a line", () => {
  const yaml = fc.constantFrom(...BUILT_IN_PROFILES.map((profile) => profile.yaml));
  const insert = fc.string({ unit: fc.constantFrom(..."\n :-[]{}'\"$&*(\\x1"), maxLength: 3 });
  return fc.assert(
    fc.property(yaml, fc.nat(), fc.nat(12), insert, (text, place, length, inserted) => {
      const at = place % text.length;
      try {
        parseRules(text.slice(0, at) + inserted + text.slice(at + length), "rules.yaml");
      } catch (error) {
        match((error as Error).message, /^rules\.yaml line \d+: /);
      }
    }),
    { seed: 7, numRuns: 300 },
  );
});

Deno.test("a setting that is neither a profile nor a file names the profiles", () =>
  rejects(meshBench("meshtastik"), /meshtastik: no such file. Built-in profiles: .*meshtastic/));

Deno.test("when topology is off, the reply gives the roster and says so", async () => {
  const reply = await (await meshBench("OFF")).play("0 A New Connection, nodeId = 5").reply();
  match(reply, /links: 0.*\nproblem: SERIAL_TOPOLOGY is off.*\nroster:\n\| A \| capturing$/);
});

Deno.test("an edit applies to lines that came before it, and a mistake in it shows", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES.replace("got #", "gto #"));
  match(await bench.play(EXAMPLE_LOG).reply(), /^line 14 rx: 0 /m);
  Deno.writeTextFileSync(bench.path, EXAMPLE_RULES);
  deepStrictEqual(flowsOf(await bench.reply()), EXAMPLE_FLOWS);

  Deno.writeTextFileSync(bench.path, EXAMPLE_RULES.replace("emit: rx", "emit: got"));
  const broken = await bench.reply();
  match(broken, /^problem: .*rules\.yaml line 16: emit/m);
  deepStrictEqual(flowsOf(broken), EXAMPLE_FLOWS);
  Deno.writeTextFileSync(bench.path, EXAMPLE_RULES);
  doesNotMatch(await bench.reply(), /problem/);
});

Deno.test("an edit keeps old ids, and lines that are gone do not look like loss", async () => {
  using bench = await benchWithRules(EXAMPLE_RULES);
  bench.play("0 A boot: node 1\n0 B boot: node 2\n9 A send #1 to 2\n9 B got #1 of 1 for 2 via 1");
  for (let n = 0; n < 20; n++) bench.print({ time: 20 + n, port: "B", text: "x".repeat(60_000) });
  bench.play("5000 A send #2 to 2");
  Deno.writeTextFileSync(bench.path, `${EXAMPLE_RULES}# edited`);
  deepStrictEqual(flowsOf(await bench.reply()), [
    "1/1 | A => B | unconfirmed",
    "1/2 | A => B | lost",
  ]);
});

Deno.test("a regex that backtracks for ever is stopped and named, until it is mended", async () => {
  const rules = (regex: string) => `rules:\n  - { match: '(?<from>${regex})!', emit: link }`;
  using bench = await benchWithRules(rules("(a+)+"));
  bench.play(`0 A ${"a".repeat(60)} b!`);
  match(await bench.reply(), /^problem: .*rules\.yaml line 2: The regex .* backtracks/m);
  Deno.writeTextFileSync(bench.path, rules("b"));
  match(await bench.reply(), /^\| b>A \| 1 received/m);
});

Deno.test("hex numbers need no quotes", async () => {
  using bench = await benchWithRules(String.raw`
    ids: hex
    broadcast: 0xFFFF
    rules:
      - match: 'type (?<type>\w+) (?<src>\w+)>(?<dst>\w+)'
        when: { type: 0x0A }
        emit: rx
        key: '{src}'`);
  bench.play("0 A type 0x0a 0x1B>0xFFFF\n0 A type 0x0b 0x1C>0xFFFF");
  const { chains } = await bench.snapshot();
  deepStrictEqual(chains.map(({ key, broadcast }) => [key, broadcast]), [["1b", true]]);
});
