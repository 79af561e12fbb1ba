import type { Level } from "../../analysis/levels.ts";
import type { Line } from "../../analysis/line.ts";
import type { TimeBound } from "../../common/waiting.ts";
import type { Settings } from "../../config/settings.ts";
import type { Log } from "../log.ts";
import { LineFilter } from "./line_filter.ts";
import { LineMatcher } from "./line_matcher.ts";
import { type LineRange, type TimeSpan, unfinishedIn, within } from "./line_range.ts";
import { search, type SearchResult } from "./search.ts";

export interface FindRequest extends LineRange {
  pattern: RegExp;
  level?: Level;
  times?: TimeSpan;
  filters: Pick<Settings, "include" | "exclude">;
  /** The unfinished line, if it has stood since the last clear. */
  clearedText?: string;
  maxResults: number;
  /** Sees every match in order, and returns those that count. */
  visit?(lines: Line[]): Line[];
  time: TimeBound;
}

export interface Findings extends LineRange, SearchResult {
  matcher: LineMatcher;
  /** How many matches the filters have hidden. */
  hidden: number;
  /** The unfinished line, if it matches. It is in neither `total` nor `matches`. */
  unfinished: Line[];
}

/** A search as the agent asks for it: with a level, times, the filters and the unfinished line. */
export async function find(log: Log, request: FindRequest): Promise<Findings> {
  const { since, to, level, times, filters, maxResults, visit, time } = request;
  const matcher = new LineMatcher([request.pattern], level);
  // The filters let crashes pass, so they must know those of earlier runs.
  if ((filters.include || filters.exclude) && since < log.runStart) await log.events(time);
  const filter = new LineFilter(log, filters, level);
  const select = (lines: Line[]): Line[] => filter.apply(times ? within(times, lines) : lines);
  // A number in the unfinished line may lack its last digits.
  const unfinished = visit ? [] : select(
    unfinishedIn(log, request, request.clearedText).filter(({ text }) => matcher.match(text)),
  );
  const isTimed = times?.some(Number.isFinite);
  const result = await search(log, {
    since,
    to,
    matcher,
    level,
    isLevelAlone: request.pattern.source === "(?:)" && !visit && !filters.include &&
      !filters.exclude && !isTimed,
    maxResults: Math.max(0, maxResults - unfinished.length),
    select: visit ? (lines) => visit(select(lines)) : filter.active || isTimed ? select : undefined,
    time,
  });
  const { hidden } = filter;
  return {
    since,
    to,
    ...result,
    matcher,
    hidden,
    unfinished: result.reached < to ? [] : unfinished,
  };
}
