import { groupCrashes } from "../analysis/crashes/crash.ts";
import type { DecodedCrash } from "../analysis/crashes/decode_crash.ts";
import { type Events, eventsWithin } from "../analysis/timeline.ts";
import { bootRange, type LineRange } from "../log/query/line_range.ts";
import { summarize, type Summary } from "../log/query/summarize.ts";
import type { Call } from "./call.ts";
import { elfOf, type Selection, type Source } from "./source.ts";

/** More kinds of crash than this never fit in a digest. */
const MAX_KINDS = 50;

export interface LogSummary extends Summary, LineRange, Events {
  /** The latest crash of each kind, the latest kind first, and how often each came. */
  kinds: { crash: DecodedCrash; repeats: number }[];
  kindCount: number;
  recognisesBoots: boolean;
  patternProblem?: string;
  /** What earlier runs hold, for a digest of this whole run. */
  earlier?: Events & { lines: number };
}

export interface BootSummary extends Summary, LineRange {
  number: number;
}

export async function summaryOf(
  call: Call,
  { source, times, ...range }: Selection,
  isWholeRun: boolean,
): Promise<LogSummary> {
  const { log } = source;
  const { boots } = await (times ? log.eventsIn(range, call) : log.events(call));
  const summary = await summarize(log, range, call, boots.map(({ line }) => line));
  // A crash may lie in the unfinished line.
  const to = summary.reached === log.last ? log.last + 1 : summary.reached;
  const events = eventsWithin(log.knownEvents, range.since, to);
  const groups = groupCrashes(events.crashes);
  const latest = groups.slice(0, MAX_KINDS).map((group) => group.at(-1)!);
  const kinds = (await call.session.crashesOf(source, latest, elfOf(call, source)))
    .map((crash, index) => ({ crash, repeats: groups[index].length }));
  const earlier = isWholeRun && source.hidesEarlierRuns
    ? { ...eventsWithin(log.knownEvents, 0, log.runStart), lines: log.runStart + 1 - log.oldest }
    : undefined;
  const { recognisesBoots, patternProblem } = log.timeline;
  const found = { kinds, kindCount: groups.length, earlier, recognisesBoots, patternProblem };
  return { ...summary, ...range, ...events, ...found };
}

export async function compareWith(
  call: Call,
  { log }: Source,
  boot: number,
  baseline: number,
): Promise<BootSummary[]> {
  const events = await log.events(call);
  const ranges = [boot, baseline].map((number) => bootRange(log, events, number));
  if (ranges[0].number === ranges[1].number) {
    throw new Error("compare_boot names the boot itself. Use -1 for the one before.");
  }
  return await Promise.all(
    ranges.map(async (range) => ({ ...range, ...await summarize(log, range, call) })),
  );
}
