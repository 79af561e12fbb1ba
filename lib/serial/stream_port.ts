import { settlesWithin } from "../common/waiting.ts";
import { delay } from "../common/time.ts";
import type { Connection, Connector, LineSettings } from "./connection.ts";
import { Inbox } from "./inbox.ts";
import {
  type Confirmation,
  SerialError,
  type SerialInputSignals,
  type SerialLike,
  type SerialOptions,
  type SerialOutputSignals,
  type SerialPortInfo,
} from "./serial_like.ts";

const MAX_BAUD_RATE = 2 ** 31 - 1;
const DRAIN_CHECK_MS = 2;
/** How long output may go on leaving, at a close or a break, before the rest is discarded. */
const LINGER_MS = 200;
/** A driver that takes longer goes on closing in the background. */
const CLOSE_LIMIT_MS = 1000;

interface Opened {
  connection: Connection;
  inbox: Inbox;
  closed: AbortController;
  writable?: WritableStream<Uint8Array>;
  lastWrite: Promise<unknown>;
  lastControl: Promise<unknown>;
}

/** The states and streams of `SerialLike`, the same for every kind of connection. */
export class StreamPort implements SerialLike {
  readonly #info: SerialPortInfo;
  readonly #connect: Connector;
  #opened?: Opened;
  #opening?: Promise<void>;
  #closing?: Promise<void>;
  #lastInbox?: Inbox;
  #bytesWritten = 0;

  constructor(info: SerialPortInfo, connect: Connector) {
    this.#info = info;
    this.#connect = connect;
  }

  get readable(): ReadableStream<Uint8Array> | null {
    return this.#opened?.inbox.readable ?? null;
  }

  get writable(): WritableStream<Uint8Array> | null {
    const opened = this.#opened;
    return opened ? opened.writable ??= this.#createWritable(opened) : null;
  }

  get connected(): boolean {
    return !this.#lastInbox?.loss;
  }

  get bytesWritten(): number {
    return this.#bytesWritten;
  }

  get confirmation(): Confirmation {
    return this.#opened?.connection.confirmation ?? "given";
  }

  getInfo(): SerialPortInfo {
    return { ...this.#info };
  }

  async open(options: SerialOptions): Promise<void> {
    if (this.#opened || this.#opening) throw this.#stateError("already open");
    this.#opening = this.#start(completeSettings(options), this.#closing);
    try {
      await this.#opening;
    } finally {
      this.#opening = undefined;
    }
  }

  close(): Promise<void> {
    const stopping = this.#opening?.then(() => this.#stop(), () => {}) ?? this.#stop();
    const closing = Promise.all([this.#closing, settlesWithin(CLOSE_LIMIT_MS, stopping)]);
    return this.#closing = closing.then(() => {});
  }

  setSignals(signals: SerialOutputSignals): Promise<void> {
    return this.#control(async (connection) => {
      if (signals.break) await finishOutput(connection);
      await connection.setSignals(signals);
    });
  }

  getSignals(): Promise<SerialInputSignals> {
    return this.#control((connection) => connection.getSignals());
  }

  reconfigure(options: SerialOptions): Promise<void> {
    return this.#control((connection) => connection.reconfigure(completeSettings(options)));
  }

  async drain(signal: AbortSignal): Promise<void> {
    const opened = this.#opened;
    signal.throwIfAborted();
    while (this.#usable(opened).connection.unsentBytes?.()) await delay(DRAIN_CHECK_MS, signal);
  }

  async #start(settings: LineSettings, earlierClose?: Promise<void>): Promise<void> {
    await earlierClose;
    const inbox = new Inbox();
    const connection = await this.#connect(settings, inbox);
    const idle = Promise.resolve();
    const closed = new AbortController();
    this.#opened = { connection, inbox, closed, lastWrite: idle, lastControl: idle };
    this.#lastInbox = inbox;
  }

  async #stop(): Promise<void> {
    if (!this.#opened) return;
    const { connection, inbox, closed, lastWrite, lastControl } = this.#opened;
    this.#opened = undefined;
    closed.abort(new SerialError("lost", `${this.#info.path} was closed.`));
    try {
      await Promise.all([lastWrite, lastControl]);
      await finishOutput(connection);
      await connection.close();
    } finally {
      inbox.end();
    }
  }

  #stateError(state: string): DOMException {
    return new DOMException(`${this.#info.path} is ${state}.`, "InvalidStateError");
  }

  #usable(opened: Opened | undefined): Opened {
    if (!opened) throw this.#stateError("not open");
    opened.closed.signal.throwIfAborted();
    if (opened.inbox.loss) throw opened.inbox.loss;
    return opened;
  }

  async #control<Result>(
    call: (connection: Connection) => Result | Promise<Result>,
  ): Promise<Result> {
    const opened = this.#usable(this.#opened);
    const result = opened.lastControl.then(() => call(this.#usable(opened).connection));
    opened.lastControl = result.catch(() => {});
    return await result;
  }

  #createWritable(opened: Opened): WritableStream<Uint8Array> {
    let stopped: AbortSignal;
    const retire = (): void => {
      if (opened.writable === stream) opened.writable = undefined;
    };
    const stream = new WritableStream<Uint8Array>({
      // The sink's own `abort` would wait for the stalled write that it is meant to stop.
      start: ({ signal }) => {
        stopped = AbortSignal.any([signal, opened.closed.signal]);
        signal.addEventListener("abort", () => {
          retire();
          if (!opened.closed.signal.aborted) opened.connection.discardOutput?.();
        });
      },
      write: (bytes) => {
        const written = opened.lastWrite.then(() => this.#writeAll(opened, bytes, stopped));
        opened.lastWrite = written.catch(retire);
        return written;
      },
      close: retire,
    });
    return stream;
  }

  async #writeAll(opened: Opened, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    for (let offset = 0; offset < bytes.length;) {
      signal.throwIfAborted();
      const taken = await this.#usable(opened).connection.write(bytes.subarray(offset), signal);
      offset += taken;
      this.#bytesWritten += taken;
    }
  }
}

/** Before a close or a break the OS waits for unsent output, 30 s or for ever if it is stalled. */
async function finishOutput(connection: Connection): Promise<void> {
  const deadline = performance.now() + LINGER_MS;
  while (connection.unsentBytes?.()) {
    if (performance.now() > deadline) return connection.discardOutput?.();
    await delay(DRAIN_CHECK_MS);
  }
}

function completeSettings(options: SerialOptions): LineSettings {
  const { baudRate, dataBits = 8, stopBits = 1, parity = "none", flowControl = "none" } = options;
  if (!Number.isInteger(baudRate) || baudRate < 1 || baudRate > MAX_BAUD_RATE) {
    throw new SerialError(
      "unsupported",
      `${baudRate} is not a baud rate. Give a positive whole number, such as 115200.`,
    );
  }
  return { baudRate, dataBits, stopBits, parity, flowControl };
}
