import type { PortLog } from "../capture/port_log.ts";
import { messageOf } from "../common/errors.ts";
import { Listeners } from "../common/listeners.ts";
import { formatDuration } from "../common/time.ts";
import type { SerialHost } from "../serial/serial_host.ts";
import {
  SerialError,
  type SerialFault,
  type SerialLike,
  type SerialOptions,
  type SerialOutputSignals,
  type SerialPortInfo,
} from "../serial/serial_like.ts";
import { Dialogue } from "./dialogue.ts";
import { SentText } from "./sent_text.ts";
import { ShortWriteError, transmit } from "./transmit.ts";
import { Turns } from "./turns.ts";

/** `waiting` is a port that is wanted and cannot be had now. It is tried again by itself. */
export type BoardState = "opening" | "open" | "waiting" | "closed" | "lent";

export interface BoardSetup {
  id: string;
  info: SerialPortInfo;
  options: Required<SerialOptions>;
  host: SerialHost;
  log: PortLog;
}

/** One port through its whole life: opened, lost, back under another path, lent, closed. */
export class Board {
  /** Stays the same when the path or the alias changes. */
  readonly id: string;
  /** Its path is a link, which the user chose to stand for it whatever it leads to. */
  readonly isLink: boolean;
  readonly log: PortLog;
  readonly dialogue: Dialogue;
  readonly turns: Turns = new Turns();
  readonly sentText: SentText = new SentText();
  info: SerialPortInfo;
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
  /** The output lines as they were last set. */
  lines = { dataTerminalReady: true, requestToSend: true };
  /** How many gaps its log has, and the latest in words. */
  gaps = { count: 0, latest: "" };
  /** The raw offset at which this connection began. */
  openedAtByte = 0;
  /** The number of a boot that a reset has asked for. It surprises no wait. */
  expectedBoot = 0;
  /** While set, it gets the incoming bytes and the log does not. */
  divert: ((chunk: Uint8Array) => void) | undefined;
  readonly #host: SerialHost;
  readonly #changes = new Listeners();
  #session: { port: SerialLike; ended: AbortController; reading: Promise<void> } | undefined;
  #transition: Promise<unknown> = Promise.resolve();
  #writing: Promise<unknown> = Promise.resolve();
  #gapSince: number | undefined;

  constructor({ id, info, options, host, log }: BoardSetup) {
    this.id = id;
    this.isLink = (host.resolve(info.path) ?? info.path) !== info.path;
    this.info = info;
    this.options = options;
    this.#host = host;
    this.log = log;
    this.dialogue = new Dialogue(log);
  }

  get path(): string {
    return this.info.path;
  }

  get label(): string {
    return this.alias ? `${this.alias} (${this.path})` : this.path;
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

  /** Opens it, unless it is open. After a failure it is `waiting`. */
  open(info: SerialPortInfo = this.info): Promise<void> {
    return this.#inOrder(async () => {
      if (this.state === "lent") throw this.#notOpen();
      if (!this.#session) await this.#connect(info);
    });
  }

  /** One try at a `waiting` port. It never rejects, and never resets the board. */
  retry(info: SerialPortInfo = this.info): Promise<void> {
    return this.#inOrder(async () => {
      if (this.state === "waiting") await this.#connect(info).catch(() => {});
    });
  }

  /** Frees the device. `reason` goes into the log, and into errors until it is open again. */
  close(state: "closed" | "lent" | "waiting", reason: string, fault?: SerialFault): Promise<void> {
    return this.#inOrder(() => this.#disconnect(state, reason, fault));
  }

  async reconfigure(options: Required<SerialOptions>): Promise<void> {
    await this.#session?.port.reconfigure(options);
    this.options = options;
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
    this.lines = {
      dataTerminalReady: signals.dataTerminalReady ?? this.lines.dataTerminalReady,
      requestToSend: signals.requestToSend ?? this.lines.requestToSend,
    };
  }

  #inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.#transition.then(work);
    this.#transition = done.catch(() => {});
    return done;
  }

  async #connect(info: SerialPortInfo): Promise<void> {
    const port = this.#host.create(info);
    try {
      await port.open(this.options);
    } catch (error) {
      const fault = error instanceof SerialError ? error.fault : undefined;
      this.problem = { fault, message: messageOf(error) };
      if (this.state !== "waiting") this.#enter("waiting");
      throw error;
    }
    // Only the holder of the port may touch its files.
    await this.log.resume();
    this.info = info;
    this.problem = undefined;
    this.lines = { dataTerminalReady: true, requestToSend: true };
    this.openedAtByte = this.log.raw.end;
    if (this.#gapSince !== undefined) {
      const away = formatDuration(performance.now() - this.#gapSince);
      this.#noteGap(`back on ${info.path} after ${away}; what it sent meanwhile was not captured`);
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
