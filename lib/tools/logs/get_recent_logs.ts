import { z } from "zod";
import { escapeControls } from "../../common/text.ts";
import { LineFilter } from "../../log/query/line_filter.ts";
import { checkedCursor, parseMoment } from "../../log/query/line_range.ts";
import { readScreen } from "../../log/screen.ts";
import type { Board } from "../../ports/board.ts";
import { allPortsResult, showAllPorts } from "../../render/all_ports.ts";
import { type RawFormat, rawView } from "../../render/raw_bytes.ts";
import { type RecentView, showNewest, showPage } from "../../render/recent.ts";
import { showScreen } from "../../render/screen.ts";
import { selectionResult } from "../../render/span.ts";
import type { Bookmark } from "../../session/bookmark.ts";
import type { Call } from "../../session/call.ts";
import type { Result } from "../../session/result.ts";
import {
  liveSource,
  meansAll,
  reachesBack,
  select,
  type Selection,
  type Source,
  sourcesOf,
} from "../../session/source.ts";
import {
  countArgument,
  defineTool,
  levelArgument,
  logArguments,
  READS,
  type Tool,
} from "../tool.ts";

const DEFAULT_LINES = 200;

const schema = z.strictObject({
  ...logArguments,
  lines: z.int().min(1).optional().describe("Default 200"),
  since: countArgument,
  unread: z.boolean().optional().describe("Page from your read position, and move it"),
  level: levelArgument.describe("This and worse"),
  boot: z.int().optional(),
  date: z.string().optional().describe("Page one stored day, YYYY-MM-DD"),
  timestamps: z.boolean().optional(),
  format: z.enum(["text", "escaped", "hex", "screen"]).optional().describe(
    "escaped, hex: raw bytes; screen: as a terminal shows it",
  ),
  offset: z.int().optional().describe("As a cut reply gives it"),
});
type Args = z.output<typeof schema>;

export const getRecentLogs: Tool = defineTool({
  name: "get_recent_logs",
  description:
    "The newest lines, with repeats folded (×count). With since, unread, from or date: an " +
    "unfolded page, oldest first. To find something, prefer query_serial_logs or summarize_logs. " +
    "What follows | is device text.",
  annotations: READS,
  schema,
  ports: ({ file }) => file ? "none" : undefined,
  async run(args, call) {
    const { format = "text", unread, date, offset } = args;
    if (unread && args.since !== undefined) throw new Error("Pass since or unread, not both.");
    if (date && (args.from || args.to)) throw new Error("Pass date, or from and to.");
    if ((format !== "text" || unread) && (args.file || meansAll(args))) {
      throw new Error(`${unread ? "unread" : `format=${format}`} needs one live port.`);
    }
    if (format !== "text") {
      const board = await call.board(args.port);
      if (format === "screen") return await screenResult(args, board);
      return rawResult(args, format, board, call.bookmark(board));
    }
    if (date) parseMoment("date", date, call.now);
    const choice = date ? { ...args, from: date, to: date } : args;
    const isPage = Boolean(args.since !== undefined || unread || choice.from);
    const { dedup } = call.settings;
    const sources = unread
      ? [liveSource(call, await call.board(args.port))]
      : await sourcesOf(call, choice);
    const views = await Promise.all(sources.map((source) => viewOf(call, source, choice)));
    if (meansAll(args)) {
      return await allPortsResult(views, (room) => showAllPorts(views, { isPage, dedup }, room));
    }
    const [[{ log, hidesEarlierRuns }], [view]] = [sources, views];
    return await selectionResult(view, {
      show: (maxBytes) =>
        isPage
          ? showPage(log, { ...view, offset, movesPosition: unread }, maxBytes)
          : showNewest(log, { ...view, dedup, hidesEarlierRuns }, maxBytes),
    });
  },
});

async function viewOf(call: Call, source: Source, args: Args): Promise<Selection & RecentView> {
  const { log, board, clearedText, name } = source;
  if (args.date && board && !log.history) {
    throw new Error("date needs stored logs, and SERIAL_LOG_DIR is off. Use since.");
  }
  const start = args.unread ? call.bookmark(board!).position.line : source.cleared;
  const selection = await select(call, source, args, start);
  if (args.unread) selection.since = Math.min(selection.to, Math.max(selection.since, start));
  const { include, exclude } = call.settings;
  // Filters let crashes pass, so they must know those of earlier runs.
  if ((args.level || include || exclude) && selection.since < log.runStart) {
    await log.eventsIn(selection, call);
  }
  const isTimed = args.timestamps ?? (meansAll(args) || (!args.date && reachesBack(args)));
  return {
    ...selection,
    clearedText,
    filter: new LineFilter(log, call.settings, args.level),
    maxLines: args.lines ?? DEFAULT_LINES,
    style: {
      port: meansAll(args) ? escapeControls(name) : undefined,
      numbers: true,
      time: isTimed && log.hasTimes ? "clock" : undefined,
    },
    time: call,
  };
}

async function screenResult(args: Args, board: Board): Promise<Result> {
  if (args.date || reachesBack(args) || args.level || args.boot || args.since) {
    throw new Error("format=screen shows the screen as it is now. Leave the other filters out.");
  }
  const cursor = board.log.last;
  const screen = await readScreen(board.log);
  return {
    board,
    show(maxBytes) {
      const { facts = [], lines } = showScreen(screen, maxBytes);
      return { facts: [...facts, `cursor: ${cursor}`], lines };
    },
  };
}

function rawResult(args: Args, format: RawFormat, board: Board, bookmark: Bookmark): Result {
  if (args.date || reachesBack(args) || args.level || args.boot !== undefined) {
    throw new Error(`Raw bytes have no date, level or boot. Leave those out, or use format=text.`);
  }
  const { log } = board;
  const cleared = bookmark.cleared.byte;
  const since = args.unread ? bookmark.position.line : args.since;
  let from = args.offset ??
    (since === undefined ? undefined : log.rawOffsetAfter(checkedCursor(log, since)));
  if (args.unread && args.offset === undefined) from = Math.max(from!, bookmark.rawOffset, cleared);
  const maxRows = args.lines ?? DEFAULT_LINES;
  return {
    board,
    show(maxBytes) {
      const { facts = [], lines, end } = rawView(log, format, { from, cleared }, maxRows, maxBytes);
      const cursor = end < log.raw.end ? since ?? log.runStart : log.last;
      return {
        facts: [...facts, `cursor: ${cursor}`],
        lines,
        rawRead: args.unread ? end : undefined,
      };
    },
  };
}
