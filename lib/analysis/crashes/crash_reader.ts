import { statedLevelOf } from "../levels.ts";
import type { Line } from "../line.ts";
import { briefOf, type Crash } from "./crash.ts";
import { CrashRecord, type FoundHeadline, type Origin } from "./crash_record.ts";
import { plainLines } from "./timestamps.ts";

/** The newest crashes stay whole in memory, and so does the first of each kind. */
const WHOLE = { newest: 200, kinds: 800, coreDumps: 4 };
/** A dump that stalls is reported as it stands. What comes within this time is still added to it. */
const RESUME_MS = 2000;
/** A stated reason stands at most this many lines before its dump. */
const REASON_REACH = 4;

/** How firmware brings up a crash from before its last reset. */
const RECALLS =
  /^(?:(?!assert|fault|panic).){0,40}?\b(?:(?:last|previous|saved|stored) (?:\w+ )?(?:reset|boot|run|crash|\w*fault|panic|assert)|(?:reset|reboot|boot) (?:reason|cause))/i;
const RECALLING_HEADING =
  /\b(?:last|previous|saved|stored) (?:\w+ )?(?:crash|\w*fault|panic|assert)[\w ]*(?::|[=*-]{2,})$/i;

/** A crash that the board only recalls, in its line or in a heading above it, is not fatal. */
function asRecalled(found: FoundHeadline, text: string, textBefore?: () => string): FoundHeadline {
  const above = textBefore?.().trimEnd().split("\n").at(-1) ?? "";
  const recalls = RECALLS.test(text) || RECALLING_HEADING.test(above);
  if (!recalls || found.headline.certain) return found;
  return { ...found, headline: { ...found.headline, survivable: true } };
}

export interface CrashListener {
  origin(): Origin;
  /** Once for each crash, when its record is complete. */
  onCrash(crash: Crash): void;
  /** When a crash, or a Python program that was interrupted, is over. */
  onEnd(fatal: boolean): void;
}

/** Cuts the lines of one port into crash records. */
export class CrashReader {
  readonly crashes: Crash[] = [];
  /** The number of the latest crash. */
  count = 0;
  readonly #kinds = new Map<string, Crash>();
  readonly #listener: CrashListener;
  /** The crashes that still hold a core dump, which is large. */
  readonly #withCoreDump = new Set<Crash>();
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

  get isArriving(): boolean {
    return this.isReading && !this.#settled;
  }

