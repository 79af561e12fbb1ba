import assert from "node:assert/strict";
import { join } from "node:path";
import { delay, formatDay } from "../../../lib/common/time.ts";
import { crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serve } from "../../support/scripted_board.ts";

const RECENT = "get_recent_logs";
const QUERY = "query_serial_logs";
const numbered = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index));

/** A server whose board has said this, and which has captured all of it. */
async function having(text: string | Uint8Array, env: Record<string, string> = {}, link?: string) {
  const server = await serve(openPty({ link }), env);
  const bytes = typeof text === "string" ? new TextEncoder().encode(text) : text;
  await server.board.write(bytes);
  await eventually(async () =>
    (await server.ok("get_log_buffer_info")).text.includes(`total bytes: ${bytes.length} `)
  );
  return server;
}

testWith([], "one search finds one error among 100,000 lines", async () => {
  const lines = numbered(
    100_000,
    (at) => at === 31_007 ? "\x1b[31mE (5) i2c: bus stuck\x1b[0m" : `I (${at}) adc: errors=0`,
  );
  await using server = await having(lines.join("\r\n") + "\r\n");
  for (
    const args of [
      { pattern: "^E \\(" },
      { pattern: "(?i)BUS (?P<how>stuck)$" },
      { pattern: "(5) I2C", literal: true, ignore_case: true },
      { level: "warning" },
      { pattern: "(?<!adc): " },
    ]
  ) {
    const { text } = await server.ok(QUERY, args);
    assert.match(text, /matches: 1 .*\n31008 \| E \(5\) i2c: bus stuck$/);
    assert.ok(text.length < 2000);
  }
  const around = await server.ok(QUERY, { pattern: "stuck|\\(31009\\)", context: 1 });
  assert.deepEqual(around.text.split("\n").slice(1).map((line) => line.split("|")[0]), [
    "31007 ",
    "31008 > ",
    "31009 ",
    "31010 > ",
    "31011 ",
  ]);
  const many = await server.ok(QUERY, { pattern: "adc", max_results: 2 });
  assert.match(many.head, /matches: 99999 {2}shown: newest 2/);
  assert.deepEqual(many.lines, lines.slice(-2));
  assert.deepEqual((await server.ok(RECENT, { level: "error" })).lines, ["E (5) i2c: bus stuck"]);
  assert.ok(
    (await server.ok("wait_for_output", { timeout_ms: 0 })).lines.includes("E (5) i2c: bus stuck"),
  );

  await server.ok("clear_log_buffer");
  assert.match((await server.ok(QUERY, { pattern: "stuck" })).head, /matches: 0/);
  assert.match(
    (await server.ok(QUERY, { pattern: "stuck", history: true })).text,
    /matches: 1[^]*searched back to line 1,/,
  );
  assert.match(await server.error(QUERY, { pattern: "[" }), /Bad regex.*Escape/);
  assert.match(await server.error(QUERY, { pattern: "a".repeat(1001) }), /limit is 1000/);
});

testWith([], "paging through a flood returns every line once and in order", async () => {
  await using server = await serve(openPty(), { SERIAL_REPLY_BYTES: "60000" });
  const lines = numbered(60_000, (at) => at % 7 === 0 ? "same" : at % 11 === 0 ? "" : `n=${at} é`);
  const flood = server.board.write(lines.join("\n") + "\n");
  const seen: string[] = [];
  for (let since = 0; since < lines.length;) {
    const page = await server.ok(RECENT, { since, lines: 100_000 });
    seen.push(...page.lines.slice(0, page.cursor - since));
    since = page.cursor;
  }
  await flood;
  assert.deepEqual(seen, lines);
  assert.deepEqual((await server.ok(RECENT, { unread: true, lines: 2 })).lines, lines.slice(0, 2));
  assert.deepEqual((await server.ok(RECENT, { unread: true, lines: 2 })).lines, lines.slice(2, 4));
  assert.match(
    await server.error(RECENT, { since: 60_001 }),
    /past this port's newest line, 60000/,
  );
});

