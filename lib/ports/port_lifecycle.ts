import type { PortState } from "../console/console_port.ts";
import type { Dialogue } from "../console/dialogue.ts";
import type { SentText } from "../console/sent_text.ts";
import { messageOf } from "../common/errors.ts";
import type { PortLog } from "../log/port_log.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import {
  SerialError,
  type SerialFault,
  type SerialLike,
  type SerialOptions,
  type SerialOutputSignals,
  type SerialPortInfo,
} from "../serial/serial_like.ts";
import { Capture } from "./capture.ts";
import { ASSERTED, type ControlSignals, restoreSignals } from "./control_signals.ts";
import { PortPresence, type Problem } from "./port_presence.ts";

export interface PortSetup {
  info: SerialPortInfo;
  options: Required<SerialOptions>;
  driver: SerialDriver;
  log: PortLog;
  /** Runs when a device has opened, before its first byte is logged. */
  onOpen?(info: SerialPortInfo): Promise<void>;
}

/** What a board's next connection needs, if another process is to make it. */
export interface SavedConnection {
  options: Required<SerialOptions>;
  keptSignals?: ControlSignals;
  node?: string;
  problem?: Problem;
  vanished: boolean;
}

/** One port through its whole life: opened, lost, back under another path, lent, closed. */
export abstract class PortLifecycle extends PortPresence {
  readonly log: PortLog;
  readonly capture: Capture;
  abstract readonly dialogue: Dialogue;
  abstract readonly sentText: SentText;
  readonly #onOpen: PortSetup["onOpen"];
  #options: Required<SerialOptions>;
  /** The settings for its next connection, where those differ from the present ones. */
  #nextOptions: Required<SerialOptions> | undefined;
  #signals = ASSERTED;
  /** The signals as the user wants them to stay, also after a reconnect. */
  #keptSignals: ControlSignals | undefined;
  #open: { port: SerialLike; ended: AbortController; reading: Promise<void> } | undefined;
  #transition: Promise<unknown> = Promise.resolve();
  /** Why it stays closed, which outlasts a loan. */
  #closedBecause: string | undefined;
  #retired = false;
  #vanishedEarlier = false;
  #hasLeft = false;

  constructor({ info, options, driver, log, onOpen }: PortSetup) {
    super(info, driver);
    this.#options = options;
    this.#onOpen = onOpen;
    this.log = log;
    this.capture = new Capture(log);
  }

  get options(): Readonly<Required<SerialOptions>> {
    return this.#options;
  }

  /** DTR and RTS as they were last set. */
  get signals(): ControlSignals {
    return this.#signals;
  }

  /** Its device was there, and went. */
  get vanished(): boolean {
    const fault = this.problem?.fault;
    return (this.capture.breaks > 0 || this.#vanishedEarlier) &&
      (fault === "lost" || fault === "missing");
  }

  /** Its device has been away since it was last open, even if a try has found it busy since. */
  get hasLeft(): boolean {
    return this.#hasLeft || this.vanished;
  }

  /** Aborts when the present connection ends; already aborted when there is none. */
  get connection(): AbortSignal {
    return this.#open?.ended.signal ?? AbortSignal.abort(this.notOpen());
  }

  /** Throws, with the cause and the next step, unless the board is open. */
  get port(): SerialLike {
    if (!this.#open) throw this.notOpen();
    return this.#open.port;
  }

  /** Resolves once no open or close is under way. */
  get settled(): Promise<unknown> {
    return this.#transition;
  }

  /** Makes the present signals those that it gets after a reconnect. */
  keepSignals(): void {
    this.#keptSignals = this.#signals;
  }

  /** Its present settings hold for this connection only, and these for the next. */
  revertAfterGap(options: Required<SerialOptions>): void {
    this.#nextOptions = options;
  }

  saveConnection(): SavedConnection {
    const { node, problem, vanished } = this;
    const options = this.#nextOptions ?? this.#options;
    return { options, keptSignals: this.#keptSignals, node, problem, vanished };
  }

  /** For a board that has not been opened yet. One that `isAway` is then looked for. */
  restoreConnection(saved: SavedConnection, isAway: boolean): void {
    this.#options = saved.options;
    this.#keptSignals = saved.keptSignals;
    if (!isAway) return;
    this.#vanishedEarlier = saved.vanished;
    // A loan has ended with its host.
    const problem = saved.problem?.fault ? saved.problem : { message: "It has not come back yet." };
    this.restoreAbsence(saved.node, problem);
    this.#inOrder(() => this.log.resume());
    this.enter("waiting");
  }

  /** Opens it, or reconfigures it if it is open. A failure leaves its settings as they were. */
  open(info: SerialPortInfo = this.info, changes: Partial<SerialOptions> = {}): Promise<void> {
    return this.#inOrder(async () => {
      if (this.state === "lent" || this.#retired) throw this.notOpen();
      const options = { ...this.options, ...changes };
      if (this.#open) return await this.#reconfigure(options);
      if (this.state !== "opening") this.#keptSignals = undefined;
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
      if (this.#retired) throw this.notOpen();
      // A port that never opened has yet to learn its line numbers, and a flash leaves a marker.
      if (!this.#open) await this.log.resume();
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

  async setSignals(signals: SerialOutputSignals): Promise<void> {
    await this.port.setSignals(signals);
    this.#signals = {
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
    await this.#open?.port.reconfigure(options);
    if (options.baudRate !== this.options.baudRate) this.#nextOptions = undefined;
    this.#options = options;
    this.capture.startSample();
    this.changes.emit();
  }

  async #connect(info: SerialPortInfo, options: Required<SerialOptions>): Promise<void> {
    const port = this.driver.create(info);
    const node = this.driver.resolve(info.path);
    try {
      await port.open(options);
      await this.#onOpen?.(info);
      // Another server may have added to its files until this moment.
      await this.log.resume();
      if (this.capture.breaks === 0) await this.sentText.recall(this.log);
    } catch (error) {
      await port.close();
      if (this.state === "closed") throw error;
      // What earlier runs stored can be read without the port.
      if (this.state === "opening") await this.log.resume();
      this.#hasLeft = this.hasLeft;
      const fault = error instanceof SerialError ? error.fault : undefined;
      this.noteProblem({ fault, message: messageOf(error) }, true);
      if (this.state !== "waiting") this.enter("waiting");
      throw error;
    }
    this.#signals = await restoreSignals(port, this.#keptSignals);
    this.moveTo(info, node);
    this.#options = options;
    this.#closedBecause = undefined;
    this.#hasLeft = false;
    const reading = this.capture.read(port).then((reason) => {
      this.#inOrder(async () => {
        if (this.#open?.port === port) await this.#disconnect("waiting", reason, "lost");
      });
    });
    this.#open = { port, ended: new AbortController(), reading };
    this.enter("open");
  }

  async #disconnect(state: PortState, reason: string, fault?: SerialFault): Promise<void> {
    const open = this.#open;
    this.noteProblem({ fault, message: reason }, fault !== undefined);
    if (open) {
      await open.port.close().catch(() => {});
      await open.reading;
      this.capture.noteBreak(reason + this.sentText.gapNote(this.dialogue.lineFeed === "ignored"));
    }
    this.#open = undefined;
    this.#options = this.#nextOptions ?? this.#options;
    this.#nextOptions = undefined;
    this.enter(state, () => open?.ended.abort(this.notOpen()));
    await this.log.flush();
  }
}
