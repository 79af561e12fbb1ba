import assert from "node:assert/strict";
import { join } from "node:path";
import { fileNameFor } from "../../../lib/log/store/tee_file.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serve } from "../../support/scripted_board.ts";
import { startServer } from "../../support/server.ts";
import { at, night, store, UNTIMED } from "./night.ts";

const NIGHT = night();
const SPAN = { from: "2026-03-10 03:10", to: "03:14" };
const IN_SPAN = NIGHT.filter(({ time }) =>
  time >= at("2026-03-10T03:10") && time < at("2026-03-10T03:15")
);

function lastNight() {
  const folder = scratchFolder();
  const link = join(folder.path, "board");
  const env = { SERIAL_LOG_DIR: join(folder.path, "logs"), SERIAL_FILE_ROOTS: folder.path };
  store(join(env.SERIAL_LOG_DIR, fileNameFor(link)), NIGHT);
  return { ...folder, link, env };
}

for (const state of ["plugged in", "awaited", "unknown"]) {
  testWith([], `what happened at 03:12 takes one call, for a board that is ${state}`, async () => {
    using desk = lastNight();
    await using _board = state === "plugged in" ? openPty({ link: desk.link }) : undefined;
    const env = state === "unknown" ? desk.env : { ...desk.env, SERIAL_PORT: desk.link };
    await using server = await startServer({ inProcess: true, env });
    const digest = await server.ok("summarize_logs", SPAN);
    assert.match(digest.head, new RegExp(`lines: ${IN_SPAN.length} .*boots: 1 {2}crashes: 1`));
    assert.match(digest.head, /span: 2026-03-10 03:10:00 to 03:14:00/);
    assert.match(digest.text, new RegExp(`hold ${NIGHT.length - IN_SPAN.length} more lines`));
    assert.match(digest.text, /crash 2 .*abort/);
    const report = await server.ok("get_crash_report", SPAN);
    assert.match(report.text, /at: 2026-03-10 03:12:00[^]*crash 2 .*abort/);
    const page = await server.ok("get_recent_logs", SPAN);
    assert.deepEqual(page.lines, IN_SPAN.map(({ text }) => text));
    for (const { text } of [digest, report, page]) assert.ok(text.length < 2000, text);

    const quiet = await server.ok("get_crash_report", { from: "2026-03-10 02:00", to: "02:30" });
    assert.match(quiet.text, /crashes: 0[^]*in that span[^]*2 crashes, the latest at .* 03:12:00/);
    const empty = await server.ok("summarize_logs", { from: "2026-03-08", to: "2026-03-08" });
    assert.match(empty.text, /lines: 0[^]*no line came.*2026-03-09 23:20:00 to 2026-03-10 05:08/);
    const before = await server.ok("get_recent_logs", { to: "2026-03-10 03:11", lines: 1 });
    assert.deepEqual(before.lines, [IN_SPAN[1].text]);
  });
}

testWith([], "a read of this run says that earlier runs hold more", async () => {
  using desk = lastNight();
  await using server = await serve(openPty({ link: desk.link }), desk.env);
  const { text } = await server.ok("get_recent_logs");
  assert.match(text, new RegExp(`earlier runs stored ${NIGHT.length} lines`));
  const all = await server.ok("get_recent_logs", { history: true, lines: 1 });
  assert.deepEqual(all.lines, [NIGHT.at(-1)!.text]);
});

testWith([], "an unplugged board is found by the alias it had, within SERIAL_PORT", async () => {
  using desk = lastNight();
  {
    await using server = await serve(openPty({ link: `${desk.link}2` }), desk.env);
    await server.ok("open_serial_port", { port: server.board.path, name: "Gateway" });
    await server.board.write("last words\r\n");
    await server.ok("wait_for_output", { patterns: ["words"] });
  }
  {
    await using server = await startServer({ inProcess: true, env: desk.env });
    const { head, lines } = await server.ok("get_recent_logs", { port: "gateway" });
    assert.deepEqual([/not connected/.test(head), lines], [true, ["last words"]]);
    assert.match(await server.error("summarize_logs", SPAN), /Stored logs .*: Gateway, .*board\./);
  }
  const env = { ...desk.env, SERIAL_PORT: desk.link };
  await using server = await startServer({ inProcess: true, env });
  assert.doesNotMatch(await server.error("get_recent_logs", { port: "gateway" }), /Gateway/);
});

