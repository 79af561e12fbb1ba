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
import { offThread } from "../off_thread.ts";
import type { SerialError, SerialInputSignals, SerialOutputSignals } from "../serial_like.ts";
import type { WindowsIo } from "./windows_reader.ts";
import { commStatus, readTimeouts, type SignalStates, writeDcb } from "./comm_structures.ts";
import { FineTimers } from "./fine_timers.ts";
import { type DeviceCall, type Kernel32, LAYOUT, structure, WIN32 } from "./kernel32.ts";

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
  readonly #timers: FineTimers;
  #settings?: LineSettings;
  #reading?: Promise<void>;

  constructor({ kernel, io }: Windows, path: string, port: AddonPort, inbox: Inbox) {
    this.#kernel = kernel;
    this.#io = io;
    this.#path = path;
    this.#port = port;
    this.#handle = BigInt(port.fd!);
    this.#inbox = inbox;
    this.#timers = new FineTimers(kernel);
  }

  /** The addon has left DTR on and RTS off, so raising RTS now does not pass through reset. */
  async start(settings: LineSettings): Promise<void> {
    const error = this.#kernel.SetCommTimeouts(this.#handle, readTimeouts())
      ? await this.#io.attach(this.#port.fd!, NO_CONTEXT)
      : this.#kernel.GetLastError();
    if (error !== undefined) throw this.#lost(error);
    await this.reconfigure(settings);
    // This passes RTS on to the board. A port without lines fails it.
    await this.#ask("EscapeCommFunction", WIN32.SETDTR);
    this.#reading = (await this.#inbox.fillFrom(
      this.#io,
      this.#port.fd!,
      this.#path,
      this.#closing.signal,
    )).ended;
  }

  async write(bytes: Uint8Array, signal: AbortSignal): Promise<number> {
    this.#timers.keep();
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

  async setSignals(signals: SerialOutputSignals): Promise<void> {
    this.#timers.keep();
    const steps = lineSteps(signals);
    for (const [index, [line, on]] of steps.entries()) {
      await this.#escape(line, on);
      // usbser.sys passes RTS on only with a write of DTR.
      if (line !== "requestToSend" || steps[index + 1]?.[0] === "dataTerminalReady") continue;
      await this.#escape("dataTerminalReady", this.#lines.dataTerminalReady);
    }
  }

  async getSignals(): Promise<SerialInputSignals> {
    const status = structure(4);
    const error = await this.#ask("GetCommModemStatus", status);
    if (error) throw this.#linesError(error);
    return inputSignalsOf(status.getUint32(0, true), INPUT_BITS);
  }

  async reconfigure(settings: LineSettings): Promise<void> {
    const dcb = structure(LAYOUT.DCB.size);
    dcb.setUint32(LAYOUT.DCB.DCBlength, LAYOUT.DCB.size, true);
    const lost = await this.#ask("GetCommState", dcb);
    if (lost) throw this.#lost(lost);
    writeDcb(dcb, settings, this.#lines);
    const refused = await this.#ask("SetCommState", dcb);
    if (refused) throw settingsError(this.#path, settings, `Windows error ${refused}`);
    this.#settings = settings;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#reading;
    await this.#releaseLines().catch(() => {});
    this.#timers.end();
    await this.#port.close();
  }

  /** Left to itself, the driver drops DTR before RTS at a close, which resets ESP boards. */
  async #releaseLines(): Promise<void> {
    if (this.#lines.break) await this.#escape("break", false);
    // RTS cannot be set while it serves the handshake.
    if (this.#settings?.flowControl === "hardware") {
      await this.reconfigure({ ...this.#settings, flowControl: "none" });
    }
    await this.setSignals({ requestToSend: false, dataTerminalReady: false });
  }

  async #escape(line: keyof SignalStates, on: boolean): Promise<void> {
    const error = await this.#ask("EscapeCommFunction", ESCAPES[line][Number(on)]);
    if (error) throw this.#linesError(error);
    this.#lines[line] = on;
  }

  /** Resolves with the Windows error code, or with 0 if it worked. */
  async #ask(call: DeviceCall, argument: number | DataView<ArrayBuffer>): Promise<number> {
    const kernel = this.#kernel;
    const args = [this.#handle, argument as never] as const;
    return -await offThread(
      async () => await kernel.offThread[call](...args) ? 0 : -1,
      () => kernel[call](...args) ? 0 : -(kernel.GetLastError() || WIN32.ERROR_GEN_FAILURE),
      -WIN32.ERROR_SEM_TIMEOUT,
    );
  }

  #linesError(error: number): SerialError {
    return REFUSALS.includes(error) ? noLinesError(this.#path) : this.#lost(error);
  }

  #lost(error: number): SerialError {
    return lostError(this.#path, `Windows error ${error}`);
  }
}
