import type { DecodedCrash } from "../analysis/crashes/decode_crash.ts";
import { type Boot, describeBootLoop, eventsAfter, eventsWithin } from "../analysis/timeline.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { Board } from "../ports/board.ts";
import type { Telling } from "./bookmark.ts";
import type { Call } from "./call.ts";
import { overruledSettings } from "./overruled_settings.ts";
import type { Result } from "./result.ts";

/** The numbers of boots and crashes go on from earlier runs, which may have to be read first. */
const INDEX_WAIT_MS = 5000;

/** What happened on a port that its session has not been told of. */
export interface News {
  /** The latest of `count`. One that `ended` the call may have been told before. */
  crash?: { crash: DecodedCrash; count: number; ended: boolean };
  /** The latest of `count`. It is the `first` if the run began with it. */
  boot?: { boot: Boot; count: number; first: boolean; loop?: string };
  /** How long before the call's write they came, for those that did. */
  earlierMs?: { crash?: number; boot?: number };
  /** The exit code of a command that had timed out. It is `earlier` than the call's own. */
  exit?: { code: number; earlier: boolean };
  gap?: { text: string; count: number };
  /** Why the port is not open, unless the gap says so. */
  problem?: string;
  /** Its settings that are not in force on the port. */
  overruled: string[];
  /** There are boots or crashes whose numbers are not known yet. A later reply tells them. */
  withheld?: boolean;
  /** What the session has been told once the reply is delivered. */
  told: Telling;
}

export async function newsOf(
  call: Call,
  board: Board,
  { endedBy, covers, wroteAt, ownGaps = 0 }: Omit<Result, "show">,
): Promise<News> {
  const { log, capture } = board;
  const bookmark = call.bookmark(board);
  const { told } = bookmark;
  const hasEvents = (): boolean =>
    bookmark.latest.boot > told.boot || bookmark.latest.crash > told.crash;
  if (!log.isIndexed && (endedBy || hasEvents())) {
    await settlesWithin(Math.min(call.remainingMs, INDEX_WAIT_MS), log.indexed());
  }
  const { latest } = bookmark;
  const { state, problem } = board;
  const count = latest.gaps - told.gaps - ownGaps;
  const overruled = overruledSettings(call.session, board);
  const news: News = {
    gap: count > 0 ? { text: capture.gaps.latest, count } : undefined,
    problem: count <= 0 && state !== "open" && problem ? `${state}: ${problem.message}` : undefined,
    overruled: overruled.filter((line) => !bookmark.toldOverruled.includes(line)),
    told: { ...latest, overruled },
  };
  const { lateExit } = board.dialogue.exchange;
  if (lateExit && lateExit.line > bookmark.position.line) {
    news.exit = { code: lateExit.code, earlier: wroteAt !== undefined };
  }
  if (!endedBy && !hasEvents()) return news;
  if (!log.isIndexed) return { ...news, withheld: true, told: { gaps: latest.gaps, overruled } };

  const untold = eventsAfter(log.knownEvents, told);
  const covered = covers && eventsWithin(untold, covers.since, covers.to);
  const boots = without(untold.boots, covers?.only ? undefined : covered?.boots);
  const crashes = without(untold.crashes, covered?.crashes);
  const boot = boots.at(-1);
  if (boot) {
    const first = boots.length === 1 && boot.line > log.runStart && boot.line <= log.runStart + 3;
    const loop = boots.length > 1 ? describeBootLoop(log.timeline.boots, call.now) : undefined;
    news.boot = { boot, count: boots.length, first, loop };
  }
  const [crash] = await call.session.crashesOf(board, endedBy ? [endedBy] : crashes.slice(-1));
  if (crash) news.crash = { crash, count: crashes.length, ended: endedBy !== undefined };
  if (wroteAt === undefined) return news;
  const wroteTime = log.buffer.lines(wroteAt, wroteAt)[0]?.time ?? call.now;
  news.earlierMs = {
    crash: crash && crash.firstLine < wroteAt ? wroteTime - crash.time : undefined,
    boot: boot && boot.line < wroteAt ? wroteTime - boot.time : undefined,
  };
  return news;
}

function without<Item>(items: readonly Item[], others: readonly Item[] = []): Item[] {
  const dropped = new Set(others);
  return items.filter((item) => !dropped.has(item));
}
