import { messageOf } from "../common/errors.ts";
import { type Connection, lostError } from "./connection.ts";
import type { Inbox } from "./inbox.ts";
import type { SerialInputSignals, SerialOutputSignals } from "./serial_like.ts";
import type { SimulatedFirmware } from "./simulated_firmware.ts";

/** A board inside the process, wired like an ESP: RTS without DTR holds it in reset. */
export class SimulatedConnection implements Connection {
  readonly #path: string;
  readonly #firmware: SimulatedFirmware;
  readonly #inbox: Inbox;
  #run = new AbortController();
  #receive?: (bytes: Uint8Array) => void;
  #dtr = true;
  #rts = true;

  constructor(path: string, firmware: SimulatedFirmware, inbox: Inbox) {
    this.#path = path;
    this.#firmware = firmware;
    this.#inbox = inbox;
    this.#boot("power");
  }

  write(bytes: Uint8Array): Promise<number> {
    this.#guard(() => this.#receive?.(new Uint8Array(bytes)));
    return Promise.resolve(bytes.length);
  }

  setSignals(signals: SerialOutputSignals): void {
    const wasInReset = this.#inReset;
    this.#dtr = signals.dataTerminalReady ?? this.#dtr;
    this.#rts = signals.requestToSend ?? this.#rts;
    if (this.#inReset) this.#halt();
    else if (wasInReset) this.#boot("pin");
  }

  getSignals(): SerialInputSignals {
    const up = !this.#inReset;
    return { dataCarrierDetect: up, clearToSend: up, ringIndicator: false, dataSetReady: up };
  }

  /** Like a native USB port, it works at any setting. */
  reconfigure(): void {}

  close(): void {
    this.#halt();
  }

  get #inReset(): boolean {
    return this.#rts && !this.#dtr;
  }

  #halt(): void {
    this.#run.abort();
    this.#receive = undefined;
  }

  #boot(cause: string): void {
    this.#halt();
    const { signal } = this.#run = new AbortController();
    const print = (data: string | Uint8Array): void => {
      // As on a UART, what nobody reads is overrun.
      if (signal.aborted || this.#inbox.full) return;
      this.#inbox.push(
        typeof data === "string" ? new TextEncoder().encode(data) : new Uint8Array(data),
      );
    };
    const restart = (ownCause: string): void => {
      if (!signal.aborted) this.#boot(ownCause);
    };
    this.#guard(() => {
      const receive = this.#firmware({ print, restart, signal }, cause);
      if (!signal.aborted) this.#receive = receive;
    });
  }

  #guard(runFirmware: () => void): void {
    try {
      runFirmware();
    } catch (error) {
      this.#halt();
      this.#inbox.end(lostError(this.#path, `its firmware failed: ${messageOf(error)}`));
    }
  }
}
