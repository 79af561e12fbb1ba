import type { SerialLike } from "../serial/serial_like.ts";

export type Lines = Readonly<{ dataTerminalReady: boolean; requestToSend: boolean }>;

/** As they are after every open. */
export const ASSERTED: Lines = { dataTerminalReady: true, requestToSend: true };

/** RTS without DTR holds an ESP board in reset. */
export function holdsInReset({ dataTerminalReady, requestToSend }: Lines): boolean {
  return requestToSend && !dataTerminalReady;
}

/** Gives a port that has just reconnected its chosen lines, unless that would reset the board. */
export async function restoreLines(port: SerialLike, chosen: Lines | undefined): Promise<Lines> {
  if (!chosen || holdsInReset(chosen)) return ASSERTED;
  return await port.setSignals(chosen).then(() => chosen, () => ASSERTED);
}
