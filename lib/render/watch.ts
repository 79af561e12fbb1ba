import { escapeControls, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { WatchOutcome } from "../operations/watch.ts";
import type { Board } from "../ports/board.ts";
import type { Body, Result } from "../session/result.ts";
import { formatLine } from "./line_text.ts";
import { positionAfter, showWait } from "./output.ts";

const LAST_OUTPUT_LINES = 3;

/** `leftMs` is what remains of a wait that the call's limit has cut short. */
export function watchResult(
  board: Board,
  outcome: WatchOutcome,
  { sources, now, leftMs }: { sources: string[]; now: number; leftMs: number },
): Result {
  const { ended, match, nearMiss, crash } = outcome;
  const left = leftMs > 0 ? `${formatDuration(leftMs)} are` : "stored lines are";
  const hints = [
    nearMiss &&
    `(line ${nearMiss} matched before this wait began; since=${nearMiss - 1} includes it)`,
    ended === "running" && `(${left} left: call again with this cursor as since)`,
  ].filter((hint) => typeof hint === "string");
  const matched = !match ? [] : [
    `matched: ${shorten(escapeControls(JSON.stringify(sources[match.pattern])), 80)}`,
    `${formatDuration(now - match.time)} ago`,
  ];
  return {
    board,
    endedBy: crash,
    async show(maxBytes): Promise<Body> {
      const room = maxBytes - sizeOf([...hints, ...matched]);
      const { lines, cursor } = await showWait(board, outcome, room);
      const shown = lines.length > 0 || sources.length === 0 ? lines : lastOutput(board, room);
      return {
        facts: [`ended: ${ended}`, ...matched, `cursor: ${cursor}`],
        lines: [...hints, ...shown],
        read: positionAfter(cursor, outcome),
      };
    },
  };
}

function lastOutput({ log }: Board, maxBytes: number): string[] {
  const lines = log.buffer.lines(log.last - LAST_OUTPUT_LINES + 1)
    .map((line) =>
      shorten(formatLine(line, {}), Math.min(200, maxBytes / (LAST_OUTPUT_LINES + 1)))
    );
  return lines.length > 0 ? ["(nothing new; the last output was)", ...lines] : ["(no output)"];
}
