import type { Problem } from "../../analysis/digest.ts";
import type { Level } from "../../analysis/levels.ts";
import type { Line } from "../../analysis/line.ts";
import { detached } from "../../common/detached.ts";
import { TimeSlicer } from "../../common/time.ts";
import type { TimeBound } from "../../common/waiting.ts";
import { linesAt } from "../line_block.ts";
import type { Log } from "../log.ts";
import type { LineMatcher } from "./line_matcher.ts";
import type { LineRange } from "./line_range.ts";
import { problemsIn, type Stretch, stretchesOf } from "./stretches.ts";

export interface SearchRequest extends LineRange {
  matcher: LineMatcher;
  maxResults: number;
  /** Drops matches that do not count. Without it only the kept ones are ever taken apart. */
  select?(lines: Line[]): Line[];
  /** The matcher takes only lines of this level or worse. */
  level?: Level;
  /** Each of the board's lines of that level counts, and no other line. */
  isLevelAlone?: boolean;
  time: TimeBound;
}

export interface SearchResult {
  total: number;
  /** The newest matches, oldest first. */
  matches: Line[];
  /** How many lines of the range are neither in memory nor on disk. */
  lost: number;
  /** The last line that it looked at. It is short of `to` when the time ran out. */
  reached: number;
  oldest?: { number: number; time: number };
}

const PROBLEMS: Partial<Record<Level, Problem[]>> = {
  error: ["error"],
  warning: ["error", "warning"],
};

/** It reads no file whose summary gives the answer. */
export async function search(log: Log, request: SearchRequest): Promise<SearchResult> {
  const { matcher, maxResults, select, time } = request;
  const result: SearchResult = {
    total: 0,
    matches: [],
    lost: request.to - request.since,
    reached: request.to,
  };
  const slicer = new TimeSlicer(time.signal);
  const newest = <Item>(items: Item[]): Item[] =>
    items.slice(Math.max(0, items.length - maxResults));
  // Most matches of a common pattern are pushed out by the next block's, and never taken apart.
  let latest = (): Line[] => [];
  const keepLatest = (): void => {
    result.matches.push(...latest().map((line) => ({ ...line, text: detached(line.text) })));
    result.matches.splice(0, result.matches.length - maxResults);
  };
  const add = (count: number, lines: () => Line[]): void => {
    result.total += count;
    if (count < maxResults) keepLatest();
    latest = lines;
  };
  const addLines = (lines: Line[]): void => {
    const kept = select?.(lines) ?? lines;
    add(kept.length, () => newest(kept));
  };
  const isTimeUp = (done: number): boolean => {
    if (!result.oldest || time.remainingMs > 0) return false;
    result.reached = done;
    result.lost -= request.to - done;
    return true;
  };

  const stretches = await stretchesOf(log, request, time.signal);
  const counts = stretches.map((stretch) => countIn(stretch, request));
  let later = counts.reduce<number>((sum, count = 0) => sum + count, 0);
  scanning: for (const [index, stretch] of stretches.entries()) {
    const { since, to } = stretch;
    const count = counts[index];
    later -= count ?? 0;
    if (isTimeUp(since)) break;
    const isOnlyCounted = count === 0 || (count !== undefined && later >= maxResults);
    const lines = isOnlyCounted ? [] : matchesIn(stretch, request);
    if (lines) {
      if (isOnlyCounted) result.total += count;
      else addLines(lines);
      result.oldest ??= { number: since + 1, time: await log.timeOf(since + 1) ?? 0 };
      result.lost -= to - since;
      await slicer.yieldIfDue();
      continue;
    }
    for await (const block of log.blocks(since + 1, to)) {
      if (isTimeUp(block.first - 1)) break scanning;
      result.oldest ??= { number: block.first, time: block.timeAt(0) };
      let offsets: number[] = [];
      for (const found of matcher.scan(block)) {
        offsets = offsets.length > 0 ? offsets.concat(found) : found;
        await slicer.yieldIfDue();
      }
      result.lost -= block.count;
      if (offsets.length === 0) continue;
      if (select) addLines(linesAt(block, offsets));
      else add(offsets.length, () => linesAt(block, newest(offsets)));
    }
  }
  keepLatest();
  return result;
}

/** How many matches it has, if its summary says. */
function countIn({ known }: Stretch, request: SearchRequest): number | undefined {
  if (!known) return undefined;
  if (!request.matcher.mayMatchIn(known.summary.trigrams)) return 0;
  const levels = request.level && PROBLEMS[request.level];
  if (!levels || !request.isLevelAlone || !known.isWhole) return undefined;
  return levels.reduce((sum, level) => sum + known.summary.problems[level], 0);
}

/** Its matches, if they are errors or warnings and its summary says where all of those are. */
function matchesIn(stretch: Stretch, { level, matcher }: SearchRequest): Line[] | undefined {
  const levels = level && PROBLEMS[level];
  const lines = levels && problemsIn(stretch, levels);
  return lines && matcher.filter(lines);
}
