import type { SerialLike } from "../serial/serial_like.ts";

export type ControlSignals = Readonly<{ dataTerminalReady: boolean; requestToSend: boolean }>;

/** As they are after every open. */
export const ASSERTED: ControlSignals = { dataTerminalReady: true, requestToSend: true };

/** RTS without DTR holds an ESP board in reset. */
export function holdsInReset({ dataTerminalReady, requestToSend }: ControlSignals): boolean {
  return requestToSend && !dataTerminalReady;
}

/** Gives a port that has just reconnected its chosen lines, unless that would reset the board. */
export async function restoreSignals(
  port: SerialLike,
  chosen: ControlSignals | undefined,
): Promise<ControlSignals> {
  if (!chosen || holdsInReset(chosen)) return ASSERTED;
  // A line is not asserted anew, which Espressif's RFC 2217 server would take for download mode.
  const released = Object.fromEntries(Object.entries(chosen).filter(([, on]) => !on));
  return await port.setSignals(released).then(() => chosen, () => ASSERTED);
}
