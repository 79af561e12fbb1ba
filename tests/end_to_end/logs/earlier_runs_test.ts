import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fileNameFor } from "../../../lib/log/store/tee_file.ts";
import { espBoot } from "../../analysis/fed_timeline.ts";
import { crashText } from "../../support/crash_samples.ts";
import { eventually } from "../../support/eventually.ts";
import { testWith } from "../../support/programs.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serve } from "../../support/scripted_board.ts";
import { type ServerOptions, startServer } from "../../support/server.ts";

/** Two runs as the first release stored them. */
const FORMAT_1 = fileURLToPath(new URL("../../log/format_1", import.meta.url));
const NULL_STORE = crashText("ESP32 Xtensa store to null");
const ABORT = crashText("ESP32 abort");

/** A port and a log folder that outlast their servers. */
function lasting(settings: Record<string, string> = {}) {
  const folder = scratchFolder();
  const link = join(folder.path, "board");
  const env = { SERIAL_LOG_DIR: join(folder.path, "logs"), ...settings };
  const logs = join(env.SERIAL_LOG_DIR, fileNameFor(link));
  Deno.mkdirSync(logs, { recursive: true });
  return {
    ...folder,
    link,
    env,
    logs,
    async run(text = "", options: ServerOptions = {}) {
      const server = await serve(openPty({ link }), env, options);
      await server.board.write(text);
      await eventually(async () =>
        (await server.ok("get_log_buffer_info")).text.includes(`total bytes: ${text.length} `)
      );
      return server;
    },
  };
}

const namesIn = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

