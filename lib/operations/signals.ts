import { delay } from "../common/time.ts";
import type { Board } from "../ports/board.ts";
import type { ControlSignals } from "../ports/control_signals.ts";
import type { Intent } from "./intent.ts";

export interface SignalChange {
  dtr?: boolean;
  rts?: boolean;
  breakMs?: number;
}

/** Throws if there is nothing to change. The outcome is the signals as they then are. */
export function signalsIntent(
  board: Board,
  { dtr, rts, breakMs }: SignalChange,
): Intent<ControlSignals> {
  const change = [
    dtr !== undefined && `DTR=${+dtr}`,
    rts !== undefined && `RTS=${+rts}`,
    breakMs && `break for ${breakMs} ms`,
  ].filter(Boolean).join(", ");
  if (change === "") throw new Error("Nothing to change. Pass dtr, rts or break_ms.");
  const setsLines = dtr !== undefined || rts !== undefined;
  return {
    question: `set ${change}?`,
    async commit({ signal }): Promise<ControlSignals> {
      await board.setSignals(
        setsLines ? { dataTerminalReady: dtr, requestToSend: rts } : { break: true },
      );
      const isInDoubt = board.port.confirmation === "missing";
      // A change that was refused leaves no marker.
      board.log.mark("TX", `signals: ${change}${isInDoubt ? " (not confirmed)" : ""}`);
      if (setsLines && !isInDoubt) board.keepSignals();
      if (breakMs) {
        if (setsLines) await board.setSignals({ break: true });
        await delay(breakMs, signal).finally(() => board.setSignals({ break: false }));
      }
      if (!isInDoubt) return board.signals;
      throw new Error(
        `${change} was sent, but the server of ${board.label} did not confirm it. It may have ` +
          "obeyed in silence, or its port may have no DTR or RTS lines.",
      );
    },
  };
}
