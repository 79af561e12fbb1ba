/** Where an exchange with a board stands. */
export type Phase =
  /** Nothing has been sent yet. */
  | { name: "idle" }
  /** A line is being typed, so no prompt counts. */
  | { name: "typing" }
  /** Its line end has gone out. A prompt counts once it stands after the line `after`. */
  | { name: "answering"; after: number }
  /** A short prompt came byte by byte, and may yet prove to be the start of a line. */
  | { name: "doubting"; after: number; prompt: string; until: number }
  /** The prompt is back. */
  | { name: "prompted" };

export type PhaseEvent =
  | { type: "typing" }
  | { type: "sent"; nextLine: number }
  | { type: "echoed"; line: number }
  /** `trickled` says that the prompt did not come in one piece. */
  | { type: "prompt"; prompt: string; trickled: boolean }
  /** More bytes came. `row` is now the text of the row that the prompt stood on. */
  | { type: "output"; row: string };

/** A shorter prompt, such as `# `, also starts lines of ordinary output. */
export const MIN_TELLING_PROMPT = 3;
/** How long such a prompt must stand, if it came byte by byte and so more may be on its way. */
const DOUBT_MS = 8;

/** The whole state machine. `now` is in milliseconds, on a clock that never jumps. */
export function nextPhase(phase: Phase, event: PhaseEvent, now: number): Phase {
  switch (event.type) {
    case "typing":
      return { name: "typing" };
    case "sent":
      return { name: "answering", after: event.nextLine };
    case "echoed":
      return phase.name === "answering" ? { name: "answering", after: event.line } : phase;
    case "prompt": {
      if (phase.name !== "answering") return phase;
      const { prompt, trickled } = event;
      return trickled && prompt.trim().length < MIN_TELLING_PROMPT
        ? { name: "doubting", after: phase.after, prompt, until: now + DOUBT_MS }
        : { name: "prompted" };
    }
    case "output": {
      if (phase.name !== "doubting") return phase;
      if (now >= phase.until) return { name: "prompted" };
      const goesOn = event.row !== phase.prompt && event.row.startsWith(phase.prompt);
      return goesOn ? { name: "answering", after: phase.after } : phase;
    }
  }
}
