import type { Problem } from "../../analysis/digest.ts";
import type { Line } from "../../analysis/line.ts";
import { TimeSlicer } from "../../common/time.ts";
import type { Log } from "../log.ts";
import type { Segment } from "../store/log_folder.ts";
import {
  detailsOf,
  linesAtPlaces,
  type SegmentSummary,
  summaryOf,
} from "../store/segment_summary.ts";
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

/** Its lines of these levels, markers too, if its summary says where all of them are. */
export function problemsIn({ known, since, to }: Stretch, levels: Problem[]): Line[] | undefined {
  if (!known) return undefined;
  const { places } = detailsOf(known.segment);
  if (!levels.every((level) => places[level])) return undefined;
  const wanted = levels.flatMap((level) => places[level]!)
    .filter(([number]) => number > since && number <= to).sort(([a], [b]) => a - b);
  return linesAtPlaces(known.segment, wanted);
}
