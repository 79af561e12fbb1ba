import { Digest } from "../../analysis/digest.ts";
import { TimeSlicer } from "../../common/time.ts";
import type { TimeBound } from "../../common/waiting.ts";
import type { Log } from "../log.ts";
import { blankCoreDumps } from "./dump_lines.ts";
import type { LineRange } from "./line_range.ts";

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
  for await (const block of log.blocks(since + 1, to)) {
    if (read > 0 && time.remainingMs <= 0) {
      to = block.first - 1;
      break;
    }
    for (const run of block.runs()) digest.add(blankCoreDumps(crashes, run));
    read += block.count;
    await slicer.yieldIfDue();
  }
  return { digest, lost: to - since - read, reached: to };
}
