import { type Line, quoted } from "../analysis/line.ts";
import { byteLength, shorten, sizeOf } from "../common/text.ts";
import type { Log } from "../log/log.ts";
import { PortLog } from "../log/port_log.ts";
import type { Findings } from "../log/query/find.ts";
import type { LineMatcher } from "../log/query/line_matcher.ts";
import type { Body } from "../session/result.ts";
import { inOrderOfTime } from "./all_ports.ts";
import { Budget } from "./budget.ts";
import { formatLine, type LineStyle } from "./line_text.ts";
import { hiddenFact, timeUpNote } from "./recent.ts";
import { formatMoment } from "./span.ts";

const NOTE_BYTES = 100;

export interface FindingsView extends Findings {
  log: Log;
  style: LineStyle;
}

export interface FindingsOptions {
  /** How many lines are shown on each side of a match. */
  context: number;
  maxResults: number;
  reachesBack: boolean;
}

interface Shown {
  view: FindingsView;
  line: Line;
  text: string;
}

/** The matches in one log, or in those of all ports if their style names the port. */
export async function showFindings(
  views: readonly FindingsView[],
  options: FindingsOptions,
  maxBytes: number,
): Promise<Body> {
  const sum = (count: (view: FindingsView) => number): number =>
    views.reduce((total, view) => total + count(view), 0);
  const countOf = ({ total, unfinished }: FindingsView): number => total + unfinished.length;
  const last = views.flatMap(({ unfinished, matcher, style }) =>
    unfinished.map(({ text }) =>
      quoted(excerpt(text, matcher, maxBytes / 4 / views.length), style.port)
    )
  ).slice(0, options.maxResults);
  const notes = views.flatMap((view) =>
    [...reachNote(view, options), ...timeUpNote(view.reached, view.to)]
      .map((note) => view.style.port ? `${view.style.port} ${note}` : note)
  );
  const { lines, count } = await showMatches(
    views,
    { ...options, maxResults: options.maxResults - last.length },
    maxBytes - NOTE_BYTES - sizeOf([...last, ...notes]),
  );
  const isCut = views.some(({ reached, to }) => reached < to);
  const lost = sum(({ lost }) => lost);
  return {
    facts: [
      isCut && "ended: running",
      `matches: ${sum(countOf)}${isCut ? " so far" : ""}`,
      count < sum(({ total }) => total) && `shown: newest ${count + last.length}`,
      lost > 0 && `lost: ${lost}`,
      hiddenFact(sum(({ hidden }) => hidden)),
      views[0].style.port
        ? `(${views.map((view) => `${countOf(view)} on ${view.style.port}`).join(", ")})`
        : `cursor: ${views[0].reached}`,
    ],
    lines: [...notes, ...lines, ...last],
  };
}

function reachNote({ log, oldest, lost }: FindingsView, options: FindingsOptions): string[] {
  if (!oldest || !log.hasTimes || !(options.reachesBack || lost > 0)) return [];
  const cause = log instanceof PortLog && !log.history ? "; SERIAL_LOG_DIR is off" : "";
  const moment = formatMoment(oldest.time, log.hasDays);
  return [`(searched back to line ${oldest.number}, ${moment}${cause})`];
}

/** The newest matches that fit, each with its context. `>` marks a match among context. */
async function showMatches(
  views: readonly FindingsView[],
  { context, maxResults }: FindingsOptions,
  maxBytes: number,
): Promise<{ lines: string[]; count: number }> {
  const inOrder = <Item extends { line: Line }>(items: Item[]): Item[] => {
    const byNumber = items.toSorted((a, b) => a.line.number - b.line.number);
    return views.length > 1 ? inOrderOfTime(byNumber) : byNumber;
  };
  const keyOf = (view: FindingsView, { number }: Line): string => `${number} ${view.style.port}`;
  const all = inOrder(views.flatMap((view) => view.matches.map((line) => ({ view, line }))));
  const matches = all.slice(Math.max(0, all.length - maxResults));
  const keys = new Set(matches.map(({ view, line }) => keyOf(view, line)));
  const lineBytes = Math.max(
    60,
    maxBytes / Math.min(matches.length * (context > 0 ? 3 : 1), 16) - 60,
  );
  const shown = new Map<string, Shown>();
  const budget = new Budget(maxBytes);
  for (const { view, line: match } of matches.toReversed()) {
    const around = context === 0 ? [match] : await view.log.read(
      Math.max(view.since + 1, match.number - context),
      Math.min(view.to, match.number + context),
    );
    // Nearest first, so that a context too big for the reply still shows its match.
    const distance = ({ number }: Line): number => Math.abs(number - match.number);
    const added = around.filter((line) => !shown.has(keyOf(view, line)))
      .sort((a, b) => distance(a) - distance(b)).map((line): Shown => {
        const cut = { ...line, text: excerpt(line.text, view.matcher, lineBytes) };
        const mark = context > 0 && keys.has(keyOf(view, line)) ? ">" : "";
        return { view, line, text: formatLine(cut, view.style, mark) };
      });
    if (shown.size > 0 && !budget.fits(...added.map(({ text }) => text))) break;
    for (const entry of added) {
      if (!budget.take(entry.text)) break;
      shown.set(keyOf(view, entry.line), entry);
    }
  }
  return {
    lines: inOrder([...shown.values()]).map(({ text }) => text),
    count: keys.intersection(shown).size,
  };
}

/** A long line is cut around its match. */
function excerpt(text: string, matcher: LineMatcher, maxBytes: number): string {
  if (byteLength(text) <= maxBytes) return text;
  const start = Math.max(0, Math.ceil((matcher.match(text)?.end ?? 0) - maxBytes / 4));
  return shorten(start > 0 ? `…${text.slice(start).toWellFormed()}` : text, maxBytes);
}
