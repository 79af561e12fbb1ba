import { type Banner, BANNERS } from "./boots/banners.ts";
import type { Boot } from "./boots/boot.ts";
import { type BootEvent, BootTracker } from "./boots/boot_tracker.ts";
import type { Crash } from "./crashes/crash.ts";
import { CrashReader } from "./crashes/crash_reader.ts";
import { ELF_HASH_HINT, elfHashIn } from "./crashes/elf_hash.ts";
import { HEADLINE_HINTS } from "./crashes/headlines.ts";
import { withoutTimestamp } from "./crashes/timestamps.ts";
import { literalFinder } from "../common/literal_finder.ts";
import { countLines, type Line, type LineRun, linesOf, noteOf } from "./line.ts";

export { describeBootLoop } from "./boots/boot_loop.ts";
export type { Boot, Crash };

export type TimelineEvent = BootEvent | { type: "crash"; crash: Crash };

/** Boots and crashes, each oldest first. */
export interface Events {
  readonly boots: readonly Boot[];
  readonly crashes: readonly Crash[];
}

/** A moment in a log's events: the line of the latest boot, and `reportedAt` of the latest crash. */
export interface Checkpoint {
  boot: number;
  crash: number;
}

/** How a `[RST]` marker begins that takes back the one before it. */
export const RESET_FAILED = "failed: ";
/** After this much silence a crash record is whole. Halted boards print no end marker. */
export const CRASH_SETTLE_MS = 300;

export function checkpointOf({ boots, crashes }: Events): Checkpoint {
  return { boot: boots.at(-1)?.line ?? 0, crash: crashes.at(-1)?.reportedAt ?? 0 };
}

export function eventsAfter({ boots, crashes }: Events, { boot, crash }: Checkpoint): Events {
  return {
    boots: boots.slice(boots.findLastIndex(({ line }) => line <= boot) + 1),
    crashes: crashes.slice(crashes.findLastIndex(({ reportedAt }) => reportedAt <= crash) + 1),
  };
}

/** The events that touch the lines after `since`, up to `to`. */
export function eventsWithin({ boots, crashes }: Events, since: number, to: number): Events {
  return {
    boots: boots.filter(({ line }) => line > since && line <= to),
    crashes: crashes.filter(({ firstLine, lastLine }) => lastLine > since && firstLine <= to),
  };
}

/** How much of the text before a banner or a headline is at hand. A register dump fits. */
const LOOK_BACK = 4096;

const findHint = literalFinder([
  ELF_HASH_HINT,
  ...BANNERS.flatMap((banner) => banner.hints),
  ...HEADLINE_HINTS,
]);

function bannerIn(text: string): [Banner, RegExpExecArray] | undefined {
  for (const banner of BANNERS) {
    const match = banner.pattern.exec(text);
    if (match) return [banner, match];
  }
  return undefined;
}

/** The boots and crashes of one port. It is fed every batch, and reads only the lines that matter. */
export class Timeline implements Events {
  readonly #boots = new BootTracker();
  readonly #crashes = new CrashReader({
    origin: () => ({ boot: this.#boots.count, elfHash: this.#elfHash }),
    onCrash: (crash) => this.#events.push({ type: "crash", crash }),
    onEnd: (fatal) => this.#boots.noteCrash(fatal),
  });
  #events: TimelineEvent[] = [];
  #nextLine = 1;
  #lastTime = 0;
  #tail = "";
  /** What the running firmware said of itself when it started. */
  #elfHash: string | undefined;
  /** A command that itself looks like a banner or a crash, until its echo has passed. */
  #misleadingEcho: string | undefined;

  get boots(): readonly Boot[] {
    return this.#boots.boots;
  }

  /** The complete records. */
  get crashes(): readonly Crash[] {
    return this.#crashes.crashes;
  }

  /** What is known of a record that is still arriving, once it looks like a crash. */
  get openCrash(): Crash | undefined {
    return this.#crashes.openCrash;
  }

  /** Whether a record is still arriving. */
  get isReadingCrash(): boolean {
    return this.#crashes.isArriving;
  }

