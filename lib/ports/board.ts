import type { PortLog } from "../log/port_log.ts";
import { messageOf } from "../common/errors.ts";
import { Listeners } from "../common/listeners.ts";
import { formatDuration } from "../common/time.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import {
  SerialError,
  type SerialFault,
  type SerialLike,
  type SerialOptions,
  type SerialOutputSignals,
  type SerialPortInfo,
} from "../serial/serial_like.ts";
import { Dialogue } from "../console/dialogue.ts";
import { ASSERTED, type ControlSignals, restoreSignals } from "./control_signals.ts";
import { SentText } from "../console/sent_text.ts";
import { ShortWriteError, transmit } from "../serial/transmit.ts";
import { Turns } from "./turns.ts";

/** `waiting` is a port that is wanted and cannot be had now. It is tried again by itself. */
export type BoardState = "opening" | "open" | "waiting" | "closed" | "lent";

export interface BoardSetup {
  id: string;
  info: SerialPortInfo;
  options: Required<SerialOptions>;
  driver: SerialDriver;
  log: PortLog;
}

/** One port through its whole life: opened, lost, back under another path, lent, closed. */
export class Board {
  /** Stays the same when the path or the alias changes. */
  readonly id: string;
  readonly log: PortLog;
  readonly dialogue: Dialogue;
  readonly turns: Turns = new Turns();
  readonly sentText: SentText = new SentText();
  info: SerialPortInfo;
  /** What its path led to when it last opened. */
  node: string | undefined;
  /** It is away, and another device has its path. */
  displaced = false;
  options: Required<SerialOptions>;
  alias: string | undefined;
  /** The line end and the gap between characters, where the user has set them. */
  eol: string | undefined;
  charDelayMs: number | undefined;
  state: BoardState = "opening";
  /** When the state last changed, by `performance.now`. */
  stateSince: number = performance.now();
  /** Why it is not open. */
  problem: { fault?: SerialFault; message: string } | undefined;
  /** Why it last failed to open or was lost. It stays when the port is back. */
  lastError: string | undefined;
  /** The output lines as they were last set. */
  signals: ControlSignals = ASSERTED;
  /** The lines as the user wants them to stay, also after a reconnect. */
  chosenSignals: ControlSignals | undefined;
  /** How many gaps its log has, and the latest in words. */
  gaps = { count: 0, latest: "" };
  /** The raw offset at which this connection, or its present settings, began. */
  openedAtByte = 0;
  /** The number of a boot that a reset has asked for. It surprises no wait. */
  expectedBoot = 0;
  /** While set, it gets the incoming bytes and the log does not. */
  divert: ((chunk: Uint8Array) => void) | undefined;
  readonly #driver: SerialDriver;
  readonly #changes = new Listeners();
  #session: { port: SerialLike; ended: AbortController; reading: Promise<void> } | undefined;
  #transition: Promise<unknown> = Promise.resolve();
  #writing: Promise<unknown> = Promise.resolve();
  #gapSince: number | undefined;
  /** Why it stays closed, which outlasts a loan. */
  #closedBecause: string | undefined;
  #retired = false;

  constructor({ id, info, options, driver, log }: BoardSetup) {
    this.id = id;
    this.node = driver.resolve(info.path);
    this.info = info;
    this.options = options;
    this.#driver = driver;
    this.log = log;
    this.dialogue = new Dialogue(log);
  }

  get path(): string {
    return this.info.path;
  }

  get label(): string {
    if (this.alias) return `${this.alias} (${this.path})`;
    return this.displaced ? `${this.path} (former)` : this.path;
  }

  /** Its device was there, and went. */
  get vanished(): boolean {
    const fault = this.problem?.fault;
    return this.gaps.count > 0 && (fault === "lost" || fault === "missing");
  }

  /** Aborts when the present connection ends; already aborted when there is none. */
  get connection(): AbortSignal {
    return this.#session?.ended.signal ?? AbortSignal.abort(this.#notOpen());
  }