  get openCrash(): Crash | undefined {
    if (this.#settled) return undefined;
    const open = this.#record?.toCrash(this.#reported?.number ?? this.#nextNumber());
    return open?.verdict === "crash" ? open.crash : undefined;
  }

  read(line: Line, found: FoundHeadline | undefined, textBefore: () => string): void {
    const completes = this.#continuesUnfinished(line);
    this.#unfinished = undefined;
    if (completes) this.#replaceUnfinished(line, found);
    else this.#take(line, found, textBefore);
    if (this.#record?.isOver) this.close();
  }

  /** The line is read for now, and read again in its place when more of it has come. */
  readUnfinished(line: Line, found: FoundHeadline | undefined): void {
    if (line.text === this.#unfinished) return;
    if (this.#continuesUnfinished(line)) {
      if (this.#record?.length === 1) this.#replaceUnfinished(line, found);
      else if (this.#record?.wants(line.text)) this.#replaceUnfinished(line);
      else return;
    } else if (this.#record?.wants(line.text)) {
      if (!this.#take(line)) return;
    } else if (
      found && !found.headline.needsFrames && !this.#record?.goesOnWith(found, line.text)
    ) {
      this.#take(line, found);
    } else {
      return;
    }
    this.#unfinished = line.text;
  }

  /** Reports the record as it stands. */
  settle(): void {
    if (!this.#record || this.#settled) return;
    this.#settled = true;
    const { crash, verdict } = this.#record.toCrash(this.#nextNumber(), "settled");
    if (verdict !== "unproven") this.#listener.onEnd(crash.fatal);
    // One that was reported as survivable and has turned fatal is news, and needs its own event.
    if (this.#reported && (this.#reported.fatal || !crash.fatal)) {
      const { number, reportedAt } = this.#reported;
      // What was missing from it may have come by now.
      delete this.#reported.gap;
      Object.assign(this.#reported, crash, { number, reportedAt });
    } else if (verdict === "crash") {
      this.#reported = crash;
      this.count++;
      this.#shrink(this.crashes.push(crash) - 1 - WHOLE.newest);
      this.#listener.onCrash(crash);
    }
    if (this.#reported?.coreDump) this.#limitCoreDumps(this.#reported);
  }

  close(): void {
    this.settle();
    this.#record = this.#reported = undefined;
  }

  /** The crashes after this line were saved text. */
  takeBackAfter(line: number): void {
    this.close();
    for (; (this.crashes.at(-1)?.firstLine ?? 0) > line; this.count--) this.crashes.pop();
  }

  /** Renumbers the boot of the record that is open. */
  shiftBoot(by: number): void {
    if (this.#record) this.#record.origin.boot += by;
  }

  closeIfSettled(): void {
    if (this.#settled) this.close();
  }

  #nextNumber(): number {
    return this.count + 1;
  }

  #shrink(index: number): void {
    const crash = this.crashes[index];
    if (!crash) return;
    const first = this.#kinds.get(crash.signature);
    if (!first && this.#kinds.size < WHOLE.kinds) this.#kinds.set(crash.signature, crash);
    else this.crashes[index] = briefOf({ ...crash, signature: (first ?? crash).signature });
  }

  #limitCoreDumps(newest: Crash): void {
    const [oldest] = this.#withCoreDump.add(newest);
    if (this.#withCoreDump.size <= WHOLE.coreDumps) return;
    this.#withCoreDump.delete(oldest);
    Object.assign(oldest, briefOf(oldest));
  }

  #continuesUnfinished(line: Line): boolean {
    return this.#unfinished !== undefined && line.text.startsWith(this.#unfinished);
  }

  #replaceUnfinished(line: Line, found?: FoundHeadline): void {
    const record = this.#record;
    if (!record) return;
    if (record.length > 1) {
      record.dropLast(line.time);
      this.#take(line, found);
    } else if (found) {
      this.#record = new CrashRecord(line, asRecalled(found, line.text), this.#listener.origin());
      this.#settled = false;
    }
  }

  /** The lines just before a headline that belong to it, and to no earlier crash. */
  #leadIn(line: Line, { format, headline }: FoundHeadline, textBefore?: () => string): string[] {
    const { leadIn, causeAfterReason } = headline;
    if (!(leadIn || causeAfterReason) || !textBefore) return [];
    const free = line.number - 1 - (this.crashes.at(-1)?.lastLine ?? 0);
    const lines = plainLines(textBefore());
    if (!leadIn) {
      const at = lines.findLastIndex((text) => text !== "");
      const isReason = at >= lines.length - Math.min(free, REASON_REACH) &&
        /^[ -~]*[a-z]{3}/i.test(lines[at]) && !statedLevelOf(lines[at]) &&
        !format.body.test(lines[at]);
      return isReason ? lines.slice(at) : [];
    }
    const stranger = lines.findLastIndex((text) => text !== "" && !leadIn.test(text));
    const own = lines.slice(Math.max(stranger + 1, lines.length - free));
    const start = own.findIndex((text) => text !== "");
    return start < 0 ? [] : own.slice(start);
  }

  /** Says whether the line became part of a record. */
  #take(line: Line, found?: FoundHeadline, textBefore?: () => string): boolean {
    const record = this.#record;
    const isStale = record && this.#settled && line.time - record.lastTime > RESUME_MS &&
      !found?.headline.opensCoreDump;
    if (isStale || record?.startsOverWith(line.text)) this.close();
    if (found && !this.#record?.goesOnWith(found, line.text)) {
      this.close();
      const leadIn = this.#leadIn(line, found, textBefore);
      const opening = asRecalled(found, line.text, textBefore);
      this.#record = new CrashRecord(line, opening, this.#listener.origin(), leadIn);
    } else if (!this.#record?.add(line, found)) {
      return false;
    }
    this.#settled = false;
    return true;
  }
}
