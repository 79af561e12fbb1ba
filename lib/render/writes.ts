/** The replies of a command, a reset, a flash and a transfer. */
import { quoted } from "../analysis/line.ts";
import { escapeControls, plural, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { BootLog } from "../operations/boot.ts";
import type { CommandOutcome } from "../operations/command.ts";
import type { FlasherResult, FlashOutcome } from "../operations/flash.ts";
import type { TransferReport } from "../operations/transfer_plan.ts";
import type { Board } from "../ports/board.ts";
import type { Bookmark } from "../session/bookmark.ts";
import type { Body, Result } from "../session/result.ts";
import { Budget } from "./budget.ts";
import {
  positionAfter,
  responseFacts,
  responseNotes,
  showResponse,
  showWait,
  unreadFact,
} from "./output.ts";
import { showScreen } from "./screen.ts";

/** A flasher that worked has little to tell. */
const FLASHER_SUCCESS_BYTES = 600;
const TRANSFER_TEXT_BYTES = 1500;
const ECHO_LINE_BYTES = 200;

export function commandResult(board: Board, bookmark: Bookmark, outcome: CommandOutcome): Result {
  const unread = unreadFact(bookmark.unreadBefore(outcome.after));
  const { ended, ms, crash } = outcome;
  return {
    board,
    endedBy: crash,
    wroteAt: outcome.after,
    async show(maxBytes): Promise<Body> {
      const took = formatDuration(ms);
      if (outcome.screen) {
        const scrolled = outcome.line - outcome.after > outcome.screen.rows.length + 1
          ? [`(more was printed than the screen holds: get_recent_logs since=${outcome.after})`]
          : [];
        const { facts = [], lines } = showScreen(outcome.screen, maxBytes - sizeOf(scrolled));
        const waits = ended === "idle" && "waits for input";
        return {
          facts: [`ended: ${ended}`, waits, ...facts, took, `cursor: ${outcome.line}`, unread],
          lines: [...lines, ...scrolled],
          read: positionAfter(outcome.line, outcome),
        };
      }
      const notes = responseNotes(outcome);
      const { lines, cursor } = await showResponse(board, outcome, maxBytes - sizeOf(notes));
      return {
        facts: [`ended: ${ended}`, ...responseFacts(outcome), took, `cursor: ${cursor}`, unread],
        lines: [...lines, ...notes],
        read: positionAfter(cursor, outcome),
      };
    },
  };
}

/** `firstOwnLine` is where the lines begin that the write itself has caused. */
export function bootResult(
  board: Board,
  bookmark: Bookmark,
  boot: BootLog,
  firstOwnLine: number = boot.after,
): Result {
  const unread = unreadFact(bookmark.unreadBefore(firstOwnLine));
  return {
    board,
    endedBy: boot.crash,
    wroteAt: firstOwnLine,
    async show(maxBytes): Promise<Body> {
      const { lines, cursor } = await showWait(board, boot, maxBytes);
      if (lines.every((line) => line.startsWith("["))) {
        lines.push(
          "The board printed nothing. It may have no auto-reset circuit (ask the person to press " +
            "reset), need longer (wait_for_output), or use another baud rate.",
        );
      }
      const facts = [
        `ended: ${boot.ended}`,
        boot.stillPrinting && "still printing",
        `cursor: ${cursor}`,
        unread,
      ];
      return { facts, lines, read: { line: cursor } };
    },
  };
}

export function flashResult(board: Board, bookmark: Bookmark, outcome: FlashOutcome): Result {
  const { status: { success, code, signal }, boot, cancelled, before, marker } = outcome;
  const exit = signal ? `flasher killed by ${signal}` : `exit: ${code}`;
  // The loan's own gap is no news to the one who asked for it.
  const ownGaps = Number(marker > before.line + 1 && bookmark.told.gaps === before.gaps);
  if (!boot) {
    return {
      board,
      ownGaps,
      show: (maxBytes) => ({
        facts: [cancelled && "ended: cancelled", exit, `cursor: ${board.log.last}`],
        lines: endOfOutput(outcome, maxBytes),
        isError: !success,
      }),
    };
  }
  const booted = bootResult(board, bookmark, boot, before.line + 1);
  return {
    ...booted,
    ownGaps,
    async show(maxBytes): Promise<Body> {
      const room = Math.min(FLASHER_SUCCESS_BYTES, maxBytes / 3);
      const output = [...endOfOutput(outcome, room), "boot log:"];
      const { facts = [], lines, read } = await booted.show(maxBytes - sizeOf(output));
      return { facts: [exit, ...facts], lines: [...output, ...lines], read };
    },
  };
}

function endOfOutput({ lines, totalLines }: FlasherResult, maxBytes: number): string[] {
  const formatted = lines.map((line) => shorten(quoted(line), maxBytes / 2));
  const shown = new Budget(maxBytes - 60).last(formatted);
  const leftOut = totalLines - shown.length;
  return [
    `flasher output${leftOut > 0 ? ` (${plural(leftOut, "earlier line")} left out)` : ""}:`,
    ...shown,
  ];
}

export function transferResult(board: Board, bookmark: Bookmark, report: TransferReport): Result {
  const { marker, endMarker, ms, result, echo, after, ended, direction, cause = "" } = report;
  const unread = unreadFact(bookmark.unreadBefore(marker));
  const sends = direction === "send";
  const facts = !result ? [report.progress] : [
    `${sends ? "sent" : "received"}: ${plural(report.size, "byte")}`,
    `verified: ${result.verified}`,
    result.retries && `retries: ${result.retries}`,
  ];
  const state = sends ? "Do not rely on the board's copy." : "No file was kept.";
  const notes = result
    ? [`sha256: ${report.sha256}`, ...result.notes]
    : [`${escapeControls(cause)} ${state}`];
  const lines = !echo ? notes : [
    ...notes,
    `${plural(echo.bytes, "byte")} came back and may be an echo, so the log has none. They end:`,
    ...echo.lastLines.map((line) => shorten(quoted(line), ECHO_LINE_BYTES)),
  ];
  return {
    board,
    endedBy: after.crash,
    wroteAt: marker,
    async show(maxBytes): Promise<Body> {
      const unfinished = after.ended === "prompt" ? "" : after.unfinished;
      const span = { after: marker, line: after.line, unfinished, omitted: endMarker };
      const room = Math.min(TRANSFER_TEXT_BYTES, maxBytes - sizeOf(lines));
      const { lines: said, cursor } = await showWait(board, span, room);
      const took = formatDuration(ms);
      return {
        facts: [ended ? `ended: ${ended}` : "failed", ...facts, took, `cursor: ${cursor}`, unread],
        lines: [...lines, ...said],
        isError: !result,
        read: { line: cursor },
      };
    },
  };
}
