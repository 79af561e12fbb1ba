import { NO_CONTEXT } from "../../common/rpc.ts";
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
import type { WindowsIo } from "./windows_reader.ts";
import { commStatus, readTimeouts, type SignalStates, writeDcb } from "./comm_structures.ts";
import { type Kernel32, LAYOUT, structure, WIN32 } from "./kernel32.ts";

/** Windows shows no progress within a write, so each is kept short. */
const WRITE_BYTES = 1024;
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
  io: WindowsIo;
}

/** A COM port that the addon has opened. Bytes and lines go through kernel32. */
export class WindowsConnection implements Connection {
  readonly #kernel: Kernel32;
  readonly #io: WindowsIo;
  readonly #path: string;
  readonly #port: AddonPort;
  readonly #handle: bigint;
  readonly #inbox: Inbox;
  readonly #closing = new AbortController();
  readonly #lines: SignalStates = { dataTerminalReady: true, requestToSend: true, break: false };
  #reading?: Promise<void>;

  constructor({ kernel, io }: Windows, path: string, port: AddonPort, inbox: Inbox) {
    this.#kernel = kernel;
    this.#io = io;
    this.#path = path;
    this.#port = port;
    this.#handle = BigInt(port.fd!);
    this.#inbox = inbox;
  }

  /** The addon has left DTR on and RTS off, so raising RTS now does not pass through reset. */
  async start(settings: LineSettings): Promise<void> {
    const error = this.#kernel.SetCommTimeouts(this.#handle, readTimeouts())
      ? await this.#io.attach(this.#port.fd!, NO_CONTEXT)
      : this.#kernel.GetLastError();
    if (error !== undefined) throw this.#lost(error);
    this.reconfigure(settings);
    // usbser.sys passes RTS on only with a write of DTR. A port without lines fails this.
    this.#kernel.EscapeCommFunction(this.#handle, WIN32.SETDTR);
    this.#reading = (await this.#inbox.fillFrom(
      this.#io,
      this.#port.fd!,
      this.#path,
      this.#closing.signal,
    )).ended;
  }

  async write(bytes: Uint8Array, signal: AbortSignal): Promise<number> {
    const write = { handle: this.#port.fd!, bytes: bytes.slice(0, WRITE_BYTES) };
    const sent = await this.#io.write(write, { ...NO_CONTEXT, signal });
    if (sent.error !== undefined && !signal.aborted) throw this.#lost(sent.error);
    return sent.count;
  }

  unsentBytes(): number {
    const { unsentBytes = 0, overruns } = commStatus(this.#kernel, this.#handle) ?? {};
    if (overruns) this.#inbox.push(Object.assign(new Uint8Array(), { overruns }));
    return unsentBytes;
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
