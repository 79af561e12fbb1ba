import type { Log } from "../log.ts";
import {
  bootRange,
  checkedCursor,
  type LineRange,
  rangeWithin,
  type TimeSpan,
} from "./line_range.ts";
import type { TimeBound } from "../../common/waiting.ts";

/** The arguments that choose lines. Where several are given, a line must fit them all. */
export interface SpanRequest {
  since?: number;
  boot?: number;
  /** It reaches into every run. */
  times?: TimeSpan;
}

/** The lines that a call asks for. With nothing given, they begin after the line `cleared`. */
export async function spanOf(
  log: Log,
  { since, boot, times }: SpanRequest,
  cleared: number,
  time: TimeBound,
): Promise<LineRange> {
  const ranges: LineRange[] = [];
  if (times) ranges.push(await rangeWithin(log, times));
  if (boot !== undefined) ranges.push(bootRange(log, await log.events(time), boot));
  if (since || (since === 0 && !times)) {
    ranges.push({ since: checkedCursor(log, since), to: log.last });
  }
  if (ranges.length === 0) return { since: cleared, to: log.last };
  const start = Math.max(...ranges.map((range) => range.since));
  return { since: start, to: Math.max(start, Math.min(...ranges.map((range) => range.to))) };
}
