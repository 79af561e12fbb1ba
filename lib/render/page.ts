import type { Line } from "../analysis/line.ts";
import type { TimeBound } from "../common/waiting.ts";
import type { Log } from "../log/log.ts";
import { Budget } from "./budget.ts";
import { plural, shorten } from "../common/text.ts";
import { formatLine, type LineStyle } from "./line_text.ts";

export interface PageRequest {
  /** It holds the lines after this one, up to `to`. */
  since: number;
  to: number;
  maxBytes: number;
  maxLines?: number;
  style: LineStyle;
  /** Changes or drops lines before they are counted. */
  select(lines: Line[]): Line[];
  /** Filters may pass over much. When the time is up, the page ends where it has come to. */
  time?: TimeBound;
}

export interface Page {
  lines: string[];
  /** Where the next page starts. It is `to` when nothing was cut. */
  cursor: number;
  lost: number;
}

const NOTE_BYTES = 90;

/** Lines oldest first, never folded, cut where the room ends. Lines that are gone are counted. */
export async function readPage(log: Log, request: PageRequest): Promise<Page> {
  const { to, style, maxLines = Infinity } = request;
  const page: Page = { lines: [], cursor: request.since, lost: 0 };
  const budget = new Budget(request.maxBytes - NOTE_BYTES);
  let count = 0;
  const passLost = (next: number): void => {
    const lost = next - page.cursor - 1;
    if (lost <= 0) return;
    const note = `(${plural(lost, "line")} lost: no longer in the buffer, and not on disk)`;
    page.lines.push(note);
    page.lost += lost;
    page.cursor = next - 1;
    budget.spend(note);
  };
  for await (const chunk of log.chunks(request.since + 1, to, request.time?.signal)) {
    const selected = new Map(request.select(chunk).map((line) => [line.number, line]));
    for (const { number } of chunk) {
      if (budget.left < 0) return page;
      passLost(number);
      const line = selected.get(number);
      if (line) {
        const text = formatLine(line, style);
        const fits = budget.fits(text);
        if (count === maxLines || (!fits && count > 0)) return page;
        page.lines.push(...fits ? [text] : cutLine(line, text, budget.left));
        budget.spend(text);
        count++;
      }
      page.cursor = number;
    }
    if (request.time?.remainingMs === 0) return page;
  }
  passLost(to + 1);
  return page;
}

/** A line that is longer than a whole reply is read in parts. */
function cutLine(line: Line, text: string, room: number): string[] {
  const shown = shorten(text, Math.max(room, 40));
  const rest = /…\[\+(\d+) chars\]$/.exec(shown)?.[1];
  return rest
    ? [shown, `(the rest: get_recent_logs since=${line.number - 1} offset=-${rest})`]
    : [shown];
}
