import type { Line } from "../../analysis/line.ts";
import type { PortLog } from "../port_log.ts";
import type { Settings } from "../../config/settings.ts";
import { LineFilter } from "./line_filter.ts";
import type { FoldedLine } from "../../render/line_text.ts";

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

/** The buffer as a look at the newest lines shows it to the agent. */
export function recentView(
  log: PortLog,
  settings: Settings,
): { entries: FoldedLine[]; hidden: number } {
  const filter = new LineFilter(log, settings);
  const entries = foldRepeats(filter.apply(log.buffer.lines()), settings.dedup);
  return { entries, hidden: filter.hidden };
}
