import assert from "node:assert/strict";
import { join } from "node:path";
import { fileNameFor } from "../../../lib/log/store/tee_file.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { scriptedBoard, serve } from "../../support/scripted_board.ts";
import { freePort, startServer, type TestServer } from "../../support/server.ts";
import { at, night, store, TIMED, UNTIMED } from "./night.ts";

const NIGHT = night();

/** A digest and both crash reports, without what names the log, its lines and its times. */
async function findings(server: TestServer, args: object) {
  const replies = [
    await server.ok("summarize_logs", { ...args }),
    await server.ok("get_crash_report", { ...args }),
    await server.ok("get_crash_report", { ...args, index: 1 }),
  ];
  for (const { text } of replies) assert.ok(text.length < 2000, text);
  return [
    /lines: \d+|$/.exec(replies[0].head)![0] + /boots: .*crashes: \d+/.exec(replies[0].head)![0],
    ...replies.flatMap(({ text }) =>
      text.replace(/(?<=before it:)[^]*(?=(\n.*){3}$)/, "").split("\n").slice(1)
    )
      .filter((line) => !/^(\(|boot loop|rebooted|as decoded|\| --- )/.test(line))
      .map((line) => line.replace(/^[\d-]+ |lines? [\d-]+/g, "")),
  ];
}

async function withFiles() {
  const folder = scratchFolder();
  const server = await startServer({ inProcess: true, env: { SERIAL_FILE_ROOTS: folder.path } });
  return {
    ...server,
    save(name: string, content: string | Uint8Array) {
      const path = join(folder.path, name);
      Deno.writeFileSync(
        path,
        typeof content === "string" ? new TextEncoder().encode(content) : content,
      );
      return path;
    },
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      folder[Symbol.dispose]();
    },
  };
}

testWith(
  [],
  "a log gives the same digest and crashes live, stored and in every file form",
  async () => {
    using folder = scratchFolder();
    const link = join(folder.path, "board");
    const env = { SERIAL_LOG_DIR: join(folder.path, "logs"), SERIAL_FILE_ROOTS: folder.path };
    let live;
    {
      await using server = await serve(openPty({ link }), env);
      await server.board.write(NIGHT.map(({ text }) => `${text}\r\n`).join(""));
      await eventually(async () => (await server.ok("get_recent_logs")).cursor === NIGHT.length);
      live = await findings(server, {});
    }
    assert.match(
      live.join("\n"),
      /boots: 3 {2}crashes: 2[^]*errors: 6 in 1 kind[^]*falls.*free heap/,
    );
    await using server = await startServer({ inProcess: true, env });
    assert.deepEqual(await findings(server, { port: link, history: true }), live);
    const logs = join(env.SERIAL_LOG_DIR, fileNameFor(link));
    const [own] = [...Deno.readDirSync(logs)].map(({ name }) => join(logs, name));
    assert.deepEqual(await findings(server, { file: own }), live);
    const joined = join(folder.path, "joined.log");
    const days = store(join(folder.path, "days"), NIGHT);
    Deno.writeTextFileSync(joined, days.map((day) => Deno.readTextFileSync(day)).join(""));
    assert.deepEqual(await findings(server, { file: joined }), live);
    for (const [name, form] of Object.entries({ ...UNTIMED, ...TIMED })) {
      const file = join(folder.path, name);
      const content = form(NIGHT);
      Deno.writeFileSync(
        file,
        typeof content === "string" ? new TextEncoder().encode(content) : content,
      );
      assert.deepEqual(await findings(server, { file }), live, name);
    }
  },
);

testWith([], "every form with timestamps is read by time, also across midnight", async () => {
  await using server = await withFiles();
  const wanted = NIGHT.filter(({ time }) =>
    time >= at("2026-03-09T23:58") && time < at("2026-03-10T00:03")
  ).map(({ text }) => text);
  for (const [name, form] of Object.entries(TIMED)) {
    const file = server.save(name, form(NIGHT));
    const { lines, head } = await server.ok("get_recent_logs", {
      file,
      from: "23:58",
      to: "00:02",
    });
    assert.deepEqual(lines, wanted, name);
    assert.match(head, /span: (2026-03-09 )?23:58:00 to (2026-03-10 )?00:02:00/, name);
    const report = await server.ok("get_crash_report", { file, from: "03:10", to: "03:15" });
    assert.match(report.text, /at: (2026-03-10 )?03:12:00[^]*abort/, name);
  }
  const file = server.save("plain", UNTIMED.plain(NIGHT));
  assert.match(await server.error("summarize_logs", { file, from: "03:10" }), /no timestamps/);
  assert.doesNotMatch((await server.ok("get_crash_report", { file })).head, /1970|ago/);
});

testWith([], "a long file has every line once, whatever its line ends", async () => {
  await using server = await withFiles();
  const start = at("2026-03-09T20:00");
  const lines = Array.from({ length: 12_000 }, (_, index) => (
    { time: start + index * 10_000, text: `I (${index}) né: tick ${index}` }
  ));
  const forms = {
    PowerShell: UNTIMED.PowerShell(lines),
    Arduino: TIMED.Arduino(lines),
    "bare CR": lines.map(({ text }) => `${text}\r`).join(""),
  };
  for (const [name, content] of Object.entries(forms)) {
    const file = server.save(name, content);
    const found = await server.ok("query_serial_logs", { file, pattern: "^I .* né: tick \\d+$" });
    assert.match(found.head, /matches: 12000 /, name);
    for (let since = 1; since < lines.length; since += 1171) {
      const page = await server.ok("get_recent_logs", { file, since, lines: 3 });
      assert.deepEqual(page.lines, lines.slice(since, since + 3).map(({ text }) => text), name);
    }
  }
  const file = server.save("Arduino", forms.Arduino);
  const last = await server.ok("get_recent_logs", { file, from: "05:19", lines: 1 });
  assert.deepEqual(last.lines, ["I (11994) né: tick 11994"]);
});

