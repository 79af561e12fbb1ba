import { type Line, quoted } from "../analysis/line.ts";
import { formatDay, formatTimeOfDay } from "../common/time.ts";
import type { FoldedLine } from "../log/query/repeats.ts";

/** What stands before the bar. */
export interface LineStyle {
  port?: string;
  numbers?: boolean;
  time?: "clock" | "date";
}

/** Device text stands behind a bar and a marker does not, so neither can pass for the other. */
export function formatLine(line: Line, style: LineStyle, mark: string = ""): string {
  const lead = [
    style.port,
    style.numbers && line.number,
    style.time === "date" && formatDay(line.time),
    style.time && formatTimeOfDay(line.time),
    mark,
  ].filter(Boolean).join(" ");
  return line.marker ? `${lead} ${line.text}`.trimStart() : quoted(line.text, lead);
}

export function formatFolded({ line, count }: FoldedLine, style: LineStyle): string {
  return formatLine(line, style, count > 1 ? `×${count}` : "");
}
