import { TimeSlicer } from "../../common/time.ts";
import type { Log } from "../log.ts";
import type { Segment } from "../store/log_folder.ts";
import { type SegmentSummary, summaryOf } from "../store/segment_summary.ts";
import type { LineRange } from "./line_range.ts";

export interface Stretch extends LineRange {
  /** Where a summary covers these lines. It is `whole` if it covers no others. */
  known?: { segment: Segment; summary: SegmentSummary; isWhole: boolean };
}

/** A range in consecutive pieces, cut where summaries begin and end. */
export async function stretchesOf(
  log: Log,
  { since, to }: LineRange,
  signal: AbortSignal,
): Promise<Stretch[]> {
  const stretches: Stretch[] = [];
  const slicer = new TimeSlicer(signal);
  const segments = [...log.history?.segments ?? []];
  let done = since;
  for (const [index, segment] of segments.entries()) {
    if (segment.first > to || segments[index + 1]?.first <= since + 1) continue;
    const summary = summaryOf(segment);
    await slicer.yieldIfDue();
    if (!summary) continue;
    const start = Math.max(done, segment.first - 1);
    const end = Math.min(to, segment.first - 1 + summary.count);
    if (end <= start) continue;
    if (start > done) stretches.push({ since: done, to: start });
    const known = { segment, summary, isWhole: end - start === summary.count };
    stretches.push({ since: start, to: done = end, known });
  }
  // One that was out of date is made again.
  log.history?.summarizeWhenIdle();
  return done < to ? [...stretches, { since: done, to }] : stretches;
}