  /** Throws, with the cause and the next step, unless the board is open. */
  get port(): SerialLike {
    if (!this.#session) throw this.#notOpen();
    return this.#session.port;
  }

  /** Resolves once no open or close is under way. */
  get settled(): Promise<unknown> {
    return this.#transition;
  }

  onChange(listener: () => void): () => void {
    return this.#changes.add(listener);
  }

  rename(alias: string): void {
    this.alias = alias;
    this.#changes.emit();
  }

  moveTo(info: SerialPortInfo, node: string | undefined = this.#driver.resolve(info.path)): void {
    this.info = info;
    this.node = node;
    this.displaced = false;
  }

  /** Opens it, or reconfigures it if it is open. A failure leaves its settings as they were. */
  open(info: SerialPortInfo = this.info, changes: Partial<SerialOptions> = {}): Promise<void> {
    return this.#inOrder(async () => {
      if (this.state === "lent" || this.#retired) throw this.#notOpen();
      const options = { ...this.options, ...changes };
      if (this.#session) return await this.#reconfigure(options);
      this.chosenSignals = undefined;
      await this.#connect(info, options);
    });
  }

  /** One try at a `waiting` port. It never rejects, and never resets the board. */
  retry(info: SerialPortInfo): Promise<void> {
    return this.#inOrder(async () => {
      if (this.state === "waiting") await this.#connect(info, this.options).catch(() => {});
    });
  }

  /**
   * Frees the device. `reason` goes into the log, and into errors until it is open again.
   * A loan goes on, and the port is closed when that ends.
   */
  close(state: "closed" | "waiting", reason: string, fault?: SerialFault): Promise<void> {
    return this.#inOrder(async () => {
      if (state === "closed") this.#closedBecause = reason;
      const applies = state === "closed" ? this.state !== "lent" : this.state === "open";
      if (applies) await this.#disconnect(state, reason, fault);
    });
  }

  /** Closes it for good, so that a call which is still under way cannot open it again. */
  retire(reason: string): Promise<void> {
    this.#retired = true;
    return this.close("closed", reason);
  }

  /** Frees the device, and keeps it free until the function that it returns is called. */
  async lend(reason: string): Promise<() => Promise<void>> {
    await this.#inOrder(async () => {
      if (this.state === "lent") {
        throw new Error(`${this.label} is not free: ${this.problem?.message}`);
      }
      if (this.#retired) throw this.#notOpen();
      // A port that never opened has yet to learn its line numbers, and a flash leaves a marker.
      if (!this.#session) await this.log.resume();
      await this.#disconnect("lent", reason);
    });
    let ended: Promise<void> | undefined;
    return () =>
      ended ??= this.#inOrder(() =>
        this.#closedBecause === undefined
          ? this.#disconnect("waiting", `${this.path} has not come back yet.`)
          : this.#disconnect("closed", this.#closedBecause)
      );
  }

  reconfigure(options: Required<SerialOptions>): Promise<void> {
    return this.#inOrder(() => this.#reconfigure(options));
  }

  /** Writes in one piece. The caller has the turn and has left a marker. */
  write(bytes: Uint8Array, signal?: AbortSignal): Promise<void> {
    const writing = this.#writing.then(async () => {
      const { port } = this;
      const before = port.bytesWritten;
      try {
        await transmit(port, bytes, this.options.baudRate, signal);
      } catch (error) {
        signal?.throwIfAborted();
        throw new ShortWriteError(port.bytesWritten - before, bytes.length, error);
      } finally {
        this.sentText.record(bytes.subarray(0, port.bytesWritten - before));
      }
    });
    this.#writing = writing.catch(() => {});
    return writing;
  }

  async setSignals(signals: SerialOutputSignals): Promise<void> {
    await this.port.setSignals(signals);
    this.signals = {
      dataTerminalReady: signals.dataTerminalReady ?? this.signals.dataTerminalReady,
      requestToSend: signals.requestToSend ?? this.signals.requestToSend,
    };
  }

  #inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.#transition.then(work);
    this.#transition = done.catch(() => {});
    return done;
  }

  async #reconfigure(options: Required<SerialOptions>): Promise<void> {
    if (JSON.stringify(options) === JSON.stringify(this.options)) return;
    await this.#session?.port.reconfigure(options);
    this.options = options;
    this.openedAtByte = this.log.raw.end;
  }

  async #connect(info: SerialPortInfo, options: Required<SerialOptions>): Promise<void> {
    const port = this.#driver.create(info);
    const node = this.#driver.resolve(info.path);
    try {
      await port.open(options);
      // Only the holder of the port may touch its files.
      await this.log.resume();
    } catch (error) {
      await port.close();
      if (this.state === "closed") throw error;
      this.lastError = messageOf(error);
      const fault = error instanceof SerialError ? error.fault : undefined;
      this.problem = { fault, message: this.lastError };
      if (this.state !== "waiting") this.#enter("waiting");
      throw error;
    }
    this.signals = await restoreSignals(port, this.chosenSignals);
    this.moveTo(info, node);
    this.options = options;
    this.problem = this.#closedBecause = undefined;
    this.openedAtByte = this.log.raw.end;
    if (this.#gapSince !== undefined) {
      const away = formatDuration(performance.now() - this.#gapSince);
      this.#noteGap(`back on ${info.path} after ${away}; what it sent meanwhile may be missing`);
    }
    this.#session = { port, ended: new AbortController(), reading: this.#capture(port) };
    this.#enter("open");
  }

  async #capture(port: SerialLike): Promise<void> {
    let reason = `${this.path} ended.`;
    try {
      for await (const chunk of port.readable!) {
        if (this.divert) this.divert(chunk);
        else this.log.ingest(chunk);
      }
    } catch (error) {
      reason = messageOf(error);
    }
    this.#inOrder(async () => {
      if (this.#session?.port === port) await this.#disconnect("waiting", reason, "lost");
    });
  }

  async #disconnect(state: BoardState, reason: string, fault?: SerialFault): Promise<void> {
    const session = this.#session;
    this.problem = { fault, message: reason };
    if (fault) this.lastError = reason;
    if (session) {
      await session.port.close().catch(() => {});
      await session.reading;
      this.log.endStream();
      this.#gapSince = performance.now();
      this.gaps.count++;
      this.#noteGap(reason);
    }
    this.#session = undefined;
    this.state = state;
    session?.ended.abort(this.#notOpen());
    this.#enter(state);
    await this.log.flush();
  }

  #noteGap(text: string): void {
    this.gaps.latest = text;
    this.log.mark("GAP", text);
  }

  #enter(state: BoardState): void {
    this.state = state;
    this.stateSince = performance.now();
    this.#changes.emit();
  }

  #notOpen(): Error {
    const nextSteps: Partial<Record<BoardState, string>> = {
      waiting: " It reopens by itself when it can.",
      closed: " Call open_serial_port to use it again.",
      lent: " It comes back when the borrower ends.",
    };
    const cause = this.problem?.message ?? "It is still opening.";
    return new Error(`${this.label} is not open: ${cause}${nextSteps[this.state] ?? ""}`);
  }
}
