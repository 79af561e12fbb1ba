import { isTelling, type PromptRow } from "./prompts.ts";

/** Where an exchange with a board stands. */
export type Phase =
  /** Nothing has been sent yet, or all of it was erased. */
  | { name: "idle" }
  /** A line is being typed, so no prompt counts. */
  | { name: "typing" }
  /** Its line end has gone out. A prompt counts once it stands after the line `after`. */
  | { name: "answering"; after: number }
  /** The row ends in a prompt, but may yet prove to be the start of a line. */
  | { name: "doubting"; after: number; row: string; until: number }
  /** The prompt is back. */
  | { name: "prompted" };

export type PhaseEvent =
  | { type: "typing" }
  | { type: "sent"; nextLine: number }
  /** What was being typed is taken back. `isOwed` says that an earlier command has yet to end. */
  | { type: "erased"; isOwed: boolean; nextLine: number }
  | { type: "echoed"; line: number }
  | { type: "prompt"; row: string; doubtMs: number }
  /** The prompt on this line was an earlier command's, and the board has gone on from it. */
  | { type: "overtaken"; line: number }
  /** More bytes came. `row` is now the text of the row that the prompt stood on. */
  | { type: "output"; row: string };

/** How long a prompt must stand where there is doubt about it. */
const DOUBT_MS = {
  /** A short one that came byte by byte, so that more may be on its way. */
  trickled: 8,
  /** After other text on its row. U-Boot's `crc32` prints `==> ` and then works. */
  afterText: { telling: 40, short: 400 },
  /** It may be that of an earlier command, which the latest was typed behind. */
  ahead: 500,
  /** The same, where the earlier command seemed to ask for the latest. */
  mayBeAhead: 100,
};

export function doubtOf(
  { prompt, isNew }: PromptRow,
  { trickled, isAhead, mayBeAhead }: { trickled: boolean; isAhead: boolean; mayBeAhead: boolean },
): number {
  if (isAhead) return DOUBT_MS.ahead;
  if (isNew) return DOUBT_MS.afterText[isTelling(prompt) ? "telling" : "short"];
  if (mayBeAhead) return DOUBT_MS.mayBeAhead;
  return trickled && !isTelling(prompt) ? DOUBT_MS.trickled : 0;
}

/** The whole state machine. `now` is in milliseconds, on a clock that never jumps. */
export function nextPhase(phase: Phase, event: PhaseEvent, now: number): Phase {
  switch (event.type) {
    case "typing":
      return { name: "typing" };
    case "sent":
      return { name: "answering", after: event.nextLine };
    case "erased":
      return event.isOwed ? { name: "answering", after: event.nextLine } : { name: "idle" };
    case "echoed":
      return phase.name === "answering" ? { name: "answering", after: event.line } : phase;
    case "prompt": {
      if (phase.name !== "answering") return phase;
      const { row, doubtMs } = event;
      return doubtMs > 0
        ? { name: "doubting", after: phase.after, row, until: now + doubtMs }
        : { name: "prompted" };
    }
    case "overtaken":
      return "after" in phase
        ? { name: "answering", after: Math.max(phase.after, event.line) }
        : phase;
    case "output": {
      if (phase.name !== "doubting") return phase;
      if (now >= phase.until) return { name: "prompted" };
      const goesOn = event.row !== phase.row && event.row.startsWith(phase.row);
      return goesOn ? { name: "answering", after: phase.after } : phase;
    }
  }
}
