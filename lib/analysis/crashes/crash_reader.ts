import type { Line } from "../line.ts";
import type { Crash } from "./crash.ts";
import { CrashRecord, headlineIn } from "./crash_record.ts";

const MAX_CRASHES = 1000;
/** A dump that stalls is reported as it stands. What comes within this time is still added to it. */
const RESUME_MS = 2000;

export interface CrashListener {
  bootNumber(): number;
  /** Once for each crash, when its record is complete. */
  onCrash(crash: Crash): void;
  /** When a crash, or a Python program that was interrupted, is over. */
  onEnd(fatal: boolean): void;
}

/** Cuts the lines of one port into crash records. */
export class CrashReader {
  readonly crashes: Crash[] = [];
  readonly #listener: CrashListener;
  #record: CrashRecord | undefined;
  /** The record's entry in `crashes`, once it was reported. */
  #reported: Crash | undefined;
  #settled = false;
  /** The record's last line, while that has no newline yet. */
  #unfinished: string | undefined;

  constructor(listener: CrashListener) {
    this.#listener = listener;
  }

  /** Whether it needs every line, and not only those with a hint. */
  get isReading(): boolean {
    return this.#record !== undefined;
  }

  get openCrash(): Crash | undefined {
    return this.#settled ? undefined : this.#record?.toCrash(this.#number()).crash;
  }

  read(line: Line, hinted: boolean): void {
    if (this.#completesUnfinished(line)) {
      this.#unfinished = undefined;
    } else {
      this.#unfinished = undefined;
      this.#take(line, hinted);
    }
    if (this.#record?.isOver) this.close();
  }

  readUnfinished(line: Line, hinted: boolean): void {
    if (line.text === this.#unfinished) return;
    const taken = this.#completesUnfinished(line) ||
      ((this.#record?.wants(line.text) || (hinted && headlineIn(line.text))) &&
        this.#take(line, hinted));
    if (taken) this.#unfinished = line.text;
  }

  /** Reports the record as it stands. */
  settle(): void {
    if (!this.#record || this.#settled) return;
    this.#settled = true;
    const { crash, verdict } = this.#record.toCrash(this.#number());
    if (verdict !== "unproven") this.#listener.onEnd(crash.fatal);
    if (this.#reported) {
      Object.assign(this.#reported, crash);
    } else if (verdict === "crash") {
      this.#reported = crash;
      if (this.crashes.push(crash) > MAX_CRASHES) this.crashes.shift();
      this.#listener.onCrash(crash);
    }
  }

  close(): void {
    this.settle();
    this.#record = this.#reported = undefined;
  }

  closeIfSettled(): void {
    if (this.#settled) this.close();
  }

  #number(): number {
    return this.#reported?.number ?? (this.crashes.at(-1)?.number ?? 0) + 1;
  }

  #completesUnfinished(line: Line): boolean {
    if (this.#unfinished === undefined || !line.text.startsWith(this.#unfinished)) return false;
    this.#record?.replaceLast(line);
    this.#settled = false;
    return true;
  }

  /** Says whether the line became part of a record. */
  #take(line: Line, hinted: boolean): boolean {
    if (this.#record && this.#settled && line.time - this.#record.lastTime > RESUME_MS) {
      this.close();
    }
    const found = hinted ? headlineIn(line.text) : undefined;
    // A crash that was reported as survivable needs an event of its own when it turns fatal.
    const worsens = this.#reported?.fatal === false && found && !found.headline.survivable;
    if (found && (worsens || !this.#record?.goesOnWith(found, line.text))) {
      this.close();
      this.#record = new CrashRecord(line, found, this.#listener.bootNumber());
    } else if (!this.#record?.add(line, found)) {
      return false;
    }
    this.#settled = false;
    return true;
  }
}
