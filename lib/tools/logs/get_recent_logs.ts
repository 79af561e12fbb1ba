import { z } from "zod";
import { LineFilter } from "../../log/query/line_filter.ts";
import { checkedCursor, parseMoment } from "../../log/query/line_range.ts";
import { spanOf } from "../../log/query/span.ts";
import type { Board } from "../../ports/board.ts";
import { type RawFormat, rawView } from "../../render/raw_bytes.ts";
import { type RecentView, showNewest, showPage } from "../../render/recent.ts";
import type { Bookmark } from "../../session/bookmark.ts";
import type { Result } from "../../session/result.ts";
import {
  countArgument,
  defineTool,
  levelArgument,
  portArgument,
  READS,
  type Tool,
} from "../tool.ts";

const DEFAULT_LINES = 200;

const schema = z.strictObject({
  port: portArgument,
  lines: z.int().min(1).optional().describe("Default 200"),
  since: countArgument,
  unread: z.boolean().optional().describe("Page from your read position, and move it"),
  level: levelArgument.describe("This and worse"),
  boot: z.int().optional(),
  date: z.string().optional().describe("Page one stored day, YYYY-MM-DD"),
  timestamps: z.boolean().optional(),
  format: z.enum(["text", "escaped", "hex"]).optional().describe("escaped and hex show raw bytes"),
  offset: z.int().optional().describe("As a cut reply gives it"),
});
type Args = z.output<typeof schema>;

export const getRecentLogs: Tool = defineTool({
  name: "get_recent_logs",
  description: "The newest lines, with repeats folded (×count). With since, unread or date: an " +
    "unfolded page, oldest first. To find something, prefer query_serial_logs or summarize_logs.",
  annotations: READS,
  schema,
  async run(args, call) {
    const { format = "text", unread, date, offset } = args;
    if (unread && args.since !== undefined) throw new Error("Pass since or unread, not both.");
    const board = await call.board(args.port);
    const { log } = board;
    const bookmark = call.bookmark(board);
    if (format !== "text") return rawResult(args, format, board, bookmark);
    const day = date ? parseMoment("date", date, call.now) : undefined;
    if (day && !log.history) {
      throw new Error("date needs stored logs, and SERIAL_LOG_DIR is off. Use since.");
    }
    const start = unread ? bookmark.position.line : bookmark.cleared.line;
    const range = await spanOf(log, { ...args, times: day }, start, call);
    if (unread) range.since = Math.min(range.to, Math.max(range.since, start));
    const { include, exclude, dedup } = call.settings;
    // Filters let crashes pass, so they must know those of earlier runs.
    if ((args.level || include || exclude) && range.since < log.runStart) await log.events(call);
    const view = (): RecentView => ({
      ...range,
      day,
      filter: new LineFilter(log, call.settings, args.level),
      clearedText: bookmark.clearedText,
      maxLines: args.lines ?? DEFAULT_LINES,
      style: { numbers: true, time: args.timestamps ? "clock" : undefined },
      time: call,
    });
    const isPage = args.since !== undefined || unread || date;
    return {
      board,
      show: (maxBytes) =>
        isPage
          ? showPage(log, { ...view(), offset, movesPosition: unread }, maxBytes)
          : showNewest(log, { ...view(), dedup }, maxBytes),
    };
  },
});

function rawResult(args: Args, format: RawFormat, board: Board, bookmark: Bookmark): Result {
  if (args.date || args.level || args.boot !== undefined) {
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
