import * as fc from "fast-check";
import assert from "node:assert/strict";
import { join } from "node:path";
import { History } from "../../lib/log/store/history.ts";
import { LogFolder } from "../../lib/log/store/log_folder.ts";
import { PortLog } from "../../lib/log/port_log.ts";
import { scratchFolder } from "../support/scratch.ts";

async function openLog(folder: LogFolder, clock = Date.now, port = "board") {
  const log = new PortLog({
    clock,
    bufferLines: 3,
    bufferBytes: 64,
    history: new History(folder, port),
  });
  await log.resume();
  return Object.assign(log, {
    say: (text: string) => log.ingest(new TextEncoder().encode(text)),
    async [Symbol.asyncDispose]() {
      log.endStream();
      await log.flush();
    },
  });
}

const namesIn = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

Deno.test("a log of format 1 opens whole, also with a last line that a kill cut short", async () => {
  using folder = scratchFolder();
  Deno.mkdirSync(join(folder.path, "board"));
  Deno.writeTextFileSync(
    join(folder.path, "board", "2027-01-02.000000000041.log"),
    "# uartlens log 1 2027-01-02 UTC+05:30\n10:00:00.250 | héllo | there\n10:00:01.000 * [TX] help\n10:00:01.000 | \n10:00:02.0",
  );
  await using log = await openLog(new LogFolder(folder.path, 0));
  log.say("new\n");
  const lines = await log.read(1, log.last);
  assert.deepEqual(lines.slice(0, 3), [
    {
      number: 41,
      time: Date.parse("2027-01-02T04:30:00.250Z"),
      text: "héllo | there",
      marker: false,
    },
    { number: 42, time: Date.parse("2027-01-02T04:30:01Z"), text: "[TX] help", marker: "TX" },
    { number: 43, time: Date.parse("2027-01-02T04:30:01Z"), text: "", marker: false },
  ]);
  assert.deepEqual([lines[3].number, lines[3].text], [44, "new"]);
});

Deno.test("any range reads back as it was said, through midnights and clock changes", async () => {
  const step = fc.record({
    lines: fc.array(fc.constantFrom("", "a", "é | b", "12:00:00.000 | c"), {
      minLength: 1,
      maxLength: 30,
      size: "max",
    }),
    jumpMs: fc.constantFrom(0, 1, 3_600_000, -3_600_000, 86_400_000, -86_400_000),
    marker: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step), fc.nat(100), fc.nat(200), async (steps, from, to) => {
      using folder = scratchFolder();
      let time = new Date(2027, 0, 2, 23, 59, 59, 999).getTime();
      const logFolder = Object.assign(new LogFolder(folder.path, 0), { segmentBytes: 200 });
      await using log = await openLog(logFolder, () => time);
      const said: object[] = [];
      for (const { lines, jumpMs, marker } of steps) {
        time += jumpMs;
        if (marker) said.push({ number: log.mark("TX", "x"), time, text: "[TX] x", marker: "TX" });
        log.say(`${lines.join("\n")}\n`);
        for (const text of lines) said.push({ number: said.length + 1, time, text, marker: false });
      }
      assert.deepEqual(await log.read(from + 1, Math.min(to, log.last)), said.slice(from, to));
    }),
    { seed: 9, numRuns: 60 },
  );
});

Deno.test("a new day starts a new file", async () => {
  using folder = scratchFolder();
  let time = new Date(2027, 0, 2, 23, 59, 59, 999).getTime();
  await using log = await openLog(new LogFolder(folder.path, 0), () => time++);
  log.say("before\n");
  log.say("after\n");
  await log.flush();
  assert.deepEqual(namesIn(join(folder.path, "board")), [
    "2027-01-02.000000000001.log",
    "2027-01-03.000000000002.log",
  ]);
});

Deno.test("past the limit the oldest files of the largest port go, and no file of the user's", async () => {
  using folder = scratchFolder();
  const logFolder = new LogFolder(folder.path, 0.1);
  const foreign = join(folder.path, "loud", "2020-01-01.000000000000.log");
  Deno.mkdirSync(join(folder.path, "loud"));
  Deno.writeTextFileSync(foreign, "my own notes\n".repeat(20_000));
  {
    await using quiet = await openLog(logFolder, Date.now, "quiet");
    quiet.say("precious\n");
  }
  await using loud = await openLog(new LogFolder(folder.path, 0.1), Date.now, "loud");
  for (let round = 0; round < 20; round++) loud.say("0123456789 0123456789\n".repeat(2000));
  await loud.flush();
  const stored = loud.history!.segments.reduce(
    (sum, { path }) => sum + Deno.statSync(path).size,
    0,
  );
  assert.ok(stored <= 0.1 * 2 ** 20 && stored > 0.05 * 2 ** 20, `${stored}`);
  assert.equal(namesIn(join(folder.path, "loud")).length, loud.history!.segments.length + 1);
  assert.equal(namesIn(join(folder.path, "quiet")).length, 1);
  assert.equal((await loud.read(1, loud.last)).at(-1)!.number, 40_000);
});

Deno.test("lines that could not be saved leave a hole, and later lines keep their numbers", async () => {
  using folder = scratchFolder();
  await using log = await openLog(new LogFolder(folder.path, 0));
  Deno.writeTextFileSync(join(folder.path, "board"), "in the way");
  log.say("one\ntwo\n");
  await log.flush();
  assert.equal(log.history!.writer.unsaved, 2);
  Deno.removeSync(join(folder.path, "board"));
  log.say("three\nfour\nfive\nsix\n");
  assert.deepEqual((await log.read(1, 3)).map(({ number, text }) => [number, text]), [[
    3,
    "three",
  ]]);
  assert.equal(log.history!.writer.problem, undefined);
});

Deno.test("readers that run at once, on a file that grows, each get their own range", async () => {
  using folder = scratchFolder();
  await using log = await openLog(new LogFolder(folder.path, 0));
  const textOf = (number: number) => number % 9000 === 0 ? "\\u202e".repeat(16_384) : `é ${number}`;
  const ranges = await fc.sample(fc.tuple(fc.nat(40_000), fc.nat(20_000)), { seed: 6, numRuns: 8 });
  for (let round = 0; round < 3; round++) {
    const added = Array.from({ length: 40_000 }, (_, at) => textOf(log.last + at + 1));
    log.say(`${added.join("\n").replaceAll("\\u202e", "\u202e")}\n`);
    await Promise.all(ranges.map(async ([back, length]) => {
      const from = Math.max(1, log.last - back * (round + 1));
      const lines = await log.read(from, Math.min(log.last, from + length));
      assert.equal(lines.length, Math.min(log.last - from, length) + 1);
      assert.ok(
        lines.every(({ number, text }, at) => number === from + at && text === textOf(number)),
      );
    }));
  }
});
