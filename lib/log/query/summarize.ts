import { Digest } from "../../analysis/digest.ts";
import { TimeSlicer } from "../../common/time.ts";
import type { TimeBound } from "../../common/waiting.ts";
import type { Log } from "../log.ts";
import { detailsOf } from "../store/segment_summary.ts";
import { blankCoreDumps, touchesCoreDump } from "./dump_lines.ts";
import type { LineRange } from "./line_range.ts";
import { stretchesOf } from "./stretches.ts";

export interface Summary {
  digest: Digest;
  /** How many lines of the range are neither in memory nor on disk. */
  lost: number;
  /** The last line that it looked at. It is short of the range's end when the time ran out. */
  reached: number;
}

export async function summarize(
  log: Log,
  { since, to }: LineRange,
  time: TimeBound,
  bootLines?: readonly number[],
): Promise<Summary> {
  const digest = new Digest(bootLines);
  const slicer = new TimeSlicer(time.signal);
  const { crashes } = log.knownEvents;
  let read = 0;
  for (const { known, ...stretch } of await stretchesOf(log, { since, to }, time.signal)) {
    const boots = bootLines?.filter((line) => line > stretch.since && line <= stretch.to) ?? [];
    const isPlain = known?.isWhole && !touchesCoreDump(crashes, stretch.since + 1, stretch.to);
    const snapshots = isPlain && detailsOf(known.segment).digests;
    // A summary knows nothing of the project's banners, or of boots that only earlier files explain.
    if (snapshots && boots.every((line) => snapshots.some((one) => one.firstLine === line))) {
      for (const snapshot of snapshots) digest.merge(snapshot);
      read += stretch.to - stretch.since;
      await slicer.yieldIfDue();
      continue;
    }
    for await (const block of log.blocks(stretch.since + 1, stretch.to)) {
      if (read > 0 && time.remainingMs <= 0) {
        return { digest, lost: block.first - 1 - since - read, reached: block.first - 1 };
      }
      for (const run of block.runs()) digest.add(blankCoreDumps(crashes, run));
      read += block.count;
      await slicer.yieldIfDue();
    }
  }
  return { digest, lost: to - since - read, reached: to };
}
