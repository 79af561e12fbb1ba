import type { Line } from "../../analysis/line.ts";
import type { Log } from "../log.ts";
import { withoutCoreDumps } from "./dump_lines.ts";
import type { LineFilter } from "./line_filter.ts";
import type { LineRange } from "./line_range.ts";

/** How far back a look at the newest lines goes to find enough of them. */
const MAX_LOOK_BACK = 200_000;

/** A line, or several folded into it. */
export interface FoldedLine {
  line: Line;
  count: number;
}

/**
 * Folds each line into an equal one among the last `window` entries, and drops blank lines. An
 * entry moves to where its newest line stood, and the very newest folds only into its neighbour.
 */
export function foldRepeats(lines: readonly Line[], window: number): FoldedLine[] {
  const entries: FoldedLine[] = [];
  const shown = window === 0 ? lines : lines.filter(({ text }) => text.trim() !== "");
  for (const line of shown) {
    const reach = line.marker ? 0 : line === shown.at(-1) ? Math.min(window, 1) : window;
    let count = 1;
    for (let index = entries.length - 1; index >= Math.max(0, entries.length - reach); index--) {
      if (entries[index].line.marker) break;
      if (entries[index].line.text !== line.text) continue;
      count += entries.splice(index, 1)[0].count;
      break;
    }
    entries.push({ line, count });
  }
  return entries;
}

export interface NewestRequest extends LineRange {
  wanted: number;
  filter: LineFilter;
  /** The window of `foldRepeats`. */
  dedup: number;
  signal?: AbortSignal;
}

/** Reads backwards in growing steps. `since` is how far it went. */
export async function newestLines(
  log: Log,
  request: NewestRequest,
): Promise<{ entries: FoldedLine[]; since: number }> {
  const { wanted, filter, dedup, signal } = request;
  const earliest = Math.max(request.since, request.to - MAX_LOOK_BACK);
  let kept: Line[] = [];
  let entries: FoldedLine[] = [];
  let since = request.to;
  // Filters reach into history for enough lines. Repeats alone fold only within the buffer.
  const isEnough = (): boolean =>
    entries.length >= wanted || (kept.length >= wanted && since < log.buffer.oldest);
  for (let step = Math.min(wanted * 2, MAX_LOOK_BACK); since > earliest && !isEnough(); step *= 4) {
    const to = since;
    since = Math.max(earliest, to - step, to >= log.buffer.oldest ? log.buffer.oldest - 1 : 0);
    const older = await Array.fromAsync(
      log.chunks(since + 1, to, signal),
      (lines) => withoutCoreDumps(log, filter.apply(lines)),
    );
    kept = older.flat().concat(kept);
    entries = foldRepeats(kept, dedup);
  }
  return { entries: entries.slice(Math.max(0, entries.length - wanted)), since };
}
