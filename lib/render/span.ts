/** What a reply says of the time that it looked at, and of what lies outside it. */
import { plural, sizeOf } from "../common/text.ts";
import { formatDay, formatTimeOfDay } from "../common/time.ts";
import type { Log } from "../log/log.ts";
import type { LineRange } from "../log/query/line_range.ts";
import type { Body, Result } from "../session/result.ts";
import type { Selection } from "../session/source.ts";

/** Room for the span among a reply's facts. */
const SPAN_BYTES = 50;

export function formatMoment(time: number, withDay: boolean = true): string {
  return `${withDay ? `${formatDay(time)} ` : ""}${formatTimeOfDay(time).slice(0, 8)}`;
}

/** The times of the first and the last line, where those are known. */
async function describeSpan(
  log: Log,
  { since, to }: LineRange,
): Promise<string | undefined> {
  const first = Math.max(since + 1, log.oldest);
  if (!log.hasTimes || first > to) return undefined;
  const [start, end] = [await log.timeOf(first), await log.timeOf(to)];
  if (start === undefined || end === undefined) return undefined;
  const isOneDay = formatDay(start) === formatDay(end);
  return `${formatMoment(start, log.hasDays)} to ${formatMoment(end, log.hasDays && !isOneDay)}`;
}

/** For a selection by time. */
export async function outsideNote({ source, since, to, times }: Selection): Promise<string[]> {
  const { log, isFile } = source;
  if (!times) return [];
  const outside = log.last + 1 - log.oldest - (to - since);
  const isOff = !log.history && !isFile;
  if (outside <= 0) return isOff ? ["(SERIAL_LOG_DIR is off, so only the buffer was read)"] : [];
  const holder = isFile ? "the file holds" : isOff ? "the buffer holds" : "stored logs hold";
  const all = await describeSpan(log, { since: 0, to: log.last });
  const start = since < to ? "" : "no line came in that span; ";
  return [`(${start}${holder} ${plural(outside, "more line")}${all ? `, in all ${all}` : ""})`];
}

/** A result about one log. It names the log and, for a selection by time or if asked, its span. */
export async function selectionResult(
  selection: Selection,
  { show, ...rest }: Result,
  withSpan: boolean = selection.times !== undefined,
): Promise<Result> {
  const { board, label, log } = selection.source;
  const span = withSpan ? await describeSpan(log, selection) : undefined;
  const notes = [...selection.source.notes, ...await outsideNote(selection)];
  const spent = (span ? SPAN_BYTES : 0) + sizeOf(notes);
  return {
    ...rest,
    board,
    label,
    async show(maxBytes): Promise<Body> {
      const { facts = [], lines, ...body } = await show(maxBytes - spent);
      return { ...body, facts: [...facts, span && `span: ${span}`], lines: [...notes, ...lines] };
    },
  };
}
