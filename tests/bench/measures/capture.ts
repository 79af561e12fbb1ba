import assert from "node:assert/strict";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { type Driven, eachDriven, type Measure } from "../contenders.ts";
import type { RingSize } from "../drivers/driver.ts";
import { millisecondsOf, repeat } from "../figures.ts";
import { atLeast, besidePeers, under } from "../report.ts";
import { startPlayer } from "../rig/boards.ts";
import { meshLine } from "../rig/eventful_log.ts";
import {
  assertStored,
  historyFiles,
  LAST_WORDS,
  type LogFile,
  soakLines,
  writeLog,
} from "../rig/logs.ts";
import { megabytesOf } from "../rig/process_usage.ts";
import { startSession } from "../rig/session.ts";

/** This fits in 16 MiB, the most that ser2mcp can hold without loss. */
const LINES_WITH_WAIT = 250_000;
const LINES_WITHOUT_WAIT = 600_000;
const LINES_FOR_MESH = 250_000;
const STYLES = [{ name: "coloured", colour: true }, { name: "plain", colour: false }];

interface FloodOptions {
  waiting?: boolean;
  ring?: RingSize;
  settings?: Record<string, string>;
}

/** MB/s from the first byte until the server has counted the last, and any wait has answered. */
async function flood({ command, driver }: Driven, log: LogFile, options: FloodOptions = {}) {
  await using board = await startPlayer();
  await using session = await startSession(command, board.path, options.settings);
  await driver.open(session, options.ring);
  const floods = options.waiting ? 3 : 5;
  const rates = await repeat(floods, async () => {
    const received = await driver.startCounting(session);
    const wait = options.waiting ? driver.waitFor(session, LAST_WORDS) : undefined;
    const [, ms] = await Promise.all([
      wait,
      delay(50).then(() =>
        millisecondsOf(async () => {
          await Promise.all([board.play(log.path), wait]);
          await eventually(async () => assert.equal(await received(), log.bytes));
        })
      ),
    ]);
    return log.bytes / 1000 / ms;
  });
  if (driver.keepsHistory) assertStored(historyFiles(session.logFolder), log.plain, floods);
  return { rates, peakMegabytes: megabytesOf(session.pid, "VmHWM") };
}

export const captureWaiting: Measure = {
  needs: ["socat"],
  async run(report, contenders) {
    for (const { name, colour } of STYLES) {
      using log = writeLog(soakLines(LINES_WITH_WAIT), { colour });
      const ratesWith = (ring: RingSize) =>
        eachDriven(
          contenders,
          async (server) => (await flood(server, log, { waiting: true, ring })).rates,
        );
      report.compare(
        `Capture with a wait pending, ${name} lines`,
        "MB/s",
        await ratesWith("largest"),
        besidePeers("10 times faster", (ours, peer) => ours >= 10 * peer),
        atLeast(30, "MB/s"),
      );
      if (colour) {
        report.compare("The same, if a ring may keep only 4 KB", "MB/s", await ratesWith("small"));
      }
    }
  },
};

export const capture: Measure = {
  needs: ["socat"],
  async run(report, contenders) {
    const peaks = contenders.map(({ driver }): number[] | undefined => driver && []);
    for (const { name, colour } of STYLES) {
      using log = writeLog(soakLines(LINES_WITHOUT_WAIT), { colour });
      const all = await eachDriven(contenders, (server) => flood(server, log));
      const target = besidePeers("half as fast", (ours, peer) => ours >= peer / 2);
      const rates = all.map((result) => result?.rates);
      report.compare(`Capture with no wait, ${name} lines`, "MB/s", rates, target);
      all.forEach((result, index) => result && peaks[index]?.push(result.peakMegabytes));
    }
    report.compare("Memory, peak in a flood", "MB", peaks, under(250, "MB"));
  },
};

export const captureMesh: Measure = {
  needs: ["socat"],
  async run(report, [uartlens]) {
    using quiet = writeLog(soakLines(LINES_FOR_MESH));
    using busy = writeLog(soakLines(LINES_FOR_MESH, meshLine));
    const cases: [string, LogFile, string][] = [
      ["mesh rules off", quiet, "off"],
      ["detecting a profile (the default), no mesh traffic", quiet, ""],
      ["a profile set, no mesh traffic", quiet, "espnow"],
      ["a profile set, every tenth line a mesh frame", busy, "espnow"],
      ["a profile detected, every tenth line a mesh frame", busy, ""],
    ];
    for (const [name, log, SERIAL_TOPOLOGY] of cases) {
      const { rates } = await flood(uartlens as Driven, log, { settings: { SERIAL_TOPOLOGY } });
      report.alone(`Capture: ${name}`, "MB/s", rates);
    }
  },
};
