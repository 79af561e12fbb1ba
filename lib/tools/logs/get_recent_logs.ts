import { z } from "zod";
import { type Line, quoted } from "../../analysis/line.ts";
import type { Board } from "../../ports/board.ts";
import type { PortLog } from "../../log/port_log.ts";
import { shorten, sizeOf } from "../../common/text.ts";
import { condensedNote, Condenser, NOTE_BYTES } from "../../render/condense.ts";
import { crashLinesOf, levelArgument, LineFilter } from "../../log/query/line_filter.ts";
import {
  bootRange,
  checkedCursor,
  type LineRange,
  parseMoment,
  storedRange,
  type TimeSpan,
  unfinishedIn,
  within,
} from "../../log/query/line_range.ts";
import type { FoldedLine, LineStyle } from "../../render/line_text.ts";
import { readPage } from "../../render/page.ts";
import { type RawFormat, rawView } from "../../render/raw_bytes.ts";
import { foldRepeats } from "../../log/query/repeats.ts";
import { type Part, portReply } from "../../render/reply.ts";
import { countArgument, defineTool, portArgument, READS, type Tool } from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";

const DEFAULT_LINES = 200;
/** How far back a look at the newest lines goes to find enough of them. */
const MAX_LOOK_BACK = 200_000;
/** A page shows an unfinished line only once it has stood, or it would come twice in a flood. */
const STANDING_MS = 250;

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

interface View extends LineRange {
  day: TimeSpan | undefined;
  filter: LineFilter;
  maxLines: number;
  style: LineStyle;
  signal: AbortSignal;
}

export const getRecentLogs: Tool = defineTool({
  name: "get_recent_logs",
  description: "The newest lines, with repeats folded (×count). With since, unread or date: an " +
    "unfolded page, oldest first. To find something, prefer query_serial_logs or summarize_logs.",
  annotations: READS,
  schema,
  needs: () => "reading",
  async run(args, context) {
    const board = await context.board(args.port);
    const { format = "text" } = args;
    if (format !== "text") {
      return await portReply(
        context,
        board,
        (maxBytes) => showRaw(args, format, context, board, maxBytes),
      );
    }
    const day = args.date ? parseMoment("date", args.date, context.workshop.clock()) : undefined;
    const view: View = {
      ...await rangeOf(args, context, board, day),
      day,
      filter: new LineFilter(board.log, context.settings, args.level),
      maxLines: args.lines ?? DEFAULT_LINES,
      style: { numbers: true, time: args.timestamps ? "clock" : undefined },
      signal: context.signal,
    };
    const isPage = args.since !== undefined || args.unread || args.date;
    return await portReply(
      context,
      board,
      (maxBytes) =>
        isPage
          ? showPage(args, context, board, view, maxBytes)
          : showNewest(board.log, view, context.settings.dedup, maxBytes),
    );
  },
});

async function rangeOf(
  args: Args,
  context: ToolContext,
  board: Board,
  day: TimeSpan | undefined,
): Promise<LineRange> {
  const { log } = board;
  if (args.unread && args.since !== undefined) throw new Error("Pass since or unread, not both.");
  const ranges: LineRange[] = [];
  if (day) {
    if (!log.history) {
      throw new Error("date needs stored logs, and SERIAL_LOG_DIR is off. Use since.");
    }
    ranges.push(await storedRange(log, ...day));
  }
  if (args.boot !== undefined) ranges.push(bootRange(log, args.boot));
  if (args.unread) {
    ranges.push({ since: context.reader.bookmark(board).position.line, to: log.last });
  }
  if (args.since || (args.since === 0 && !args.date)) {
    ranges.push({ since: checkedCursor(log, args.since), to: log.last });
  }
  if (ranges.length === 0) return { since: log.cleared.line, to: log.last };
  const since = Math.max(...ranges.map((range) => range.since));
  return { since, to: Math.max(since, Math.min(...ranges.map((range) => range.to))) };
}

function showUnfinished(log: PortLog, view: View, maxBytes: number): string[] {
  return view.filter.apply(unfinishedIn(log, view)).map(({ text }) =>
    shorten(quoted(text), maxBytes / 4)
  );
}

