import type { Line } from "../../analysis/line.ts";
import { linesAt } from "../line_block.ts";
import type { LineMatcher } from "./line_matcher.ts";
import type { TimeBound } from "../../common/waiting.ts";
import type { Log } from "../log.ts";
import { TimeSlicer } from "../../common/time.ts";
import { detached } from "../../common/detached.ts";
import type { LineRange } from "./line_range.ts";

export interface SearchRequest extends LineRange {
  matcher: LineMatcher;
  maxResults: number;
  /** Drops matches that do not count. Without it only the kept ones are ever taken apart. */
  select?(lines: Line[]): Line[];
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

export async function search(log: Log, request: SearchRequest): Promise<SearchResult> {
  const { matcher, maxResults, select } = request;
  const result: SearchResult = {
    total: 0,
    matches: [],
    lost: request.to - request.since,
    reached: request.to,
  };
  const slicer = new TimeSlicer(request.time.signal);
  for await (const block of log.blocks(request.since + 1, request.to)) {
    if (result.oldest && request.time.remainingMs <= 0) {
      result.reached = block.first - 1;
      result.lost -= request.to - result.reached;
      break;
    }
    result.oldest ??= { number: block.first, time: block.timeAt(0) };
    const offsets: number[] = [];
    for (const found of matcher.scan(block)) {
      for (const offset of found) offsets.push(offset);
      await slicer.yieldIfDue();
    }
    result.lost -= block.count;
    if (offsets.length === 0) continue;
    const newest = <Item>(items: Item[]): Item[] =>
      items.slice(Math.max(0, items.length - maxResults));
    const lines = select ? select(linesAt(block, offsets)) : linesAt(block, newest(offsets));
    result.total += select ? lines.length : offsets.length;
    result.matches.push(...newest(lines).map((line) => ({ ...line, text: detached(line.text) })));
    result.matches.splice(0, result.matches.length - maxResults);
  }
  return result;
}
