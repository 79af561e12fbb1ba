import type { Board } from "../ports/board.ts";
import { DEFAULT_WAIT_MS } from "../console/response.ts";
import type { Sent } from "../console/send.ts";
import { waitOn, type WaitResult } from "../console/wait.ts";
import { showWait, unreadFact } from "../render/output.ts";
import type { Part } from "../render/reply.ts";
import type { ToolContext } from "../session/call.ts";

const BOOT_LOG_MS = 2000;

export interface BootWait {
  until?: RegExp;
  waitMs?: number;
}

/** Waits through one boot, with all its stages and a USB reconnect. */
export async function awaitBoot(
  context: ToolContext,
  board: Board,
  start: Pick<Sent, "marker" | "known">,
  { until, waitMs = until ? DEFAULT_WAIT_MS : BOOT_LOG_MS }: BootWait,
  signal: AbortSignal,
): Promise<WaitResult> {
  const timeoutMs = Math.min(waitMs, context.remainingMs || waitMs);
  const result = await waitOn(board, {
    from: { line: start.marker },
    known: { ...start.known, boot: start.known.boot + 1 },
    timeoutMs,
    signal,
    patterns: until && [until],
    acrossGap: true,
  });
  if (result.ended !== "timeout") return result;
  return { ...result, ended: timeoutMs < waitMs ? "running" : until ? "timeout" : "idle" };
}

export async function showBoot(
  context: ToolContext,
  board: Board,
  marker: number,
  result: WaitResult,
  maxBytes: number,
): Promise<Part> {
  const unread = unreadFact(context, board, marker);
  const { lines, cursor } = await showWait(board, { ...result, after: marker }, maxBytes);
  context.reader.bookmark(board).advance({ line: cursor });
  if (lines.every((line) => line.startsWith("["))) {
    lines.push(
      "The board printed nothing. It may have no auto-reset circuit (ask the person to press " +
        "reset), need longer (wait_for_output), or use another baud rate.",
    );
  }
  return { facts: [`ended: ${result.ended}`, `cursor: ${cursor}`, unread], lines };
}
