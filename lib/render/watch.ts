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
/** With less room than this, a port would show only the note on what was left out. */
const MIN_PORT_BYTES = 400;
const UNFINISHED_BYTES = 200;
/** The share of a reply for naming the ports that had no room. */
const LEFT_OUT_SHARE = 0.2;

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
  const [{ board, name, outcome }, ...others] = watches;
  const first = watchResult(board, outcome, request);
  const isBrief = outcome.ended === "match";
  const hasEnded = outcome.ended !== "timeout" && outcome.ended !== "running";
  return {
    ...first,
    async show(maxBytes): Promise<Body> {
      const { facts = [], read } = await first.show(maxBytes);
      const unfinished = outcome.unfinished
        ? [shorten(quoted(outcome.unfinished, escapeControls(name)), UNFINISHED_BYTES)]
        : [];
      const heard = others.filter(({ outcome: { after, line } }) => line > after);
      const rooms = roomsFor(heard.length, maxBytes - sizeOf(unfinished), isBrief);
      const ports = await Promise.all(rooms.map(async (room, index) => {
        const { board, name, outcome } = index === 0 ? watches[0] : heard[index - 1];
        const port = escapeControls(name);
        const shown = await condenseWait(board, outcome, room, { port, time: "clock" }, isBrief);
        return {
          notes: shown.notes.map((note) => `${port} ${note}`),
          lines: shown.lines.map((text, at) => ({ line: { text, time: shown.times[at] } })),
        };
      }));
      const cursors = heard.slice(rooms.length - 1)
        .map(({ name, outcome }) => `${escapeControls(name)}=${outcome.after}`).join(" ");
      const leftOut = `(more ports had lines; get_recent_logs pages them since: ${cursors})`;
      return {
        facts: [...facts, !hasEnded && `(on all ${watches.length} ports)`],
        lines: [
          ...outcome.ended === "running" ? ["(time is left: call again)"] : [],
          ...ports.flatMap(({ notes }) => notes),
          ...cursors ? [shorten(leftOut, maxBytes * LEFT_OUT_SHARE)] : [],
          ...inOrderOfTime(ports.flatMap(({ lines }) => lines)).map(({ line }) => line.text),
          ...unfinished,
        ],
        read,
        alsoRead: new Map(others.map(({ board, outcome }) => [board, { line: outcome.line }])),
      };
    },
  };
}

/** The room of the port that ended a wait, and then that of as many `others` as fit. */
function roomsFor(others: number, maxBytes: number, isBrief: boolean): number[] {
  const wanted = isBrief ? Math.min(maxBytes, BRIEF_BYTES) : maxBytes;
  const listed = maxBytes * (1 - LEFT_OUT_SHARE);
  const first = Math.max(wanted / (others + 1), Math.min(listed, BRIEF_BYTES / 2));
  const each = Math.max((wanted - first) / (others || 1), MIN_PORT_BYTES);
  const fitting = first + others * each <= maxBytes + 1
    ? others
    : Math.floor((listed - first) / each);
  return [first, ...Array(fitting).fill(each)];
}

function lastOutput({ log }: Board, maxBytes: number): string[] {
  const lines = log.buffer.lines(log.last - LAST_OUTPUT_LINES + 1)
    .map((line) =>
      shorten(formatLine(line, {}), Math.min(200, maxBytes / (LAST_OUTPUT_LINES + 1)))
    );
  return lines.length > 0 ? ["(nothing new; the last output was)", ...lines] : ["(no output)"];
}