testWith([], "logs of the first release open whole, with their boots and crashes", async () => {
  using port = lasting();
  const stored = namesIn(FORMAT_1).flatMap((name) => {
    Deno.copyFileSync(join(FORMAT_1, name), join(port.logs, name));
    return Deno.readTextFileSync(join(FORMAT_1, name)).split("\n").slice(1, -1);
  });
  // The board is not even plugged in.
  await using server = await startServer({ env: { ...port.env, SERIAL_PORT: port.link } });
  const { text } = await server.ok("get_recent_logs", { date: namesIn(FORMAT_1)[0].slice(0, 10) });
  assert.deepEqual(
    text.split("\n").flatMap((line) => /^\d+ (?:\| )?(.*)/.exec(line)?.[1] ?? []),
    stored.map((line) => line.slice(15)),
  );
  assert.match(
    (await server.ok("get_crash_report")).text,
    /in an earlier run[^]*crash 2 \(ESP32, boot 3.*abort[^]*other crash 1[^]*\[TX\] fill/,
  );
  assert.match((await server.ok("get_crash_report", { index: 1 })).text, /#0 0x400d2a10/);
  assert.match(
    (await server.ok("summarize_logs")).text,
    /crashes: 2 in earlier runs, none in this one[^]*history=true.*4 boots, 2 crashes/,
  );
  assert.match(
    (await server.ok("summarize_logs", { history: true })).head,
    /boots: 4 {2}crashes: 2/,
  );
  assert.match((await server.ok("summarize_logs", { boot: -1 })).text, /crashes: 1[^]*abort/);
});

testWith(
  [],
  "of 3,000 boots and crashes each is counted and can be fetched, in any run",
  async () => {
    using port = lasting();
    const said = Array.from(
      { length: 3000 },
      (_, index) => `${espBoot()}life ${index + 1}\n${index === 0 ? NULL_STORE : ABORT}`,
    ).join("");
    const check = async (server: Awaited<ReturnType<typeof port.run>>) => {
      const { head } = await server.ok("summarize_logs", { history: true });
      assert.match(head, /boots: 3000 {2}crashes: 3000/);
      assert.match((await server.ok("get_crash_report", { index: 1 })).text, /#0 0x400d2a10/);
      assert.match(
        (await server.ok("get_crash_report", { index: 1234 })).text,
        /crash 1234 \(ESP32, boot 1234.*seen 2999 times[^]*#0 0x[^]*\| life 1234$/,
      );
    };
    {
      await using first = await port.run(said);
      await check(first);
    }
    const index = join(port.logs, "events.index");
    const saved = Deno.readTextFileSync(index);
    for (
      const spoil of [
        () => {},
        () => Deno.removeSync(index),
        () => Deno.writeTextFileSync(index, saved.replace('"boots":3000', '"boots":7')),
      ]
    ) {
      spoil();
      await using later = await port.run();
      await check(later);
    }
    await using last = await port.run(espBoot() + NULL_STORE);
    assert.match((await last.ok("get_crash_report")).text, /crash 3001 \(ESP32, boot 3001/);
  },
);

testWith([], "a boot whose stages come in two runs counts once", async () => {
  const loader = "U-Boot 2023.01 (Jan 10 2023 - 10:00:00 +0000)\n";
  const kernel = "[    0.000000] Booting Linux on physical CPU 0x0\n";
  const long = "mmc read: 512 blocks at 0x40000000 were fetched and checked\n".repeat(6000);
  // A short log is read at the start. A long one has an index, or is read when it is needed.
  for (const [filler, hasIndex] of [["", true], [long, true], [long, false]] as const) {
    using port = lasting();
    await (await port.run(loader + filler))[Symbol.asyncDispose]();
    if (!hasIndex) Deno.removeSync(join(port.logs, "events.index"));
    await using server = await port.run(kernel + loader + kernel);
    const { text } = await server.ok("summarize_logs", { history: true });
    assert.match(text, /boots: 2 [^]*latest boot: 2 /);
  }
});

testWith([], "a crash that a digest leaves out is told beside it, once", async () => {
  using port = lasting();
  await using server = await port.run();
  await server.board.write(`${espBoot()}${NULL_STORE}${espBoot()}ready\n`);
  // Status of all ports would tell of it too, so the disk shows when it has come.
  await eventually(() =>
    namesIn(port.logs).some((name) =>
      Deno.readTextFileSync(join(port.logs, name)).includes("ready")
    )
  );
  const { head, text } = await server.ok("summarize_logs", { boot: 0 });
  assert.match(head, /crashes: 0/);
  assert.match(text, /\ncrash 1 \(ESP32, boot 1/);
  assert.doesNotMatch((await server.ok("get_recent_logs", { lines: 1 })).text, /crash 1/);
});

testWith([], "a read that runs out of time gives what it found, and the way to go on", async () => {
  using port = lasting();
  const count = 40_000;
  const line = (n: number) => n % 1000 === 0 ? `E (${n}) pump: stuck` : `I (${n}) adc: ${n}`;
  const said = Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");
  await using server = await port.run(said, { limits: { callMs: 0 } });
  const reads: [string, object, RegExp][] = [
    ["query_serial_logs", { pattern: "p.*stuck", max_results: 1 }, /matches: (\d+)/],
    ["summarize_logs", {}, /errors: (\d+)/],
  ];
  for (const [tool, args, counted] of reads) {
    let [found, calls] = [0, 0];
    for (let since = 0; since < count; calls++) {
      const { text, ended, cursor } = await server.ok(tool, { ...args, since });
      assert.equal(ended === "running", cursor < count, text);
      if (ended) assert.ok(text.includes(`call again with since=${cursor} `), text);
      found += Number(counted.exec(text)![1]);
      since = cursor;
    }
    assert.ok(calls > 2, tool);
    assert.equal(found, 40, tool);
  }
  const page = await server.ok("get_recent_logs", { since: 1, level: "error" });
  assert.match(page.head, new RegExp(`more: ${count - page.cursor}`));
  assert.equal((await server.ok("wait_for_output", { patterns: ["never"] })).ended, "running");
});

testWith([], "two servers that share a log folder keep to its limit together", async () => {
  using folder = scratchFolder();
  const env = { SERIAL_LOG_DIR: folder.path, SERIAL_LOG_MAX_MB: "2" };
  const bytes = () =>
    namesIn(folder.path).flatMap((port) =>
      namesIn(join(folder.path, port)).map((name) =>
        Deno.statSync(join(folder.path, port, name)).size
      )
    ).reduce((sum, size) => sum + size);
  await using one = await serve(openPty(), env);
  await using other = await serve(openPty(), env);
  for (let round = 0; round < 12; round++) {
    await Promise.all([one, other].map(async (server) => {
      await server.board.write(`${`${"x".repeat(99)}\n`.repeat(1500)}end ${round}\n`);
      await server.ok("wait_for_output", { patterns: [`end ${round}$`] });
      assert.doesNotMatch((await server.ok("get_log_buffer_info")).text, /not saved/);
    }));
    assert.ok(bytes() <= 2 * 2 ** 20, `${bytes()} bytes in round ${round}`);
  }
  assert.ok(bytes() > 2 ** 20);
});

testWith([], "many ports with one file each keep within the folder's limit", async () => {
  await using stack = new AsyncDisposableStack();
  const boards = Array.from({ length: 12 }, () => stack.use(openPty()));
  const env = { SERIAL_PORT: boards.map(({ path }) => path).join(), SERIAL_LOG_MAX_MB: "1" };
  const server = stack.use(await startServer({ env, inProcess: true }));
  await server.ok("get_serial_status");
  for (const text of [`${"y".repeat(99)}\n`.repeat(900), ""]) {
    for (const { path: port, write } of boards) {
      await write(`${text}end of ${text.length}\n`);
      await server.ok("wait_for_output", { port, patterns: [`end of ${text.length}`] });
      // This saves what is waiting.
      await server.ok("get_log_buffer_info", { port });
    }
  }
  const folders = namesIn(server.logFolder).map((name) => join(server.logFolder, name));
  const files = folders.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)));
  assert.ok(files.reduce((sum, file) => sum + Deno.statSync(file).size, 0) <= 1024 * 1024);
  const stored = files.map((file) => Deno.readTextFileSync(file)).join("");
  assert.equal(stored.match(/end of 0/g)?.length, 12, "a port whose file went begins another");
});
