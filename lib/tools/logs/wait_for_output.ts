import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import type { Board } from "../../ports/board.ts";
import { DEFAULT_WAIT_MS } from "../../console/response.ts";
import { PatternScan, type Position } from "../../console/pattern_scan.ts";
import { type Checkpoint, checkpointOf, waitOn } from "../../console/wait.ts";
import { blockOf } from "../../log/line_block.ts";
import { escapeControls, plural, shorten, sizeOf } from "../../common/text.ts";
import { delay, formatDuration } from "../../common/time.ts";
import { checkedCursor } from "../../log/query/line_range.ts";
import { formatLine } from "../../render/line_text.ts";
import { showWait } from "../../render/output.ts";
import { portReply } from "../../render/reply.ts";
import {
  countArgument,
  defineTool,
  msArgument,
  portArgument,
  READS,
  type Reply,
  type Tool,
} from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";

const MAX_PATTERNS = 50;
/** How far before its start a wait that timed out looks for a match that it just missed. */
const JUST_BEFORE_LINES = 200;
const LAST_OUTPUT_LINES = 3;

export const waitForOutput: Tool = defineTool({
  name: "wait_for_output",
  description: "Waits until any pattern matches new output, counting what came since your last " +
    "command, wait or clear. A crash, reboot or unplug ends it early. Without patterns it is a " +
    "delay that returns what came.",
  annotations: READS,
  schema: z.strictObject({
    port: portArgument,
    patterns: z.array(z.string()).max(MAX_PATTERNS).optional().describe(
      "Regexes, matched per line",
    ),
    literal: z.boolean().optional(),
    timeout_ms: msArgument.describe("Default 10000"),
    since: countArgument,
    allow_reboot: z.boolean().optional().describe("Go on through one reboot or replug"),
  }),
  needs: ({ port, patterns }) => port || patterns?.length ? "reading" : "optional",
  async run(args, context) {
    const { port, patterns: sources = [], literal, timeout_ms: wanted = DEFAULT_WAIT_MS, since } =
      args;
    if (sources.includes("")) {
      throw new Error("An empty pattern matches anything. Leave patterns out for a delay.");
    }
    const patterns = sources.map((source) => compilePattern(source, { literal }));
    const timeoutMs = Math.min(wanted, context.remainingMs);
    if (patterns.length === 0 && !port && (!context.ownedRegistry || context.boards.length !== 1)) {
      return await plainDelay(context, timeoutMs, wanted);
    }
    const board = await context.board(port);
    const bookmark = context.reader.bookmark(board);
    const from = since === undefined
      ? bookmark.position
      : { line: checkedCursor(board.log, since) };
    const known = reckonedWith(context, board, from);
    // A client that knows the port to be away is waiting for it to come back, and boot.
    const awaitsReturn = args.allow_reboot ||
      (board.state === "waiting" && bookmark.told.gaps === board.gaps.count);
    const result = await waitOn(board, {
      from,
      known: awaitsReturn ? { ...known, boot: checkpointOf(board.log).boot + 1 } : known,
      timeoutMs,
      signal: context.signal,
      patterns,
      unfinished: "fresh",
      acrossGap: awaitsReturn,
    });
    context.signal.throwIfAborted();
    const { match } = result;
    const ended = result.ended === "timeout" && timeoutMs < wanted ? "running" : result.ended;
    const hints = ended === "timeout" ? nearMiss(board, patterns, from) : [];
    if (ended === "running") {
      hints.push(
        `(${formatDuration(wanted - timeoutMs)} are left: call again with this cursor as since)`,
      );
    }
    return await portReply(context, board, async (maxBytes) => {
      const matched = match
        ? [
          `matched: ${shorten(escapeControls(JSON.stringify(sources[match.pattern])), 80)}`,
          `${formatDuration(context.workshop.clock() - match.time)} ago`,
        ]
        : [];
      const room = maxBytes - sizeOf([...hints, ...matched]);
      const { lines, cursor } = await showWait(board, { ...result, after: from.line }, room);
      bookmark.advance({
        line: cursor,
        seen: match && match.line > cursor ? match.end.seen : undefined,
      });
      const shown = lines.length > 0 || patterns.length === 0 ? lines : lastOutput(board, room);
      return {
        facts: [`ended: ${ended}`, ...matched, `cursor: ${cursor}`],
        lines: [...hints, ...shown],
      };
    }, result.crash);
  },
});

/** A board that crashed since the last call and has not rebooted will not print the pattern. */
function reckonedWith(context: ToolContext, board: Board, from: Position): Checkpoint {
  const known = checkpointOf(board.log);
  const crash = board.log.timeline.crashes.at(-1);
  const halted = crash && crash.boot === known.boot && crash.firstLine > from.line &&
    crash.number > context.reader.bookmark(board).told.crash;
  return { boot: Math.max(known.boot, board.expectedBoot), crash: known.crash - (halted ? 1 : 0) };
}

function nearMiss({ log, dialogue }: Board, patterns: RegExp[], from: Position): string[] {
  if (patterns.length === 0) return [];
  const scan = new PatternScan(patterns, dialogue, undefined);
  const line = log.buffer.lines(from.line - JUST_BEFORE_LINES + 1, from.line)
    .findLast(({ number, text, ...rest }) =>
      scan.inBlock(blockOf({ ...rest, first: number, count: 1, text: `${text}\n` }))
    )?.number;
  return line
    ? [`(line ${line} matched before this wait began; since=${line - 1} includes it)`]
    : [];
}

function lastOutput({ log }: Board, maxBytes: number): string[] {
  const lines = log.buffer.lines(log.last - LAST_OUTPUT_LINES + 1)
    .map((line) =>
      shorten(formatLine(line, {}), Math.min(200, maxBytes / (LAST_OUTPUT_LINES + 1)))
    );
  return lines.length > 0 ? ["(nothing new; the last output was)", ...lines] : ["(no output)"];
}

async function plainDelay(context: ToolContext, ms: number, wanted: number): Promise<Reply> {
  await delay(ms, context.signal);
  const unread = (context.ownedRegistry ? context.boards : []).flatMap((board) => {
    const count = board.log.last - context.reader.bookmark(board).position.line;
    return count > 0 ? [`${escapeControls(board.label)}  ${plural(count, "line")} to read`] : [];
  });
  return {
    text: [
      `ended: ${ms < wanted ? "running" : "timeout"}  waited: ${formatDuration(ms)}`,
      ...unread,
    ].join("\n"),
  };
}
