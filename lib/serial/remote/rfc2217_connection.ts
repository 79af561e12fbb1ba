import {
  type Connection,
  inputSignalsOf,
  type LineSettings,
  lineSteps,
  settingsError,
  started,
} from "../connection.ts";
import type { Inbox } from "../inbox.ts";
import {
  type Confirmation,
  SerialError,
  type SerialInputSignals,
  type SerialOutputSignals,
} from "../serial_like.ts";
import { ComPortOption } from "./com_port_option.ts";
import { Socket } from "./socket.ts";
import { escapeTelnet } from "./telnet.ts";

const SET_BAUDRATE = 1;
const SET_DATASIZE = 2;
const SET_PARITY = 3;
const SET_STOPSIZE = 4;
const SET_CONTROL = 5;
const SET_MODEMSTATE_MASK = 11;
const PURGE_DATA = 12;
const PURGE_TRANSMIT = 2;
const PARITY = { none: 1, odd: 2, even: 3 };
const FLOW_CONTROL = { none: 1, software: 2, hardware: 3 };
/** The `SET_CONTROL` value that turns each line on. One more turns it off, and one less asks. */
const LINE_ON = { break: 5, dataTerminalReady: 8, requestToSend: 11 };
const INPUT_BITS = {
  clearToSend: 0x10,
  dataSetReady: 0x20,
  ringIndicator: 0x40,
  dataCarrierDetect: 0x80,
};
/** A server may answer with the rate that its clock really gives. A UART bears this much. */
const BAUD_TOLERANCE = 0.03;

export async function connectRfc2217(
  url: string,
  settings: LineSettings,
  inbox: Inbox,
): Promise<Connection> {
  return started(new Rfc2217Connection(await Socket.connect(url, inbox), inbox), settings);
}

function controlValues(signals: SerialOutputSignals): number[] {
  return lineSteps(signals).map(([line, on]) => LINE_ON[line] + (on ? 0 : 1));
}

class Rfc2217Connection implements Connection {
  confirmation: Confirmation;
  readonly #socket: Socket;
  readonly #inbox: Inbox;
  readonly #port: ComPortOption;
  #hasSetLines = false;

  constructor(socket: Socket, inbox: Inbox) {
    this.#socket = socket;
    this.#inbox = inbox;
    this.#port = new ComPortOption(socket);
    this.confirmation = /[?&]ign_set_control\b/i.test(socket.url) ? "waived" : "given";
  }

  async start(settings: LineSettings): Promise<void> {
    if (!await this.#port.negotiate()) {
      throw this.#hungUpError() ?? new SerialError(
        "not_a_port",
        `${this.#socket.url} does not speak RFC 2217. If it is a raw port, use tcp://.`,
      );
    }
    this.#port.tell(SET_MODEMSTATE_MASK, 0xff);
    if (this.confirmation !== "waived") this.#raiseLinesIfDown();
    // A server that confirms nothing still carries bytes, so silence does not fail the open.
    if (await this.#configure(settings)) return;
    const hungUp = this.#hungUpError();
    if (hungUp) throw hungUp;
  }

  write(bytes: Uint8Array, signal: AbortSignal): Promise<number> {
    return this.#socket.write(bytes, signal, escapeTelnet);
  }

  discardOutput(): void {
    this.#port.tell(PURGE_DATA, PURGE_TRANSMIT);
  }

  /** Silence is no refusal, and nothing is undone: Espressif's server obeys without a word. */
  async setSignals(signals: SerialOutputSignals): Promise<void> {
    this.#hasSetLines = true;
    if (this.confirmation === "waived") return this.#tellLines(signals);
    const answered = Promise.all(
      controlValues(signals).map((value) =>
        // ser2net answers "break on" to both break requests.
        this.#port.ask(
          SET_CONTROL,
          [value],
          ([answer]) => answer === value || (answer === LINE_ON.break && value === answer + 1),
        )
      ),
    ).then((answers) => {
      this.confirmation = answers.every(({ length }) => length > 0) ? "given" : "missing";
    });
    // Waiting for a silent server at each step would stretch a reset to many seconds.
    if (this.confirmation === "given") await answered;
    if (this.#inbox.loss) throw this.#inbox.loss;
  }

  getSignals(): SerialInputSignals {
    const state = this.#port.modemState;
    if (state === undefined) throw this.#silenceError("report its input lines");
    return inputSignalsOf(state, INPUT_BITS);
  }

  async reconfigure(settings: LineSettings): Promise<void> {
    if (!await this.#configure(settings)) throw this.#silenceError("confirm the new settings");
  }

  close(): void {
    this.#socket.close();
  }

  /** Not unasked, because Espressif's server takes "DTR on" as the request for download mode. */
  async #raiseLinesIfDown(): Promise<void> {
    const [dtr, rts] = await Promise.all(
      [LINE_ON.dataTerminalReady, LINE_ON.requestToSend].map(async (on) => {
        const [state] = await this.#port.ask(
          SET_CONTROL,
          [on - 1],
          ([answer]) => answer === on || answer === on + 1,
        );
        return state === on + 1 || undefined;
      }),
    );
    if (!this.#hasSetLines) this.#tellLines({ dataTerminalReady: dtr, requestToSend: rts });
  }

  #tellLines(signals: SerialOutputSignals): void {
    for (const value of controlValues(signals)) this.#port.tell(SET_CONTROL, value);
  }

  /** Whether the server confirmed. The rate goes last, so that its answer stands for all. */
  async #configure(settings: LineSettings): Promise<boolean> {
    const { baudRate } = settings;
    this.#port.tell(SET_DATASIZE, settings.dataBits);
    this.#port.tell(SET_PARITY, PARITY[settings.parity]);
    this.#port.tell(SET_STOPSIZE, settings.stopBits);
    this.#port.tell(SET_CONTROL, FLOW_CONTROL[settings.flowControl]);
    const bigEndian = [24, 16, 8, 0].map((shift) => baudRate >>> shift & 0xff);
    const answer = await this.#port.ask(SET_BAUDRATE, bigEndian, ({ length }) => length === 4);
    if (answer.length === 0) return false;
    const actual = answer.reduce((rate, byte) => rate * 256 + byte);
    if (Math.abs(actual - baudRate) <= baudRate * BAUD_TOLERANCE) return true;
    throw settingsError(this.#socket.url, settings, `the server stays at ${actual}`);
  }

  #hungUpError(): SerialError | undefined {
    return this.#inbox.loss && new SerialError(
      "busy",
      `The server of ${this.#socket.url} hung up at once. ` +
        "Check that its device is plugged in and that no other client has it.",
    );
  }

  #silenceError(failedTo: string): SerialError {
    return this.#inbox.loss ??
      new SerialError("unsupported", `The server of ${this.#socket.url} did not ${failedTo}.`);
  }
}