testWith([], "value measures a leak within boots, as an independent fit does", async () => {
  using desk = lastNight();
  await using server = await startServer({ inProcess: true, env: desk.env });
  const value = "free heap (\\d+)";
  const { text, head } = await server.ok("query_serial_logs", { value, history: true });
  const fact = (name: string, line = head) =>
    Number(new RegExp(` ${name}: (-?[\\d.]+)`).exec(line)![1]);
  const values = NIGHT.flatMap(({ text }) => new RegExp(value).exec(text)?.[1] ?? []).map(Number);
  const sorted = values.toSorted((a, b) => a - b);
  assert.deepEqual(
    ["count", "first", "last", "min", "median", "p95", "max"].map((name) => fact(name)),
    [
      348,
      values[0],
      values[347],
      sorted[0],
      (sorted[173] + sorted[174]) / 2,
      sorted[330],
      sorted[347],
    ],
  );
  // The three boots are alike, so the textbook formula over the first gives the slope of all.
  const sum = (term: (x: number, y: number) => number) =>
    values.slice(0, 116).reduce((total, y, index) => total + term(index * 60, y), 0);
  const slope = (116 * sum((x, y) => x * y) - sum((x) => x) * sum((_, y) => y)) /
    (116 * sum((x) => x * x) - sum((x) => x) ** 2);
  assert.ok(Math.abs(fact("slope") / slope - 1) < 0.001, head);
  assert.match(text, /slope: \S+\/s[^]*within each of 3 boots[^]*boot 3 ×116/);
  assert.ok(text.length < 2000);

  const file = join(desk.path, "plain.log");
  Deno.writeTextFileSync(file, UNTIMED.plain(NIGHT) as string);
  const byUptime = await server.ok("query_serial_logs", { file, value });
  assert.equal(fact("slope", byUptime.head), fact("slope"));
  Deno.writeTextFileSync(file, "v=0x10\nv=1,024\nv=oops\nv=-2.5\n");
  const odd = await server.ok("query_serial_logs", { file, value: "v=(.*)" });
  assert.match(odd.text, /count: 3 .*min: -2.5 {2}median: 16 .*max: 1024 {2}slope: -9.25\/sample/);
  assert.match(odd.text, /1 match held no number[^]*oops/);
  assert.match((await server.ok("query_serial_logs", { file, value: "y(1)" })).head, /count: 0/);
  assert.match(await server.error("query_serial_logs", { file, value: "v=\\d" }), /one group/);
});

testWith([], "the digest names a value that falls, and no clock, counter or noise", async () => {
  using desk = lastNight();
  await using server = await startServer({ inProcess: true, env: desk.env });
  const file = join(desk.path, "trends.log");
  const lines = Array.from({ length: 300 }, (_, n) => [
    `I (${n * 100}) app: loop ${n} rssi ${-60 - n * 7919 % 13}`,
    `stack left ${4000 - n * 3 - n % 4}`,
    `queue depth=${n * 2 + n % 3}`,
  ]);
  Deno.writeTextFileSync(file, lines.flat().join("\n"));
  const { text } = await server.ok("summarize_logs", { file });
  assert.deepEqual(text.match(/(rises|falls) \| \w+/g), ["falls | stack", "rises | queue"]);
});

testWith([], "a kernel message is one kind, whatever echo or prompt it splits", async () => {
  using desk = lastNight();
  await using server = await startServer({ inProcess: true, env: desk.env });
  const file = join(desk.path, "kernel.log");
  const typed = "root@box:~# cat /proc/interrupts";
  const lines = Array.from(
    { length: 12 },
    (_, n) =>
      `${typed.slice(0, 10 + n * 2)}[  ${
        100 + n
      }.123456] mmc0: error -110 whilst initialising SD card`,
  );
  Deno.writeTextFileSync(file, lines.join("\n"));
  assert.match((await server.ok("summarize_logs", { file })).text, /errors: 12 in 1 kind/);
});

testWith([], "a slope of lines that came in a burst goes by the board's clock", async () => {
  using desk = lastNight();
  const lines = Array.from({ length: 60 }, (_, n) => [
    { time: at("2026-03-11T10:00") + n, text: `I (${n * 10_000}) mem: left ${9000 - n * 20}` },
    { time: at("2026-03-11T10:00") + n, text: `stack ${500 - n}` },
  ]).flat();
  const [file] = store(join(desk.path, "burst"), lines);
  await using server = await startServer({ inProcess: true, env: desk.env });
  const slope = async (value: string) =>
    /slope: (\S+)/.exec((await server.ok("query_serial_logs", { file, value })).head)![1];
  assert.deepEqual([await slope("left (\\d+)"), await slope("stack (\\d+)")], [
    "-2/s",
    "-1/sample",
  ]);
});

testWith(
  [],
  "a digest passes 2,000 bytes only where it can then name each kind of error",
  async () => {
    using desk = lastNight();
    await using server = await startServer({ inProcess: true, env: desk.env });
    const digestOf = async (kinds: number) => {
      const file = join(desk.path, `${kinds}.log`);
      const name = (n: number) =>
        `part_${n.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[+digit])}`;
      const line = (n: number) => `E (5) ${name(n)}: the device did not answer its probe in time\n`;
      Deno.writeTextFileSync(file, Array.from({ length: kinds }, (_, n) => line(n)).join(""));
      return await server.ok("summarize_logs", { file });
    };
    const [some, many] = [await digestOf(35), await digestOf(200)];
    assert.deepEqual([some.lines.length, some.text.length < 3000], [35, true]);
    assert.ok(many.text.length < 2000 && /more kinds/.test(many.text), many.text);
  },
);
