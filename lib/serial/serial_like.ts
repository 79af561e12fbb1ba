/** The driver boundary, modelled on Web Serial. Members marked "Addition" are not in it. */

export interface SerialOptions {
  baudRate: number;
  /** Addition: 5 and 6. */
  dataBits?: 5 | 6 | 7 | 8;
  stopBits?: 1 | 2;
  parity?: "none" | "even" | "odd";
  /** Addition: `software` (XON/XOFF). */
  flowControl?: "none" | "hardware" | "software";
}

export interface SerialOutputSignals {
  dataTerminalReady?: boolean;
  requestToSend?: boolean;
  break?: boolean;
}

export interface SerialInputSignals {
  dataCarrierDetect: boolean;
  clearToSend: boolean;
  ringIndicator: boolean;
  dataSetReady: boolean;
}

export interface SerialPortInfo {
  usbVendorId?: number;
  usbProductId?: number;
  /** Addition, like all below: a device path, `COM4`, or a URL. */
  path: string;
  serialNumber?: string;
  manufacturer?: string;
  product?: string;
  /** The USB socket, which tells twins with one serial number apart. */
  location?: string;
  /** The USB interface, which tells the ports of one device apart. */
  usbInterface?: string;
}

/** Addition: Web Serial has one error for all of these. */
export type SerialFault = "missing" | "denied" | "busy" | "not_a_port" | "unsupported" | "lost";

/** Its message names the cause and the next step. */
export class SerialError extends Error {
  constructor(readonly fault: SerialFault, message: string) {
    super(message);
    this.name = fault === "unsupported" ? "NotSupportedError" : "NetworkError";
  }
}

/** Bytes as they were taken from the driver. The members are additions. */
export interface Chunk extends Uint8Array {
  /** When they were taken, by `Date.now`, if that was not just now. */
  time?: number;
  /** How many times the driver has dropped bytes since the chunk before, where it counts that. */
  overruns?: number;
  /** How many of the bytes to come were sent back to the board by the OS, while it opened the port. */
  echoed?: number;
}

/**
 * Addition: whether a remote server has confirmed the latest change of the lines. It is `waived` by
 * `?ign_set_control` in the URL. Without one, the change may or may not have happened.
 */
export type Confirmation = "given" | "missing" | "waived";

export interface SerialLike {
  /**
   * Null unless open. The reader owns each chunk. It ends at `close`, and errors with the fault
   * `lost` when the device goes, after every byte that was received.
   */
  readonly readable: ReadableStream<Chunk> | null;
  /**
   * Null unless open. A write resolves once the driver has all its bytes. Aborting the writer
   * stops a stalled write, discards unsent output, and puts a fresh stream here.
   */
  readonly writable: WritableStream<Uint8Array> | null;
  /** False once the device is known to be gone. */
  readonly connected: boolean;
  /** Addition: bytes that the driver has taken so far, which shows how far a stalled write got. */
  readonly bytesWritten: number;
  readonly confirmation: Confirmation;
  /**
   * Opens exclusively, with DTR and RTS asserted, never passing through RTS without DTR (reset on
   * ESP boards), and keeps input that is already waiting. Rejects with `SerialError`, or with an
   * `InvalidStateError` when already open.
   */
  open(options: SerialOptions): Promise<void>;
  /** Never hangs, works on a locked stream and on a lost device, and resets no ESP board. */
  close(): Promise<void>;
  getInfo(): SerialPortInfo;
  /** Changes only the lines named. Rejects with the fault `unsupported` if there are none. */
  setSignals(signals: SerialOutputSignals): Promise<void>;
  getSignals(): Promise<SerialInputSignals>;
  /** Addition: applies new settings while open. The streams and the lines stay as they are. */
  reconfigure(options: SerialOptions): Promise<void>;
  /** Addition: resolves when written bytes have left the wire, as far as the driver can tell. */
  drain(signal: AbortSignal): Promise<void>;
}
