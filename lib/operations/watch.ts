import { type Checkpoint, checkpointOf } from "../analysis/timeline.ts";
import type { TimeBound } from "../common/waiting.ts";
import { PatternScan, type Position } from "../console/pattern_scan.ts";
import { waitOn, type WaitResult } from "../console/wait.ts";
import { blockOf } from "../log/line_block.ts";
import type { Board } from "../ports/board.ts";

/** How far before its start a wait that timed out looks for a match that it just missed. */
const JUST_BEFORE_LINES = 200;

export interface WatchRequest {
  from: Position;
  /** The unfinished line at a clear, if the wait starts at one. It counts as old text. */
  cleared?: string;
  /** The boots, crashes and gaps that the caller has been told of. */
  told: Checkpoint & { gaps: number };
  patterns: RegExp[];
  timeoutMs: number;
  allowsReboot?: boolean;
  time: TimeBound;
}

export interface WatchOutcome extends WaitResult {
  after: number;
  /** A line that matched just before the wait began. */
  nearMiss?: number;
}

/** Waits for output that no write of the caller's has asked for. */
export async function watch(board: Board, request: WatchRequest): Promise<WatchOutcome> {
  const { from, cleared, told, patterns, time } = request;
  // A client that knows the port to be away is waiting for it to come back, and boot.
  const awaitsReturn = request.allowsReboot ||
    (board.state === "waiting" && told.gaps === board.capture.gaps.count);
  const result = await waitOn(board, {
    from: cleared && !from.seen ? { ...from, seen: cleared } : from,
    known: reckonedWith(board, request),
    allowsBoot: awaitsReturn || board.capture.awaitsBoot,
    timeoutMs: request.timeoutMs,
    limitMs: time.remainingMs,
    signal: time.signal,
    patterns,
    unfinished: cleared ? "unseen" : "fresh",
    acrossGap: awaitsReturn,
  });
  time.signal.throwIfAborted();
  if (cleared && result.line === from.line && result.unfinished.startsWith(cleared)) {
    result.unfinished = result.unfinished.slice(cleared.length);
  }
  const nearMiss = result.ended === "timeout" ? matchBefore(board, patterns, from) : undefined;
  return { ...result, after: from.line, nearMiss };
}

/** A board that crashed since the last call and has not rebooted will not print the pattern. */
function reckonedWith({ log: { timeline } }: Board, { from, told }: WatchRequest): Checkpoint {
  const known = checkpointOf(timeline);
  const crash = timeline.crashes.at(-1);
  const halted = crash && crash.boot === timeline.counts.boots && crash.firstLine > from.line &&
    crash.reportedAt > told.crash;
  return halted ? { ...known, crash: known.crash - 1 } : known;
}

function matchBefore(
  { log, dialogue }: Board,
  patterns: RegExp[],
  from: Position,
): number | undefined {
  if (patterns.length === 0) return undefined;
  const scan = new PatternScan(patterns, dialogue, undefined);
  return log.buffer.lines(from.line - JUST_BEFORE_LINES + 1, from.line)
    .findLast(({ number, text, ...rest }) =>
      scan.inBlock(blockOf({ ...rest, first: number, count: 1, text: `${text}\n` }))
    )?.number;
}
