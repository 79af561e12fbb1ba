import { type LogLine, noteOf } from "../lines/line_store.ts";
import type { Settings } from "../settings.ts";

/** One line, or a run of repeats that shows its newest. */
export interface Row {
  first: LogLine;
  line: LogLine;
  count: number;
}

export interface FoldRules {
  fold: Settings["fold"];
  /** Such as a line that a click led to, or one of a fold that was opened. */
  standsAlone(line: LogLine): boolean;
}

export function idOf({ port, position }: Pick<LogLine, "port" | "position">): string {
  return `${port.id}:${position}`;
}

/** Whether a line repeats the one right before it on its port. */
export function repeats(before: LogLine, line: LogLine, fold: FoldRules["fold"]): boolean {
  if (fold === "off" || before.port !== line.port || line.number !== before.number + 1) {
    return false;
  }
  if (line.text === "" || [before, line].some((one) => one.marker || noteOf(one))) return false;
  return fold === "exact"
    ? before.text === line.text
    : before.shape === line.shape && before.level === line.level;
}

/** Adds lines, which are in the order of reading, at one end of `rows`. */
export function addLines(
  rows: Row[],
  lines: LogLine[],
  backwards: boolean,
  { fold, standsAlone }: FoldRules,
): void {
  const joins = (before: LogLine, line: LogLine): boolean =>
    repeats(before, line, fold) && !standsAlone(before) && !standsAlone(line);
  if (backwards) rows.reverse();
  for (const line of lines) {
    const row = rows.at(-1);
    if (row && (backwards ? joins(line, row.first) : joins(row.line, line))) {
      rows[rows.length - 1] = {
        ...row,
        [backwards ? "first" : "line"]: line,
        count: row.count + 1,
      };
    } else rows.push({ first: line, line, count: 1 });
  }
  if (backwards) rows.reverse();
}