testWith([], "a file needs no lock, and is read anew when it changes", async () => {
  using folder = scratchFolder();
  const port = freePort();
  using _otherProgram = Deno.listen({ hostname: "127.0.0.1", port });
  const env = { SERIAL_FILE_ROOTS: folder.path, SERIAL_WEB: String(port) };
  await using server = await startServer({ inProcess: true, env });
  const file = join(folder.path, "a.log");
  Deno.writeTextFileSync(file, "");
  assert.match((await server.ok("summarize_logs", { file })).head, /^a.log {2}lines: 0/);
  Deno.writeTextFileSync(file, "one\n2026-03-09 10:00:00 is the date\nthree\nfour\nfive\nsix\n");
  const { lines } = await server.ok("get_recent_logs", { file });
  assert.deepEqual(lines.slice(0, 2), ["one", "2026-03-09 10:00:00 is the date"]);
});

testWith([], "what is no log, or lies outside the roots, is refused by name", async () => {
  await using server = await withFiles();
  const zip = server.save("logs.zip", "PK\x03\x04....");
  assert.match(await server.error("summarize_logs", { file: zip }), /zip archive. Unpack/);
  assert.match(await server.error("get_recent_logs", { file: "/etc/hostname" }), /FILE_ROOTS/);
  assert.match(await server.error("get_crash_report", { file: "none.log" }), /does not exist/);
  assert.match(await server.error("summarize_logs", { file: zip, port: "a" }), /not both/);
});

testWith([], "the markers of a tee file and a history file stay markers", async () => {
  using folder = scratchFolder();
  const env = {
    SERIAL_TEE: join(folder.path, "tee.log"),
    SERIAL_LOG_DIR: join(folder.path, "logs"),
    SERIAL_FILE_ROOTS: folder.path,
  };
  const link = join(folder.path, "board");
  await using server = await serve(scriptedBoard({ echo: "none", prompt: "" }, link), env);
  await server.ok("send_serial_command", { command: "error", until: "got" });
  await server.ok("close_serial_port");
  const logs = join(env.SERIAL_LOG_DIR, fileNameFor(link));
  for (const where of [folder.path, logs]) {
    const { name } = [...Deno.readDirSync(where)].find(({ name }) => name.endsWith(".log"))!;
    const { text } = await server.ok("get_recent_logs", { file: join(where, name) });
    assert.match(text, /\n1 \[TX\] error\n2 \| got error\n3 \[GAP\]/);
  }
});

testWith([], "frames that a monitor has named are shown where there is no ELF", async () => {
  await using server = await withFiles();
  const file = server.save("idf.txt", TIMED["idf.py monitor"](NIGHT));
  const { text } = await server.ok("get_crash_report", { file });
  assert.match(
    text,
    /as decoded in the file:\n\| --- 0x400d2a10: on_error at \/app\/main\/error.c:12/,
  );
});

testWith([], "a board's own clock stays in its lines, and a terminal's is taken off", async () => {
  await using server = await withFiles();
  const stamp = (seconds: number) => `[${new Date(seconds * 1000).toJSON().slice(11, 23)}]`;
  const digest = async (seconds: number[], text = "heap is low") => {
    const file = server.save(
      `${seconds}${text}`,
      seconds.map((s) => `${stamp(s)} ${text}\n`).join(""),
    );
    return (await server.ok("summarize_logs", { file })).text;
  };
  for (const uptimes of [[1, 70, 140, 210, 1, 70, 140], [9000, 9070, 9140, 9210, 1, 70, 140]]) {
    assert.match(await digest(uptimes), /boots: 1 [^]*\| \[\{00:00:01\.000\.\./);
  }
  assert.match(await digest([86_300, 86_390, 86_401, 86_470]), /span: 23:58:20 to 00:01:10/);
  // tio can count from its own start.
  assert.match(await digest([1, 70, 140], "\x1b[0;32mI (5) app: up"), /×3 \| I \(5\) app: up/);
});

testWith([], "a board's line in minicom's capture is no marker", async () => {
  await using server = await withFiles();
  const stamped = ["[TX] radio failed", "idle"].map((text) => `[2027-01-02 15:32:12.105] ${text}`);
  const file = server.save("minicom.cap", ["start", ...stamped].join("\n"));
  assert.match((await server.ok("summarize_logs", { file })).text, /1 kind\n2 \| \[TX\] radio/);
});

testWith([], "the digest of a log with many kinds of trouble stays under 2,000 bytes", async () => {
  await using server = await withFiles();
  const troubles = Array.from({ length: 400 }, (_, n) => ({
    time: NIGHT.at(-1)!.time,
    text: `${"EWI"[n % 3]} (${n}) ${"abcdefghijklm"[n % 13]}_drv: ${"no answer to it, ".repeat(8)}`,
  }));
  const file = server.save("long.log", TIMED.GitHub([...NIGHT, ...troubles]));
  const { text } = await server.ok("summarize_logs", { file, from: "23:30" });
  assert.match(text, /crash 2 [^]*errors: 140 in 14 kinds[^]*warnings:[^]*noisiest/);
  assert.ok(new TextEncoder().encode(text).length < 2000, text);
});
