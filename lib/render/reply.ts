import { describeCrash } from "../analysis/crashes/crash_report.ts";
import { type Crash, describeBootLoop } from "../analysis/timeline.ts";
import type { Board } from "../ports/board.ts";
import { byteLength, escapeControls, plural, shorten, sizeOf } from "../common/text.ts";
import type { Reply } from "../tools/tool.ts";
import type { ToolContext } from "../session/call.ts";

/** A fact that does not apply is left out by being falsy. */
export type Fact = string | false | 0 | undefined;

export interface Part {
  facts: Fact[];
  lines: string[];
  isError?: boolean;
}

/** Kept free for the facts of the first line, which are known only after the body. */
const FACTS_BYTES = 150;

export function factLine(facts: Fact[]): string {
  return facts.filter(Boolean).join("  ");
}

/** The last lines that fit. */
export function lastFitting(lines: readonly string[], maxBytes: number): string[] {
  let room = maxBytes;
  return lines.slice(lines.findLastIndex((line) => (room -= byteLength(line) + 1) < 0) + 1);
}

/** The first lines that fit, and a last one that says how many did not. */
export function fitLines(lines: readonly string[], maxBytes: number): string[] {
  if (sizeOf(lines) <= maxBytes + 1) return [...lines];
  const note = (count: number): string => `(${plural(count, "more line")} did not fit)`;
  let room = maxBytes - note(lines.length).length - 1;
  const count = lines.findIndex((line) => (room -= byteLength(line) + 1) < 0);
  if (count === 0) return [shorten(lines[0], maxBytes)];
  return [...lines.slice(0, count), note(lines.length - count)];
}

/**
 * A reply about one port: its name and facts, then any crash, reboot or gap that the client has
 * not been told of, then a body that `build` keeps within the bytes that are left.
 */
export async function portReply(
  context: ToolContext,
  board: Board,
  build: (maxBytes: number) => Part | Promise<Part>,
  endedBy?: Crash,
): Promise<Reply> {
  const { replyBytes } = context.settings;
  const news = await newsOf(context, board, endedBy);
  const notices = news.lines.length > 0 ? fitLines(news.lines, replyBytes * 0.4) : [];
  const label = escapeControls(board.label);
  const { facts, lines, isError } = await build(
    replyBytes - FACTS_BYTES - sizeOf([label, ...notices]),
  );
  // The notice has just said the same.
  const gapTold = notices.some((notice) => notice.startsWith("gap"));
  if (gapTold && lines.at(-1) === `[GAP] ${escapeControls(board.gaps.latest)}`) lines.pop();
  return {
    text: [factLine([label, facts[0], ...news.facts, ...facts.slice(1)]), ...notices, ...lines]
      .join("\n"),
    isError,
  };
}

async function newsOf(context: ToolContext, board: Board, endedBy?: Crash): Promise<Part> {
  const bookmark = context.reader.bookmark(board);
  const { told } = bookmark;
  bookmark.markAllTold();
  const { boot: latestBoot, crash: latestCrash, gaps } = bookmark.told;
  const { timeline, runStart } = board.log;
  const lines: string[] = [];
  const crash = endedBy ?? (latestCrash > told.crash ? timeline.crashes.at(-1) : undefined);
  if (crash) {
    const symbols = await context.registry.symbolsFor(board);
    lines.push(...describeCrash(crash, symbols, { maxFrames: endedBy ? 5 : 2 }));
    const count = latestCrash - told.crash;
    if (count > 1) lines.push(`${count} crashes since the last call; see summarize_logs`);
  }
  const boot = timeline.boots.at(-1);
  if (boot && latestBoot > told.boot) {
    const count = latestBoot - told.boot;
    lines.push(factLine([
      `${
        boot.line > runStart + 3 || count > 1 ? "rebooted" : "booted"
      }: boot ${boot.number} at line ${boot.line}`,
      boot.cause && `cause: ${boot.cause}`,
      boot.downloadMode && "in download mode (reset_board starts the firmware)",
      count > 1 &&
      (describeBootLoop(timeline.boots, context.workshop.clock()) ??
        `${count} boots since the last call`),
    ]));
  }
  if (gaps > told.gaps) {
    lines.push(
      `gap${gaps - told.gaps > 1 ? ` (latest of ${gaps - told.gaps})` : ""}: ${
        escapeControls(board.gaps.latest)
      }`,
    );
  } else if (board.state !== "open" && board.problem) {
    lines.push(`${board.state}: ${escapeControls(board.problem.message)}`);
  }
  return { facts: [crash && `crash: ${crash.number}`], lines };
}