async function showPage(
  args: Args,
  context: ToolContext,
  board: Board,
  view: View,
  maxBytes: number,
): Promise<Part> {
  const { log } = board;
  const { filter, day } = view;
  const stands = log.quietMs >= STANDING_MS || /[#$>] $/.test(log.unfinished);
  const last = stands && !day ? showUnfinished(log, view, maxBytes) : [];
  const fromOffset = (line: Line): Line =>
    line.number === view.since + 1 ? { ...line, text: line.text.slice(args.offset) } : line;
  const { lines, cursor, lost } = await readPage(log, {
    ...view,
    maxBytes: maxBytes - sizeOf(last),
    select: (lines) => filter.apply(day ? within(day, lines) : lines).map(fromOffset),
  });
  if (args.unread) context.reader.bookmark(board).advance({ line: cursor });
  const more = view.to - cursor;
  return {
    facts: [`cursor: ${cursor}`, more && `more: ${more}`, lost && `lost: ${lost}`, filter.fact],
    lines: more > 0 ? lines : [...lines, ...last],
  };
}

async function showNewest(
  log: PortLog,
  view: View,
  dedup: number,
  maxBytes: number,
): Promise<Part> {
  const last = showUnfinished(log, view, maxBytes);
  const wanted = view.maxLines - last.length;
  const { entries, since } = await newestEntries(log, view, wanted, dedup);
  const condenser = new Condenser(
    maxBytes - sizeOf(last) - NOTE_BYTES,
    view.style,
    crashLinesOf(log),
  );
  condenser.add(entries);
  const condensed = condenser.finish();
  const stoppedShort = entries.length < wanted && since > view.since;
  return {
    facts: [
      `cursor: ${view.to}`,
      view.filter.fact,
      stoppedShort && `looked back to line ${since + 1}`,
    ],
    lines: [
      ...condensedNote(condensed, (entries[0]?.line.number ?? 1) - 1),
      ...condensed.lines,
      ...last,
    ],
  };
}

/** Reads backwards in growing steps. `since` is how far it went. */
async function newestEntries(
  log: PortLog,
  view: View,
  wanted: number,
  dedup: number,
): Promise<{ entries: FoldedLine[]; since: number }> {
  const earliest = Math.max(view.since, view.to - MAX_LOOK_BACK);
  let kept: Line[] = [];
  let entries: FoldedLine[] = [];
  let since = view.to;
  // Filters reach into history for enough lines. Repeats alone fold only within the buffer.
  const isEnough = (): boolean =>
    entries.length >= wanted || (kept.length >= wanted && since < log.buffer.oldest);
  for (let step = Math.min(wanted * 2, MAX_LOOK_BACK); since > earliest && !isEnough(); step *= 4) {
    const to = since;
    since = Math.max(earliest, to - step, to >= log.buffer.oldest ? log.buffer.oldest - 1 : 0);
    const older = await Array.fromAsync(
      log.chunks(since + 1, to, view.signal),
      (lines) => view.filter.apply(lines),
    );
    kept = older.flat().concat(kept);
    entries = foldRepeats(kept, dedup);
  }
  return { entries: entries.slice(Math.max(0, entries.length - wanted)), since };
}

function showRaw(
  args: Args,
  format: RawFormat,
  context: ToolContext,
  board: Board,
  maxBytes: number,
): Part {
  const { log } = board;
  if (args.date || args.level || args.boot !== undefined) {
    throw new Error(`Raw bytes have no date, level or boot. Leave those out, or use format=text.`);
  }
  const bookmark = context.reader.bookmark(board);
  const since = args.unread ? bookmark.position.line : args.since;
  let from = args.offset ??
    (since === undefined ? undefined : log.rawOffsetAfter(checkedCursor(log, since)));
  if (args.unread && args.offset === undefined) {
    from = Math.max(from!, bookmark.rawOffset, log.cleared.byte);
  }
  const { facts, lines, end } = rawView(log, format, from, args.lines ?? DEFAULT_LINES, maxBytes);
  if (args.unread) bookmark.rawOffset = end;
  return {
    facts: [...facts, `cursor: ${end < log.raw.end ? since ?? log.runStart : log.last}`],
    lines,
  };
}
