import { untilCalled } from "../../common/deadline.ts";
import { delay } from "../../common/time.ts";
import type { AddonPort } from "../addon.ts";
import {
  type Connection,
  inputSignalsOf,
  type LineSettings,
  lineSteps,
  lostError,
  noLinesError,
  settingsError,
} from "../connection.ts";
import type { Inbox } from "../inbox.ts";
import type { SerialError, SerialInputSignals, SerialOutputSignals } from "../serial_like.ts";
import type { CompletionPort } from "./completion_port.ts";
import { readTimeouts, type SignalStates, writeDcb } from "./comm_structures.ts";
import { type Kernel32, LAYOUT, structure, WIN32 } from "./kernel32.ts";

const READ_BYTES = 64 * 1024;
/** Windows shows no progress within a write, so each is kept short. */
const WRITE_BYTES = 1024;
/** Keeps a driver that ends reads at once, with nothing, from spinning. */
const EMPTY_READ_PAUSE_MS = 5;
const ESCAPES = {
  dataTerminalReady: [WIN32.CLRDTR, WIN32.SETDTR],
  requestToSend: [WIN32.CLRRTS, WIN32.SETRTS],
  break: [WIN32.CLRBREAK, WIN32.SETBREAK],
};
const INPUT_BITS = {
  clearToSend: WIN32.MS_CTS_ON,
  dataSetReady: WIN32.MS_DSR_ON,
  ringIndicator: WIN32.MS_RING_ON,
  dataCarrierDetect: WIN32.MS_RLSD_ON,
};
const REFUSALS = [
  WIN32.ERROR_INVALID_FUNCTION,
  WIN32.ERROR_NOT_SUPPORTED,
  WIN32.ERROR_INVALID_PARAMETER,
];

export interface Windows {
  kernel: Kernel32;
  completions: CompletionPort;
}

/** A COM port that the addon has opened. Bytes and lines go through kernel32. */
export class WindowsConnection implements Connection {
  readonly #kernel: Kernel32;
  readonly #completions: CompletionPort;
  readonly #path: string;
  readonly #port: AddonPort;
  readonly #handle: bigint;
  readonly #inbox: Inbox;
  readonly #closing = new AbortController();
  readonly #lines: SignalStates = { dataTerminalReady: true, requestToSend: true, break: false };
  #reading?: Promise<void>;

  constructor({ kernel, completions }: Windows, path: string, port: AddonPort, inbox: Inbox) {
    this.#kernel = kernel;
    this.#completions = completions;
    this.#path = path;
    this.#port = port;
    this.#handle = BigInt(port.fd!);
    this.#inbox = inbox;
  }

  /** The addon has left DTR on and RTS off, so raising RTS now does not pass through reset. */
  start(settings: LineSettings): void {
    const ready = this.#kernel.SetCommTimeouts(this.#handle, readTimeouts()) &&
      this.#completions.attach(this.#handle);
    if (!ready) throw this.#lost(this.#kernel.GetLastError());
    this.reconfigure(settings);
    // usbser.sys passes RTS on only with a write of DTR. A port without lines fails this.
    this.#kernel.EscapeCommFunction(this.#handle, WIN32.SETDTR);
    this.#reading = this.#read();
  }

  async write(bytes: Uint8Array, signal: AbortSignal): Promise<number> {
    const piece = new Uint8Array(structure(Math.min(bytes.length, WRITE_BYTES)).buffer);
    piece.set(bytes.subarray(0, piece.length));
    const sent = await this.#completions.transfer("WriteFile", this.#handle, piece, signal);
    if (sent.error !== undefined && !signal.aborted) throw this.#lost(sent.error);
    return sent.count;
  }

  unsentBytes(): number {
    return this.#status()?.getUint32(LAYOUT.COMSTAT.cbOutQue, true) ?? 0;
  }

  discardOutput(): void {
    this.#kernel.PurgeComm(this.#handle, WIN32.PURGE_TXCLEAR);
  }

  setSignals(signals: SerialOutputSignals): void {
    const steps = lineSteps(signals);
    steps.forEach(([line, on], index) => {
      this.#escape(line, on);
      if (line !== "requestToSend" || steps[index + 1]?.[0] === "dataTerminalReady") return;
      this.#escape("dataTerminalReady", this.#lines.dataTerminalReady);
    });
  }

  getSignals(): SerialInputSignals {
    const status = structure(4);
    if (!this.#kernel.GetCommModemStatus(this.#handle, status)) throw this.#linesError();
    return inputSignalsOf(status.getUint32(0, true), INPUT_BITS);
  }

  reconfigure(settings: LineSettings): void {
    const kernel = this.#kernel;
    const dcb = structure(LAYOUT.DCB.size);
    dcb.setUint32(LAYOUT.DCB.DCBlength, LAYOUT.DCB.size, true);
    if (!kernel.GetCommState(this.#handle, dcb)) throw this.#lost(kernel.GetLastError());
    writeDcb(dcb, settings, this.#lines);
    if (kernel.SetCommState(this.#handle, dcb)) return;
    throw settingsError(this.#path, settings, `Windows error ${kernel.GetLastError()}`);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#reading;
    if (this.#lines.break) this.#kernel.EscapeCommFunction(this.#handle, WIN32.CLRBREAK);
    await this.#port.close();
  }

  async #read(): Promise<void> {
    const { signal } = this.#closing;
    const scratch = new Uint8Array(READ_BYTES);
    while (!signal.aborted) {
      const read = await this.#completions.transfer("ReadFile", this.#handle, scratch, signal);
      this.#inbox.push(scratch.slice(0, read.count));
      if (signal.aborted) return;
      // A line error aborts a read just as an unplug does. Only a live port still has a status.
      const failed = read.error !== undefined && read.error !== WIN32.ERROR_OPERATION_ABORTED;
      if (failed || (read.count === 0 && !this.#status())) {
        return this.#inbox.end(this.#lost(read.error ?? this.#kernel.GetLastError()));
      }
      if (read.count === 0) await delay(EMPTY_READ_PAUSE_MS);
      if (!this.#inbox.full) continue;
      await untilCalled(signal, (resume) => this.#inbox.onRoom(resume)).catch(() => {});
    }
  }

  #status(): DataView | undefined {
    const status = structure(LAYOUT.COMSTAT.size);
    return this.#kernel.ClearCommError(this.#handle, structure(4), status) ? status : undefined;
  }

  #escape(line: keyof SignalStates, on: boolean): void {
    const request = ESCAPES[line][Number(on)];
    if (!this.#kernel.EscapeCommFunction(this.#handle, request)) throw this.#linesError();
    this.#lines[line] = on;
  }

  #linesError(): SerialError {
    const error = this.#kernel.GetLastError();
    return REFUSALS.includes(error) ? noLinesError(this.#path) : this.#lost(error);
  }

  #lost(error: number): SerialError {
    return lostError(this.#path, `Windows error ${error}`);
  }
}
