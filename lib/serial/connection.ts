import type { Inbox } from "./inbox.ts";
import {
  type Confirmation,
  SerialError,
  type SerialInputSignals,
  type SerialOptions,
  type SerialOutputSignals,
} from "./serial_like.ts";
import { frameOf } from "./wire_time.ts";

export type LineSettings = Required<SerialOptions>;

/**
 * One opening of a port: the part that differs between kinds of port. `StreamPort` makes one write
 * at a time and one other call at a time, and none of either once it has called `close`.
 */
export interface Connection {
  /** `given`, unless it says otherwise. */
  readonly confirmation?: Confirmation;
  /** Waits until the driver takes some of the bytes, and says how many. */
  write(bytes: Uint8Array, signal: AbortSignal): Promise<number>;
  /** Bytes that the driver has taken and not yet sent, where it can tell. */
  unsentBytes?(): number;
  discardOutput?(): void;
  setSignals(signals: SerialOutputSignals): void | Promise<void>;
  getSignals(): SerialInputSignals | Promise<SerialInputSignals>;
  reconfigure(settings: LineSettings): void | Promise<void>;
  close(): void | Promise<void>;
}

/** Opens a port, and from then on puts what it receives, and its loss, into the inbox. */
export type Connector = (settings: LineSettings, inbox: Inbox) => Promise<Connection>;

/** Runs a new connection's set-up, and closes it again if that fails. */
export async function started(
  connection: Connection & { start(settings: LineSettings): void | Promise<void> },
  settings: LineSettings,
): Promise<Connection> {
  try {
    await connection.start(settings);
  } catch (error) {
    await connection.close();
    throw error;
  }
  return connection;
}

export function lostError(path: string, cause: string): SerialError {
  return new SerialError("lost", `${path} was disconnected (${cause}).`);
}

export function noLinesError(
  path: string,
  nextStep: string = "Use the board's reset button or a command.",
): SerialError {
  return new SerialError("unsupported", `${path} has no DTR or RTS lines. ${nextStep}`);
}

export function settingsError(path: string, settings: LineSettings, cause: string): SerialError {
  return new SerialError(
    "unsupported",
    `${path} refused ${settings.baudRate} baud ${
      frameOf(settings)
    } (${cause}). Try other settings.`,
  );
}

/** Reads input lines from a status word, given the bit of each. */
export function inputSignalsOf(
  status: number,
  bits: Record<keyof SerialInputSignals, number>,
): SerialInputSignals {
  return {
    dataCarrierDetect: (status & bits.dataCarrierDetect) !== 0,
    clearToSend: (status & bits.clearToSend) !== 0,
    ringIndicator: (status & bits.ringIndicator) !== 0,
    dataSetReady: (status & bits.dataSetReady) !== 0,
  };
}

/**
 * For drivers that set one line at a time. Orders the steps so that RTS without DTR, which resets
 * ESP boards, is never passed through on the way.
 */
export function lineSteps(signals: SerialOutputSignals): [keyof SerialOutputSignals, boolean][] {
  const order = signals.requestToSend === false
    ? ["requestToSend", "dataTerminalReady", "break"] as const
    : ["dataTerminalReady", "requestToSend", "break"] as const;
  return order.flatMap((line) => signals[line] === undefined ? [] : [[line, signals[line]]]);
}
