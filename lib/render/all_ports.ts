/** Replies for `port: "*"`: the lines of every port in order of time, each with its port. */
import type { Line } from "../analysis/line.ts";
import { escapeControls, plural, shorten, sizeOf } from "../common/text.ts";
import { formatDay, formatTimeOfDay } from "../common/time.ts";
import { withoutCoreDumps } from "../log/query/dump_lines.ts";
import { within } from "../log/query/line_range.ts";
import { type FoldedLine, newestLines } from "../log/query/repeats.ts";
import type { Body, Result } from "../session/result.ts";
import type { Selection } from "../session/source.ts";
import { Budget } from "./budget.ts";
import { formatFolded } from "./line_text.ts";
import { hiddenFact, type RecentView, showUnfinished } from "./recent.ts";
import { factLine } from "./reply.ts";
import { formatMoment, outsideNote } from "./span.ts";

const NOTE_BYTES = 150;
const MAX_LINE_BYTES = 1000;

type PortView = Selection & RecentView;

interface Entry extends FoldedLine {
  view: PortView;
}

/** Lines of one moment keep the order that they have here. */
export function inOrderOfTime<Item extends { line: Pick<Line, "time"> }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => a.line.time - b.line.time);
}

/** A result about several logs. It says which of them hold more than the span. */
export async function allPortsResult(
  selections: readonly Selection[],
  show: Result["show"],
): Promise<Result> {
  const notes = (await Promise.all(
    selections.map(async (selection) =>
      (await outsideNote(selection)).map((note) =>
        `${escapeControls(selection.source.name)} ${note}`
      )
    ),
  )).flat();
  return {
    label: plural(selections.length, "port"),
    ports: selections.map(({ source }) => source),
    async show(maxBytes): Promise<Body> {
      const shown = new Budget(maxBytes / 4).first(notes);
      const body = await show(maxBytes - sizeOf(shown));
      return { ...body, lines: [...shown, ...body.lines] };
    },
  };
}

/** One after another, for what is no list of lines. Each has an equal share of the room. */
export async function showEach(results: readonly Result[], maxBytes: number): Promise<string[]> {
  return (await Promise.all(results.map(async ({ label = "", show }) => {
    const { facts = [], lines } = await show(maxBytes / results.length - label.length - 60);
    return [factLine([escapeControls(label), ...facts]), ...lines];
  }))).flat();
}

/** The newest lines, or the first of each view for a page. `dedup` folds only the newest. */
export async function showAllPorts(
  views: readonly PortView[],
  { isPage, dedup }: { isPage: boolean; dedup: number },
  maxBytes: number,
): Promise<Body> {
  const [{ maxLines }] = views;
  const read = await Promise.all(views.map(async (view) => {
    const entries = isPage ? await firstOf(view) : (await newestLines(view.source.log, {
      ...{ ...view, wanted: maxLines, dedup, signal: view.time.signal },
    })).entries;
    return entries.map((entry): Entry => ({ ...entry, view }));
  }));
  const all = inOrderOfTime(read.flat());
  const last = views.flatMap((view) =>
    showUnfinished(view.source.log, view, maxBytes / views.length)
      .map((text) => `${view.style.port} ${text}`)
  );
  const wanted = isPage ? all.slice(0, maxLines) : all.slice(-maxLines);
  const cursors = (of: (view: PortView) => number): string =>
    `cursors: ${views.map((view) => `${view.style.port}=${of(view)}`).join(" ")}`;
  const budget = new Budget(maxBytes - NOTE_BYTES - sizeOf([...last, cursors(({ to }) => to)]));
  const texts = wanted.map((entry) =>
    shorten(formatFolded(entry, entry.view.style), Math.min(MAX_LINE_BYTES, budget.left - 1))
  );
  const lines = isPage ? budget.first(texts) : budget.last(texts);
  const shown = isPage ? wanted.slice(0, lines.length) : wanted.slice(texts.length - lines.length);
  const next = isPage ? all[lines.length] : undefined;
  const cursorOf = (view: PortView): number =>
    next && all.slice(lines.length).some((entry) => entry.view === view)
      ? shown.findLast((entry) => entry.view === view)?.line.number ?? view.since
      : view.to;
  const more = views.reduce((sum, view) => sum + view.to - cursorOf(view), 0);
  const [start, end] = [shown[0]?.line.time, shown.at(-1)?.line.time];
  const cut = texts.length - lines.length;
  const nextTime = next && `${formatDay(next.line.time)}T${formatTimeOfDay(next.line.time)}`;
  return {
    facts: [
      more && `more: ${more}`,
      hiddenFact(views.reduce((sum, { filter }) => sum + filter.hidden, 0)),
      end && `span: ${formatMoment(start)} to ${formatMoment(end, end - start > 43_200_000)}`,
      cursors(cursorOf),
    ],
    lines: [
      ...!isPage && cut > 0 ? [`(${plural(cut, "earlier line")} did not fit; from pages)`] : [],
      ...lines,
      ...nextTime ? [`(go on with from=${nextTime}, or on one port with its cursor)`] : last,
    ],
  };
}

/** One more than a page holds, which shows where the next begins. */
async function firstOf(view: PortView): Promise<FoldedLine[]> {
  const { source, since, to, times, filter, maxLines, time } = view;
  const found: FoldedLine[] = [];
  for await (const chunk of source.log.chunks(since + 1, to, time.signal)) {
    const lines = withoutCoreDumps(source.log, filter.apply(times ? within(times, chunk) : chunk));
    for (const line of lines) found.push({ line, count: 1 });
    if (found.length > maxLines) break;
  }
  return found.slice(0, maxLines + 1);
}
