import assert from "node:assert/strict";
import { join } from "node:path";
import { formatDay, formatTimeOfDay } from "../../../lib/common/time.ts";
import { formatSegmentName, segmentHeader } from "../../../lib/log/store/history_format.ts";
import { fileNameFor } from "../../../lib/log/store/tee_file.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import type { Measure } from "../contenders.ts";
import { repeat, timeEach } from "../figures.ts";
import { type Target, under } from "../report.ts";
import { BOOTS, eventfulLines } from "../rig/eventful_log.ts";
import { routineLine, summariesMade, THE_ERROR } from "../rig/logs.ts";
import { megabytesOf } from "../rig/process_usage.ts";
import { startSession, UARTLENS } from "../rig/session.ts";

const LAUNCHES = 3;
const START = Date.parse("2026-03-09T00:00");
/** What a board says at 9600 baud. */
const MS_PER_LINE = 50;
const LINES_PER_SEGMENT = 57_600;

const FORMS: Record<string, { bytesPerLine: number; form(line: string, n: number): string }> = {
  "plain text": { bytesPerLine: 46, form: (line) => `${line}\n` },
  "colours, CRLF and timestamps": {
    bytesPerLine: 73,
    form: (line, n) => `${formatTimeOfDay(START + n * 10)} > \x1b[0;32m${line}\x1b[0m\r\n`,
  },
};

export const file: Measure = {
  needs: [],
  async run(report) {
    using folder = scratchFolder();
    const file = join(folder.path, "board.log");
    for (const [name, { bytesPerLine, form }] of Object.entries(FORMS)) {
      for (const megabytes of [10, 100]) {
        const lines = eventfulLines(Math.round(megabytes * 1e6 / bytesPerLine / BOOTS) * BOOTS);
        Deno.writeTextFileSync(file, lines.map(form).join(""));
        const size = Math.round(Deno.statSync(file).size / 1e6);
        const runs = await repeat(LAUNCHES, async () => {
          await using session = await startSession(UARTLENS, "", {
            SERIAL_FILE_ROOTS: folder.path,
          });
          const [ms] = await timeEach(1, async () => {
            const reply = await session.call("summarize_logs", { file });
            for (const part of [`boots: ${BOOTS}`, THE_ERROR]) {
              assert.ok(reply.includes(part), reply);
            }
          });
          return [ms, megabytesOf(session.pid, "VmHWM")];
        });
        const title = `Digest of a ${size} MB file, ${name}`;
        report.alone(title, "ms", runs.map(([ms]) => ms), under(3000, "ms"));
        report.alone(`${title}: peak memory`, "MB", runs.map(([, peak]) => peak), under(250, "MB"));
      }
    }
  },
};

/** Returns the time of the middle line. */
function storeHistory(folder: string, bytes: number) {
  Deno.mkdirSync(folder, { recursive: true });
  const texts = Array.from({ length: LINES_PER_SEGMENT }, (_, n) => routineLine(n));
  let done = 0;
  for (let written = 0; written < bytes; done += LINES_PER_SEGMENT) {
    const time = START + done * MS_PER_LINE;
    const text = texts.map((line, n) => `${formatTimeOfDay(time + n * MS_PER_LINE)} | ${line}\n`);
    const path = join(folder, formatSegmentName({ day: formatDay(time), first: done + 1 }));
    Deno.writeTextFileSync(path, segmentHeader(time) + text.join(""));
    written += Deno.statSync(path).size;
  }
  return START + done / 2 * MS_PER_LINE;
}

export const span: Measure = {
  needs: [],
  async run(report) {
    for (const [name, bytes] of [["100 MB", 1e8], ["1 GB", 1e9]] as const) {
      using folder = scratchFolder();
      await using pty = openPty({ link: join(folder.path, "board") });
      const middle = storeHistory(join(folder.path, fileNameFor(pty.path)), bytes);
      for (const minutes of [10, 100]) {
        const [from, to] = [middle, middle + minutes * 60_000 - 1].map((ms) =>
          new Date(ms).toISOString()
        );
        const times = await repeat(LAUNCHES, async () => {
          const settings = { SERIAL_LOG_DIR: folder.path, SERIAL_LOG_MAX_MB: "0" };
          await using session = await startSession(UARTLENS, pty.path, settings);
          await session.call("get_serial_status");
          return await timeEach(1, async () => {
            const reply = await session.call("summarize_logs", { from, to });
            assert.ok(reply.includes(`lines: ${minutes * 60_000 / MS_PER_LINE} `), reply);
          });
        });
        const targets = minutes === 10 ? [under(200, "ms")] : [];
        report.alone(
          `Digest of ${minutes} minutes in ${name} of history`,
          "ms",
          times.flat(),
          ...targets,
        );
      }
    }
  },
};

export const largeSearch: Measure = {
  needs: [],
  async run(report) {
    using folder = scratchFolder();
    await using pty = openPty({ link: join(folder.path, "board") });
    storeHistory(join(folder.path, fileNameFor(pty.path)), 5e9);
    const settings = { SERIAL_LOG_DIR: folder.path, SERIAL_LOG_MAX_MB: "0" };
    const time = async (name: string, args: object, target: Target) => {
      await using session = await startSession(UARTLENS, pty.path, settings);
      const times = await timeEach(1, async () => {
        const reply = await session.call("query_serial_logs", { history: true, ...args });
        assert.match(reply, /matches: 0 {2}cursor/);
      });
      report.alone(`${name} in 5 GB of history, as a server's first call`, "ms", times, target);
    };
    await time(
      "A plain search, with no summaries yet,",
      { pattern: "bus stuck" },
      under(3000, "ms"),
    );
    {
      await using session = await startSession(UARTLENS, pty.path, settings);
      await session.call("get_serial_status");
      const times = await timeEach(1, () => summariesMade(folder.path));
      report.alone("Summing up 5 GB of history in idle time", "ms", times);
    }
    await time("A plain search", { pattern: "bus stuck" }, under(3000, "ms"));
    await time("A search by level", { level: "error" }, under(1000, "ms"));
  },
};
