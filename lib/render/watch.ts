import { quoted } from "../analysis/line.ts";
import { escapeControls, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { WatchOutcome } from "../operations/watch.ts";
import type { Board } from "../ports/board.ts";
import type { Body, Result } from "../session/result.ts";
import { inOrderOfTime } from "./all_ports.ts";
import { formatLine } from "./line_text.ts";
import { condenseWait, positionAfter, showWait } from "./output.ts";

const LAST_OUTPUT_LINES = 3;
/** What all ports together get once the wait has matched. */
const BRIEF_BYTES = 1700;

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
      const { lines, cursor } = await showWait(board, outcome, room, ended === "match");
      const shown = lines.length > 0 || sources.length === 0 ? lines : lastOutput(board, room);
      return {
        facts: [`ended: ${ended}`, ...matched, `cursor: ${cursor}`],
        lines: [...hints, ...shown],
        read: positionAfter(cursor, outcome),
      };
    },
  };
}

/** For a wait on every port. The first is the port that ended it, if any did. */
export function allWatchesResult(
  watches: readonly { board: Board; name: string; outcome: WatchOutcome }[],
  request: Parameters<typeof watchResult>[2],
): Result {
  const [{ board, outcome }, ...others] = watches;
  const first = watchResult(board, outcome, request);
  const isBrief = outcome.ended === "match";
  const hasEnded = outcome.ended !== "timeout" && outcome.ended !== "running";
  return {
    ...first,
    async show(maxBytes): Promise<Body> {
      const { facts = [], read } = await first.show(maxBytes);
      const room = (isBrief ? Math.min(maxBytes, BRIEF_BYTES) : maxBytes) / watches.length;
      const ports = await Promise.all(watches.map(async ({ board, name, outcome }) => {
        const port = escapeControls(name);
        const shown = await condenseWait(board, outcome, room, { port, time: "clock" }, isBrief);
        const unfinished = outcome.unfinished && shorten(quoted(outcome.unfinished, port), 200);
        return {
          notes: shown.notes.map((note) => `${port} ${note}`),
          lines: shown.lines.map((text, at) => ({ line: { text, time: shown.times[at] } })),
          unfinished: unfinished || [],
        };
      }));
      return {
        facts: [...facts, !hasEnded && `(on all ${watches.length} ports)`],
        lines: [
          ...outcome.ended === "running" ? ["(time is left: call again)"] : [],
          ...ports.flatMap(({ notes }) => notes),
          ...inOrderOfTime(ports.flatMap(({ lines }) => lines)).map(({ line }) => line.text),
          ...ports.toReversed().flatMap(({ unfinished }) => unfinished),
        ],
        read,
        alsoRead: new Map(others.map(({ board, outcome }) => [board, { line: outcome.line }])),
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