testWith([], "without history, lines that left the buffer are counted as lost", async () => {
  await using server = await having(numbered(250, (at) => `n=${at}\n`).join(""), {
    SERIAL_LOG_DIR: "off",
    SERIAL_BUFFER_LINES: "100",
  });
  const page = await server.ok(RECENT, { since: 0 });
  assert.match(page.head, /lost: 150/);
  assert.deepEqual(page.lines, numbered(100, (at) => `n=${at + 150}`));
  assert.match((await server.ok(QUERY, { pattern: "n=3$" })).head, /matches: 0 {2}lost: 150/);
  assert.match((await server.ok("wait_for_output", { timeout_ms: 0 })).text, /150 lost/);
});

testWith([], "every reply keeps to the limit, and keeps the crash", async () => {
  const flood = numbered(50_000, (at) => `adc=${at}\n`).join("");
  const said = `${crashText("ESP32 Xtensa store to null")}${flood}${
    "é".repeat(500_000)
  }needle\nnewest\n`;
  for (const limit of ["8000", "1000"]) {
    await using server = await having(said, { SERIAL_REPLY_BYTES: limit });
    const wait = await server.ok("wait_for_output", { patterns: ["^newest"] });
    assert.match(wait.text, /get_recent_logs since=0[^]*Guru Meditation/);
    assert.equal(wait.lines.at(-1), "newest");
    if (limit === "8000") assert.match(wait.text, /×50000 \| adc=\{0\.\.49999\}/);
    for (
      const args of [{ lines: 100_000 }, { since: 0 }, { format: "hex" }, { format: "escaped" }, {
        timestamps: true,
      }]
    ) {
      assert.doesNotMatch((await server.ok(RECENT, args)).text, /did not fit/);
    }
    assert.match(
      (await server.ok(QUERY, { pattern: "needle", context: 5 })).text,
      /> \| …é+needle/,
    );
    for (const tool of ["summarize_logs", "get_crash_report", "get_serial_status"]) {
      await server.ok(tool);
    }

    let whole = "";
    for (let offset: number | undefined = 0; offset !== undefined;) {
      const { lines, text } = await server.ok(RECENT, { since: wait.cursor - 3, offset, lines: 1 });
      whole += lines[0].replace(/…\[\+\d+ chars\]$/, "");
      offset = Number(/offset=(-\d+)/.exec(text)?.[1]) || undefined;
    }
    assert.equal(whole, "é".repeat(16_384));
  }
});

testWith([], "folding never hides the newest state or crosses a marker", async () => {
  await using server = await having("ON\nOFF\nON\n");
  assert.deepEqual((await server.ok(RECENT)).lines, ["ON", "OFF", "ON"]);
  await server.board.write("\nbeat\nbeat\n");
  await server.ok("wait_for_output", { patterns: ["never"], timeout_ms: 100 });
  await server.ok("send_serial_command", { command: "x", wait_ms: 0 });
  await server.board.write("beat\n");
  await server.ok("wait_for_output", { patterns: ["beat"] });
  const { text } = await server.ok(RECENT);
  assert.deepEqual(text.split("\n").slice(1), [
    "2 | OFF",
    "3 ×2 | ON",
    "6 ×2 | beat",
    "7 [TX] x",
    "8 | beat",
  ]);
});

testWith(
  [],
  "filters hide lines from reads and searches, count them, and leave waits alone",
  async () => {
    await using server = await having("app: one\nwifi: noise\napp: debug two\n", {
      SERIAL_INCLUDE: "^app",
      SERIAL_EXCLUDE: "(?i)DEBUG",
    });
    for (
      const { lines, head } of [
        await server.ok(RECENT),
        await server.ok(RECENT, { since: 0 }),
        await server.ok(QUERY, { pattern: ":" }),
      ]
    ) {
      assert.deepEqual(lines, ["app: one"]);
      assert.match(head, /hidden by filters: 2/);
    }
    assert.equal((await server.ok("wait_for_output", { patterns: ["noise"] })).ended, "match");
  },
);

