import assert from "node:assert/strict";
import { join } from "node:path";
import { meets, needsOf } from "../../lib/common/required_text.ts";
import { addTrigrams, mayHold, TRIGRAM_BYTES } from "../../lib/common/trigrams.ts";
import { fileNameFor } from "../../lib/log/store/tee_file.ts";
import { store } from "../end_to_end/questions/night.ts";
import { eventually } from "../support/eventually.ts";
import { testWith } from "../support/programs.ts";
import { openPty } from "../support/pty.ts";
import { scratchFolder } from "../support/scratch.ts";
import { serve } from "../support/scripted_board.ts";
import { seeded } from "../support/seeded.ts";
import { startServer, type TestServer } from "../support/server.ts";

Deno.test("no regex is ruled out for a text that it matches", () => {
  const random = seeded(15);
  const pick = (items: string[]) => items[random(items.length)];
  const ATOMS = String
    .raw`abc a b c ab bca A . \. \\ \x61 \u0062 \d \b [ab] [^a] [\]|(] \1 é ^ $ { \| \c`
    .split(" ");
  const regex = (depth: number): string =>
    Array.from(
      { length: 1 + random(4) },
      () =>
        (depth > 0 && random(4) === 0
          ? `(${pick(["", "?:", "?=", "?!", "?<!", "?i:"])}${regex(depth - 1)})`
          : pick(ATOMS)) + pick(["", "", "", "", "", "?", "*", "+", "{2}", "{0,2}", "+?", "|"]),
    ).join("");
  let [matched, ruledOut] = [0, 0];
  for (let round = 0; round < 4000; round++) {
    let pattern;
    try {
      pattern = new RegExp(regex(2), pick(["", "i"]));
    } catch {
      continue;
    }
    const text = Array.from({ length: 8 }, () => pick(["abc", "ABC", ..."abc.\\1éÉ{|"])).join("");
    const table = new Uint8Array(TRIGRAM_BYTES);
    addTrigrams(table, text);
    const needs = needsOf(pattern);
    const isLeft = mayHold(table, needs) &&
      (pattern.ignoreCase || meets(needs, (literal) => text.includes(literal)));
    if (pattern.test(text)) assert.ok(isLeft && ++matched, `${pattern} in ${text}`);
    else ruledOut += Number(!isLeft);
  }
  assert.ok(matched > 500 && ruledOut > 100, `${matched} matched, ${ruledOut} ruled out`);
});

/** Four days of about 400 KB each, with a reboot on the third. */
function soak() {
  const random = seeded(18);
  const start = Date.parse("2026-03-09T00:00");
  return Array.from({ length: 28_000 }, (_, n) => ({
    time: start + n * 12_340,
    text: n === 16_000
      ? "rst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)"
      : n === 9000
      ? "E (9000) i2c: bus stuck at 20°C, SDA low"
      : [
        `E (${n}) wifi: lost, reason ${random(9)}`,
        `W (${n}) adc: ${random(99)}°C is out of range`,
        "",
        `I (${n}) link: errors=${random(2)}`,
      ][random(200)] ?? (n % 2
        ? `I (${n}) mem: free ${900_000 - n * 3 + random(9)}`
        : `I (${n}) app: rssi -${random(90)}`),
  }));
}

const QUESTIONS: [string, object][] = [
  ["summarize_logs", {}],
  ["summarize_logs", { from: "2026-03-09 12:00", to: "2026-03-12 12:00" }],
  ...[
    { pattern: "(SDA|SCL) low" },
    { pattern: "BUS stuck", ignore_case: true },
    { pattern: "never said" },
    { level: "error", max_results: 3 },
    { level: "warning" },
    { level: "warning", pattern: "9°C", from: "2026-03-10 06:00" },
    { level: "error", since: 9001 },
  ].map((args): [string, object] => ["query_serial_logs", args]),
];

async function answers(server: TestServer) {
  const all = [];
  for (const [tool, args] of QUESTIONS) {
    const { text } = await server.ok(tool, { history: true, ...args });
    all.push(text.replace(/^.*? {2}(not connected {2})?/, ""));
  }
  return all;
}

testWith(
  [],
  "summaries give the answers that reading gives, and are made again if wrong",
  async () => {
    using folder = scratchFolder();
    const logs = join(folder.path, "board");
    const files = store(logs, soak());
    const first = Deno.readTextFileSync(files[0]);
    Deno.writeTextFileSync(files[0], first.replace(/\| I .*/, "* [GAP] The read failed."));
    const summaries = files.map((file) => file.replace(/log$/, "summary"));
    const env = { SERIAL_LOG_DIR: folder.path };
    const ask = async (before = (_server: TestServer) => Promise.resolve()) => {
      await using server = await startServer({ inProcess: true, env });
      await before(server);
      return await answers(server);
    };
    const untilSummed = async (server: TestServer) => {
      await server.ok("query_serial_logs", { history: true, pattern: "x" });
      await eventually(() => summaries.every((path) => Deno.statSync(path).size > 100));
    };
    // A folder in a summary's place keeps it from being saved, and a new server has none in memory.
    for (const path of summaries) Deno.mkdirSync(path);
    const read = await ask();
    assert.match(read[0], /falls \| I \(…\) mem: free/);
    for (const path of summaries) Deno.removeSync(path);
    await ask(untilSummed);
    assert.deepEqual(await ask(), read);

    Deno.writeTextFileSync(summaries[0], "damaged");
    Deno.writeTextFileSync(
      files[1],
      Deno.readTextFileSync(files[1]).replace("bus stuck", "never said"),
    );
    assert.match((await ask(untilSummed))[4], /matches: 1 /);
  },
);

testWith([], "summaries count toward the folder's limit, and go with their files", async () => {
  using folder = scratchFolder();
  const env = { SERIAL_LOG_DIR: folder.path, SERIAL_LOG_MAX_MB: "3" };
  await using server = await serve(openPty(), env);
  const logs = join(folder.path, fileNameFor(server.board.path));
  const names = () => [...Deno.readDirSync(logs)].map(({ name }) => name);
  const text = soak().map(({ text }) => `${text}\r\n`).join("");
  await server.board.write(text);
  const first = await eventually(() => names().sort().find((name) => name.endsWith(".summary")));
  await server.board.write(`${text}${text}${text}the end\r\n`);
  await eventually(() => !names().includes(first));
  const orphans = names().filter((name) =>
    name.endsWith(".summary") && !names().includes(name.replace("summary", "log"))
  );
  assert.deepEqual(orphans, []);
});
