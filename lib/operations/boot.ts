import type { TimeBound } from "../common/waiting.ts";
import { DEFAULT_WAIT_MS, isStillPrinting } from "../console/response.ts";
import type { Sent } from "../console/send.ts";
import { waitOn, type WaitResult } from "../console/wait.ts";
import type { Board } from "../ports/board.ts";
import { limitOf } from "./intent.ts";

const BOOT_LOG_MS = 2000;

export interface BootWait {
  until?: RegExp;
  waitMs?: number;
  time: TimeBound;
}

export interface BootLog extends WaitResult {
  /** It lies after this line. */
  after: number;
  stillPrinting?: boolean;
}

/** Waits through one boot, with all its stages and a USB reconnect. */
export async function awaitBoot(
  board: Board,
  { marker, known }: Pick<Sent, "marker" | "known">,
  { until, waitMs = until ? DEFAULT_WAIT_MS : BOOT_LOG_MS, time }: BootWait,
  signal: AbortSignal,
): Promise<BootLog> {
  const result = await waitOn(board, {
    from: { line: marker },
    known,
    allowsBoot: true,
    timeoutMs: waitMs,
    limitMs: limitOf(time),
    signal,
    patterns: until && [until],
    acrossGap: true,
  });
  const stillPrinting = result.ended === "timeout" && isStillPrinting(board, waitMs) &&
    board.log.last > marker;
  const ended = result.ended === "timeout" && !until && !stillPrinting ? "idle" : result.ended;
  return { ...result, ended, after: marker, stillPrinting };
}