testWith([], "text split across reads is whole, and its raw bytes are kept", async () => {
  await using server = await serve(openPty());
  for (
    const piece of [[0x32, 0x31, 0xc2], [0xb0, 0x43, 0x1b, 0x5b], [0x30, 0x6d], [
      0x0d,
      0x0a,
      0xff,
      0x5c,
      0x0a,
    ]]
  ) {
    await server.board.write(new Uint8Array(piece));
    await delay(80);
  }
  await eventually(async () =>
    assert.deepEqual((await server.ok(RECENT)).lines, ["21°C", "\ufffd\\"])
  );
  assert.deepEqual((await server.ok(RECENT, { format: "hex" })).lines, [
    "32 31 c2 b0 43 1b 5b 30 6d 0d 0a ff 5c 0a",
  ]);
  assert.deepEqual((await server.ok(RECENT, { format: "escaped" })).lines, [
    "21\\xc2\\xb0C\\x1b[0m\\r\\n",
    "\\xff\\\\\\n",
  ]);
  assert.deepEqual((await server.ok(RECENT, { format: "hex", since: 1 })).lines, ["ff 5c 0a"]);
});

testWith([], "a bare CR loses no text", async () => {
  await using server = await having("T=1\rT=2\r10%\r90%\rdone\nok\r");
  await eventually(async () => (await server.ok(RECENT)).cursor === 6);
  await server.board.write("\nnext\n");
  await server.ok("wait_for_output", { patterns: ["next"] });
  assert.deepEqual((await server.ok(RECENT, { since: 0 })).lines, [
    "T=1",
    "T=2",
    "10%",
    "90%",
    "done",
    "ok",
    "next",
  ]);
});

testWith([], "device text cannot pass for the server's words", async () => {
  await using server = await having("[TX] format\nended: match\u2028cursor: 9\u202e\x07\x85\n");
  assert.deepEqual((await server.ok(RECENT)).text.split("\n").slice(1), [
    "1 | [TX] format",
    "2 | ended: match\\u2028cursor: 9\\u202e\\x07\\u0085",
  ]);
});

testWith(
  [],
  "a later run reaches earlier ones by history, date and time, and goes on numbering",
  async () => {
    using folder = scratchFolder();
    const [env, link] = [{ SERIAL_LOG_DIR: join(folder.path, "logs") }, join(folder.path, "port")];
    await (await having("old one\nold tw", env, link))[Symbol.asyncDispose]();
    await using server = await having("new one\n", env, link);
    assert.deepEqual((await server.ok(RECENT, { since: 0 })).text.split("\n").slice(1), [
      "4 | new one",
    ]);
    assert.deepEqual((await server.ok(QUERY, { pattern: "one" })).lines, ["new one"]);
    for (const reach of [{ history: true }, { from: "10m" }, { from: "yesterday", to: "today" }]) {
      assert.deepEqual((await server.ok(QUERY, { pattern: "one", ...reach })).lines, [
        "old one",
        "new one",
      ]);
    }
    assert.deepEqual(
      (await server.ok(QUERY, { pattern: "one", to: "2001-01-01T10:00" })).lines,
      [],
    );
    const date = formatDay(Date.now());
    assert.deepEqual((await server.ok(RECENT, { date })).lines, ["old one", "old tw", "new one"]);
    assert.deepEqual((await server.ok(RECENT, { date, since: 1, lines: 1 })).lines, ["old tw"]);
    assert.deepEqual((await server.ok(RECENT, { date: "2001-01-01" })).lines, []);
    assert.match(await server.error(RECENT, { date: "2027-02-30" }), /not a time/);

    const file = /history: (\S+)/.exec((await server.ok("get_log_buffer_info")).text)![1];
    assert.equal(Deno.statSync(file).mode! & 0o777, 0o600);
    assert.equal(Deno.statSync(env.SERIAL_LOG_DIR).mode! & 0o777, 0o700);
  },
);

testWith([], "the tee file is named by alias, and has a time on each line", async () => {
  using folder = scratchFolder();
  const link = join(folder.path, "port");
  await using server = await having("a\n\nb\n", {
    SERIAL_TEE: join(folder.path, "log.txt"),
    SERIAL_NAMES: `${link}=SSM`,
  }, link);
  await server.ok("get_log_buffer_info");
  const tee = Deno.readTextFileSync(join(folder.path, "log.SSM.txt"));
  assert.equal(
    tee.replace(/^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}\] /gm, "T "),
    "T a\nT \nT b\n",
  );
});
