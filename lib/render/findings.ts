import { type Line, quoted } from "../analysis/line.ts";
import { byteLength, shorten, sizeOf } from "../common/text.ts";
import { formatDay, formatTimeOfDay } from "../common/time.ts";
import type { Log } from "../log/log.ts";
import type { Findings } from "../log/query/find.ts";
import type { LineMatcher } from "../log/query/line_matcher.ts";
import type { Body } from "../session/result.ts";
import { Budget } from "./budget.ts";
import { formatLine, type LineStyle } from "./line_text.ts";
import { hiddenFact, timeUpNote } from "./recent.ts";

const NOTE_BYTES = 100;

export interface FindingsView extends Findings {
  log: Log;
  style: LineStyle;
  /** How many lines are shown on each side of a match. */
  context: number;
  maxResults: number;
  reachesBack: boolean;
}

export async function showFindings(view: FindingsView, maxBytes: number): Promise<Body> {
  const { total, lost, unfinished, reached, to } = view;
  const last = unfinished.slice(0, view.maxResults)
    .map(({ text }) => quoted(excerpt(text, view.matcher, maxBytes / 4)));
  const rest = timeUpNote(reached, to);
  const { lines, count } = await showMatches(
    view,
    maxBytes - NOTE_BYTES - sizeOf([...last, ...rest]),
  );
  return {
    facts: [
      reached < to && "ended: running",
      `matches: ${total + unfinished.length}${reached < to ? " so far" : ""}`,
      count < total && `shown: newest ${count + last.length}`,
      lost > 0 && `lost: ${lost}`,
      hiddenFact(view.hidden),
      `cursor: ${reached}`,
    ],
    lines: [...reachNote(view), ...rest, ...lines, ...last],
  };
}

function reachNote({ log, oldest, reachesBack, lost }: FindingsView): string[] {
  if (!oldest || !(reachesBack || lost > 0)) return [];
  const moment = `${formatDay(oldest.time)} ${formatTimeOfDay(oldest.time).slice(0, 8)}`;
  const cause = log.history ? "" : "; SERIAL_LOG_DIR is off";
  return [`(searched back to line ${oldest.number}, ${moment}${cause})`];
}

/** The newest matches that fit, each with its context. `>` marks a match among context. */
async function showMatches(
  view: FindingsView,
  maxBytes: number,
): Promise<{ lines: string[]; count: number }> {
  const { matches } = view;
  const numbers = new Set(matches.map(({ number }) => number));
  const lineBytes = Math.max(
    60,
    maxBytes / Math.min(matches.length * (view.context > 0 ? 3 : 1), 16) - 60,
  );
  const format = (line: Line): string =>
    formatLine(
      { ...line, text: excerpt(line.text, view.matcher, lineBytes) },
      view.style,
      view.context > 0 && numbers.has(line.number) ? ">" : "",
    );
  const shown = new Map<number, string>();
  const budget = new Budget(maxBytes);
  for (const match of matches.toReversed()) {
    const around = view.context === 0 ? [match] : await view.log.read(
      Math.max(view.since + 1, match.number - view.context),
      Math.min(view.to, match.number + view.context),
    );
    // Nearest first, so that a context too big for the reply still shows its match.
    const distance = ({ number }: Line): number => Math.abs(number - match.number);
    const added = around.filter(({ number }) => !shown.has(number)).sort((a, b) =>
      distance(a) - distance(b)
    )
      .map((line) => [line.number, format(line)] as const);
    if (shown.size > 0 && !budget.fits(...added.map(([, text]) => text))) break;
    for (const [number, text] of added) {
      if (!budget.take(text)) break;
      shown.set(number, text);
    }
  }
  return {
    lines: [...shown].sort(([a], [b]) => a - b).map(([, text]) => text),
    count: matches.filter(({ number }) => shown.has(number)).length,
  };
}

/** A long line is cut around its match. */
function excerpt(text: string, matcher: LineMatcher, maxBytes: number): string {
  if (byteLength(text) <= maxBytes) return text;
  const start = Math.max(0, Math.ceil((matcher.match(text)?.end ?? 0) - maxBytes / 4));
  return shorten(start > 0 ? `…${text.slice(start).toWellFormed()}` : text, maxBytes);
}