  /** The numbers of the latest boot and crash. */
  get counts(): { boots: number; crashes: number } {
    return { boots: this.#boots.count, crashes: this.#crashes.count };
  }

  /** Numbers everything on from this many earlier boots and crashes. */
  continueFrom({ boots, crashes }: Timeline["counts"]): void {
    for (const boot of this.boots) boot.number += boots;
    for (const crash of this.crashes) {
      crash.number += crashes;
      crash.boot += boots;
    }
    this.#boots.count += boots;
    this.#crashes.count += crashes;
    this.#crashes.shiftBoot(boots);
  }

  /** Drops the events whose lines all lie before this one. The latest of each stays. */
  forgetBefore(line: number): void {
    const { boots } = this.#boots;
    const { crashes } = this.#crashes;
    boots.splice(0, boots.findIndex((boot, at) => boot.line >= line || at === boots.length - 1));
    crashes.splice(
      0,
      crashes.findIndex(({ lastLine }, at) => lastLine >= line || at === crashes.length - 1),
    );
  }

  /** Whether a reset by the host may still show as a boot. */
  awaitsReset(time: number): boolean {
    return this.#boots.awaitsReset(time);
  }

  feed(batch: LineRun): TimelineEvent[] {
    if (batch.timeOf) this.#passTime(batch.time);
    if (batch.marker) linesOf(batch).forEach((line) => this.#readMarker(line));
    else this.#readBatch(batch);
    this.#nextLine = batch.first + batch.count;
    this.#lastTime = batch.timeOf?.(this.#nextLine - 1) ?? batch.time;
    return this.#takeEvents();
  }

  /**
   * Completes the open record after silence or at a prompt. `unfinished` is the line that has no
   * newline yet, and `time` is when it came.
   */
  settle(unfinished: string = "", time: number = this.#lastTime): TimelineEvent[] {
    const text = withoutTimestamp(unfinished);
    if (text !== "" && !this.#isEcho(text)) {
      const line = { number: this.#nextLine, time, text, marker: false } as const;
      this.#crashes.readUnfinished(line, findHint(text, 0) >= 0);
    }
    this.#crashes.settle();
    return this.#takeEvents();
  }

  #takeEvents(): TimelineEvent[] {
    const events = this.#events;
    this.#events = [];
    return events;
  }

  #readMarker(line: Line): void {
    const { marker, time } = line;
    // A marker takes a line number too, so the text before it stays where its numbers say.
    this.#tail = `${this.#tail.slice(-LOOK_BACK)}\n`;
    if (marker === "TX") {
      const sent = noteOf(line);
      this.#crashes.closeIfSettled();
      this.#boots.noteSent(sent, time);
      const command = sent.replace(/(?:\\[rn])+$/, "");
      this.#misleadingEcho = findHint(command, 0) >= 0 ? command : undefined;
    } else if (marker === "RST") {
      this.#crashes.close();
      if (noteOf(line).startsWith(RESET_FAILED)) return this.#boots.noteFailedReset();
      const sinceBoot = line.number - (this.#boots.current?.line ?? 0);
      this.#boots.noteReset(
        time,
        this.#tail.split("\n").slice(-sinceBoot - 2).map(withoutTimestamp),
      );
    } else if (marker === "GAP") {
      this.#crashes.close();
      this.#boots.noteGap(time);
      // The board may have been flashed meanwhile.
      this.#elfHash = undefined;
    }
  }

  /** Stored lines have had no timer to mark their silences. */
  #passTime(time: number): void {
    if (time - this.#lastTime >= CRASH_SETTLE_MS) this.#crashes.settle();
    this.#lastTime = time;
  }

  #readBatch({ text, first, time, timeOf }: LineRun): void {
    let number = first;
    let hintAt = findHint(text, 0);
    for (let from = 0; from < text.length; number++) {
      if (!this.#crashes.isReading && !this.#boots.awaitsReset(time)) {
        if (hintAt < 0) break;
        const lineStart = text.lastIndexOf("\n", hintAt) + 1;
        number += countLines(text, from, lineStart);
        from = lineStart;
      }
      const end = text.indexOf("\n", from);
      if (end < 0) break;
      if (timeOf) this.#passTime(time = timeOf(number));
      const hinted = hintAt >= 0 && hintAt < end;
      const line = {
        number,
        time,
        text: withoutTimestamp(text.slice(from, end)),
        marker: false,
      } as const;
      this.#readLine(line, hinted, () => this.#textBefore(text, from));
      from = end + 1;
      if (hinted) hintAt = findHint(text, from);
    }
    this.#tail = this.#textBefore(text, text.length);
  }

  #textBefore(text: string, end: number): string {
    if (end >= LOOK_BACK) return text.slice(end - LOOK_BACK, end);
    return (this.#tail + text.slice(0, end)).slice(-LOOK_BACK);
  }

  #readLine(line: Line, hinted: boolean, textBefore: () => string): void {
    if (hinted && this.#isEcho(line.text)) {
      this.#misleadingEcho = undefined;
      hinted = false;
    }
    const banner = hinted ? bannerIn(line.text) : undefined;
    if (!banner) {
      const boot = this.#boots.readText(line);
      if (boot) this.#noteBoot(boot);
      if (hinted && !this.#crashes.isReading) this.#elfHash = elfHashIn(line.text) ?? this.#elfHash;
      return this.#crashes.read(line, hinted, textBefore);
    }
    // A dying board's last words may share their line with the banner.
    const lastWords = line.text.slice(0, banner[1].index);
    this.#crashes.read({ ...line, text: lastWords }, findHint(lastWords, 0) >= 0, textBefore);
    this.#crashes.close();
    const event = this.#boots.read(...banner, line, textBefore());
    if (event) this.#noteBoot(event);
  }

  #noteBoot(event: BootEvent): void {
    if (event.type === "boot") this.#elfHash = undefined;
    this.#events.push(event);
  }

  #isEcho(text: string): boolean {
    return this.#misleadingEcho !== undefined && text.endsWith(this.#misleadingEcho);
  }
}
