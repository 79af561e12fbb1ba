import assert from "node:assert/strict";
import { join } from "node:path";
import { delay } from "../../../lib/common/time.ts";
import { openPty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import type { Measure } from "../contenders.ts";
import { UARTLENS_DRIVER } from "../drivers/uartlens.ts";
import { millisecondsOf, repeat } from "../figures.ts";
import { under } from "../report.ts";
import { startSession, UARTLENS } from "../rig/session.ts";

/** Uneven, so that they fall into step with no timer of the server's. */
const ABSENCES_MS = [130, 170, 240, 310, 420, 560, 790, 1130, 2270];
const PRINT_EVERY_MS = 2;

export const replug: Measure = {
  needs: [],
  async run(report) {
    using folder = scratchFolder();
    const link = join(folder.path, "port");
    await using boards = new AsyncDisposableStack();
    let board = boards.use(openPty({ link }));
    await using session = await startSession(UARTLENS, link);
    await UARTLENS_DRIVER.open(session);
    const times = await repeat(ABSENCES_MS.length, async (cycle) => {
      await board.close();
      assert.match(await session.call("wait_for_output", { patterns: ["never"] }), /disconnect/);
      await delay(ABSENCES_MS[cycle]);
      board = boards.use(openPty({ link }));
      const words = `back from absence ${cycle}`;
      const timer = setInterval(() => board.write(`${words}\r\n`), PRINT_EVERY_MS);
      return await millisecondsOf(() => UARTLENS_DRIVER.waitFor(session, words))
        .finally(() => clearInterval(timer));
    });
    report.alone("From a port reappearing to its first line", "ms", times, under(150, "ms"));
  },
};
