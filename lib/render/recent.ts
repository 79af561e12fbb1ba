/** The replies of `get_recent_logs` in text. */
import { crashLinesOf } from "../analysis/crashes/crash.ts";
import { type Line, quoted } from "../analysis/line.ts";
import { plural, shorten, sizeOf } from "../common/text.ts";
import type { TimeBound } from "../common/waiting.ts";
import { SHELL_PROMPT_END } from "../console/prompts.ts";
import type { Log } from "../log/log.ts";
import { PortLog } from "../log/port_log.ts";
import { withoutCoreDumps } from "../log/query/dump_lines.ts";
import type { LineFilter } from "../log/query/line_filter.ts";
import { type LineRange, type TimeSpan, unfinishedIn, within } from "../log/query/line_range.ts";
import { newestLines } from "../log/query/repeats.ts";
import type { Body, Fact } from "../session/result.ts";
import { condensedNote, Condenser, NOTE_BYTES } from "./condense.ts";
import type { LineStyle } from "./line_text.ts";
import { readPage } from "./page.ts";

/** A page shows an unfinished line only once it has stood, or it would come twice in a flood. */
const STANDING_MS = 250;

export interface RecentView extends LineRange {
  times?: TimeSpan;
  filter: LineFilter;
  /** The unfinished line, if it has stood since the last clear. */
  clearedText: string | undefined;
  maxLines: number;
  style: LineStyle;
  time: TimeBound;
}

export function hiddenFact(hidden: number): Fact {
  return hidden && `hidden by filters: ${hidden}`;
}

/** For a read that the call's limit has stopped at the line `reached`. */
export function timeUpNote(reached: number, to: number): string[] {
  if (reached >= to) return [];
  return [
    `(time ran out at line ${reached} of ${to}: call again with since=${reached} for the rest)`,
  ];
}

export function showUnfinished(log: Log, view: RecentView, maxBytes: number): string[] {
  const lines = unfinishedIn(log, view, view.clearedText);
  return view.filter.apply(view.times ? within(view.times, lines) : lines)
    .map(({ text }) => shorten(quoted(text), maxBytes / 4));
}

/** `offset` is where in its first line the page begins. */
export async function showPage(
  log: Log,
  view: RecentView & { offset?: number; movesPosition?: boolean },
  maxBytes: number,
): Promise<Body> {
  const { filter, times } = view;
  const stands = log instanceof PortLog &&
    (log.quietMs >= STANDING_MS || SHELL_PROMPT_END.test(log.unfinished));
  const last = stands ? showUnfinished(log, view, maxBytes) : [];
  const fromOffset = (line: Line): Line =>
    line.number === view.since + 1 ? { ...line, text: line.text.slice(view.offset) } : line;
  const { lines, cursor, lost } = await readPage(log, {
    ...view,
    maxBytes: maxBytes - sizeOf(last),
    select: (lines) =>
      withoutCoreDumps(log, filter.apply(times ? within(times, lines) : lines)).map(fromOffset),
  });
  const more = view.to - cursor;
  const hidden = hiddenFact(filter.hidden);
  return {
    facts: [`cursor: ${cursor}`, more && `more: ${more}`, lost && `lost: ${lost}`, hidden],
    lines: more > 0 ? lines : [...lines, ...last],
    read: view.movesPosition ? { line: cursor } : undefined,
  };
}

export async function showNewest(
  log: Log,
  view: RecentView & { dedup: number; hidesEarlierRuns?: boolean },
  maxBytes: number,
): Promise<Body> {
  const last = showUnfinished(log, view, maxBytes);
  const wanted = view.maxLines - last.length;
  const { entries, since } = await newestLines(log, { ...view, wanted, signal: view.time.signal });
  const earlier = view.hidesEarlierRuns && entries.length < wanted && since === log.runStart
    ? [`(earlier runs stored ${plural(since + 1 - log.oldest, "line")}: history=true reads them)`]
    : [];
  const room = maxBytes - sizeOf([...earlier, ...last]) - NOTE_BYTES;
  const condenser = new Condenser(room, view.style, crashLinesOf(log.knownEvents.crashes));
  condenser.add(entries);
  const condensed = condenser.finish();
  const stoppedShort = entries.length < wanted && since > view.since;
  return {
    facts: [
      `cursor: ${view.to}`,
      hiddenFact(view.filter.hidden),
      stoppedShort && `looked back to line ${since + 1}`,
    ],
    lines: [
      ...earlier,
      ...condensedNote(condensed, (entries[0]?.line.number ?? 1) - 1),
      ...condensed.lines,
      ...last,
    ],
  };
}
