import type { LearnedBanner } from "./boots/banner_learner.ts";
import { type Banner, bannerIn, BANNERS, ownBanner } from "./boots/banners.ts";
import type { Boot } from "./boots/boot.ts";
import { type BootEvent, type BootProgress, BootTracker } from "./boots/boot_tracker.ts";
import { type UptimeStep, UptimeWatch } from "./boots/uptime_watch.ts";
import type { Crash } from "./crashes/crash.ts";
import { CrashReader } from "./crashes/crash_reader.ts";
import { ELF_HASH_HINT, elfHashIn } from "./crashes/elf_hash.ts";
import { HEADLINE_HINTS, headlineOf } from "./crashes/headlines.ts";
import { plainLines, withoutTimestamp } from "./crashes/timestamps.ts";
import { savedTextAfter } from "./saved_text.ts";
import { literalFinder } from "../common/literal_finder.ts";
import type { LinePatterns } from "../config/project.ts";
import type { Events } from "./events.ts";
import { LastCommand } from "./last_command.ts";
import { type Line, type LineRun, linesOf, noteOf } from "./line.ts";
import { NO_PATTERNS, type ProjectLine, ProjectLines } from "./project_lines.ts";

export { describeBootLoop } from "./boots/boot_loop.ts";
export { type Checkpoint, checkpointOf, eventsAfter, eventsWithin } from "./events.ts";
export type { Boot, Crash, Events };

export type TimelineEvent = BootEvent | { type: "crash"; crash: Crash };

/** What a log has shown of how its board's boots can be told. Plain data. */
export interface BootSigns {
  /** It prints a known banner or its uptime. */
  areKnown: boolean;
  hasBanner?: boolean;
  learned?: LearnedBanner;
  progress?: BootProgress;
}

/** What the quick searches have found in a line. */
interface LineSigns {
  hinted?: boolean;
  own?: ProjectLine;
  uptime: UptimeStep;
}

/** How a `[RST]` marker begins that takes back the one before it. */
export const RESET_FAILED = "failed: ";
/** What the `[RST]` marker of a flash says. */
export const FLASHED = "flashed";
/** After this much silence a crash record is whole. Halted boards print no end marker. */
export const CRASH_SETTLE_MS = 300;

/** How much of the text before a banner or a headline is at hand. A register dump fits. */
const LOOK_BACK = 4096;

const findHint = literalFinder([
  ELF_HASH_HINT,
  ...BANNERS.flatMap((banner) => banner.hints),
  ...HEADLINE_HINTS,
]);

/** Of two places that are -1 when absent. */
function earliest(a: number, b: number): number {
  return a < 0 || (b >= 0 && b < a) ? b : a;
}

/** The boots and crashes of one port. It is fed every batch, and reads only the lines that matter. */
export class Timeline implements Events {
  readonly #boots = new BootTracker();
  readonly #crashes = new CrashReader({
    origin: () => ({ boot: this.#boots.count, elfHash: this.#elfHash }),
    onCrash: (crash) => this.#events.push({ type: "crash", crash }),
    onEnd: (fatal) => this.#boots.noteCrash(fatal),
  });
  readonly #uptime = new UptimeWatch();
  #project = new ProjectLines(NO_PATTERNS);
  #ownBanners: Banner[] = [];
  #events: TimelineEvent[] = [];
  /** Earlier lines had a known banner or an uptime. */
  #wereKnown = false;
  #nextLine = 1;
  #lastTime = 0;
  /** The latest text. The two together hold at least `LOOK_BACK` characters of it. */
  #tail = "";
  #olderTail = "";
  /** What the running firmware said of itself when it started. */
  #elfHash: string | undefined;
  #command: LastCommand | undefined;

  constructor(patterns: LinePatterns = NO_PATTERNS) {
    this.patterns = patterns;
  }

  /** The project file's `boot` and `crash`. New ones apply from the next line on. */
  get patterns(): LinePatterns {
    return this.#project.patterns;
  }

  set patterns(patterns: LinePatterns) {
    // The banner that was seen may have been one of the old patterns'.
    if (this.#ownBanners.length > 0) this.#boots.hasKnownBanner = this.#wereKnown = false;
    this.#project = new ProjectLines(patterns);
    this.#ownBanners = patterns.boot.map((_, place) => ownBanner(place + 1));
  }

  get patternProblem(): string | undefined {
    return this.#project.problem;
  }

  get bootSigns(): BootSigns {
    const { hasKnownBanner, learner, progress } = this.#boots;
    const areKnown = hasKnownBanner || this.#wereKnown || this.#uptime.hasFollowed;
    return { areKnown, hasBanner: hasKnownBanner, learned: learner.banner, progress };
  }

  /** Whether a restart that the host did not cause would be noticed. */
  get recognisesBoots(): boolean {
    const { areKnown, learned } = this.bootSigns;
    return areKnown || learned !== undefined;
  }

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

  /** Takes over what earlier lines have shown, unless later ones have shown more. */
  inherit({ areKnown, hasBanner = false, learned, progress }: BootSigns): void {
    if (progress) this.#boots.resume(progress);
    this.#wereKnown ||= areKnown;
    this.#boots.hasKnownBanner ||= hasBanner;
    this.#boots.learner.banner ??= learned;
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
    this.#noteBoot(this.#boots.settle());
    const text = withoutTimestamp(unfinished);
    if (text !== "" && !this.#command?.isEcho(text)) {
      const line = { number: this.#nextLine, time, text, marker: false } as const;
      const [own] = this.#project.find(`${unfinished}\n`);
      this.#crashes.readUnfinished(
        line,
        headlineOf(text, findHint(`${text}\n`, 0) >= 0, own?.boot === -1),
      );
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
    this.#noteBoot(this.#boots.settle());
    // A marker takes a line number too, so the text before it stays where its numbers say.
    this.#remember("\n");
    const sinceBoot = line.number - (this.#boots.current?.line ?? 0);
    const before = (): string[] => plainLines(this.#textBefore("", 0)).slice(-sinceBoot - 1);
    if (marker === "TX") {
      const sent = noteOf(line);
      this.#crashes.closeIfSettled();
      this.#boots.noteSent(sent, time, before);
      const misleads = (text: string): boolean =>
        findHint(text, 0) >= 0 || this.#project.find(text).length > 0;
      this.#command = new LastCommand(sent, time, misleads);
    } else if (marker === "RST") {
      this.#crashes.close();
      if (noteOf(line).startsWith(RESET_FAILED)) return this.#boots.noteFailedReset();
      if (noteOf(line) !== FLASHED) return this.#boots.noteReset(time, before());
      this.#uptime.clear();
      this.#noteBoot(this.#boots.noteFlash(line, before()));
    } else if (marker === "PORT") {
      const after = savedTextAfter(noteOf(line));
      if (after === undefined) return;
      this.#crashes.takeBackAfter(after);
      this.#boots.takeBackAfter(after);
      this.#events = [];
    } else if (marker === "GAP") {
      this.#crashes.close();
      this.#boots.noteGap(time);
      // The board may have been flashed meanwhile.
      this.#elfHash = undefined;
    }
  }

  /** Stored lines have had no timer to mark their silences. */
  #passTime(time: number): void {
    if (time - this.#lastTime >= CRASH_SETTLE_MS) {
      this.#noteBoot(this.#boots.settle());
      this.#crashes.settle();
    }
    this.#lastTime = time;
  }

  #readBatch({ text, first, time, timeOf }: LineRun): void {
    const uptime = this.#uptime;
    const { learner } = this.#boots;
    const own = this.#project.find(text).reverse();
    const timeAt = (line: number, earlier: number = time): number =>
      line < first ? earlier : timeOf?.(line) ?? time;
    let number = first;
    let hintAt = findHint(text, 0);
    let learned = { hint: "", at: -1 };
    uptime.beginBatch(text);
    for (let from = 0; from < text.length; number++) {
      if (!this.#crashes.isReading && !this.#boots.isReading(time)) {
        const { hint = "" } = learner;
        if (hint !== learned.hint || (learned.at >= 0 && learned.at < from)) {
          learned = { hint, at: hint === "" ? -1 : text.indexOf(hint, from) };
        }
        const stop = earliest(earliest(hintAt, learned.at), own.at(-1)?.at ?? -1);
        from = uptime.skip(from, stop < 0 ? text.length : text.lastIndexOf("\n", stop) + 1, number);
        number += uptime.skipped;
      }
      const end = text.indexOf("\n", from);
      if (end < 0) break;
      if (timeOf) this.#passTime(time = timeOf(number));
      const hinted = hintAt >= 0 && hintAt < end;
      const printed = text.slice(from, end);
      const line = { number, time, text: withoutTimestamp(printed), marker: false } as const;
      const ownLine = own.at(-1)?.at === from ? own.pop() : undefined;
      const counts = (hinted || ownLine) && !this.#command?.explains(printed, time);
      const step = uptime.read([from, end], number, timeAt);
      const signs = counts ? { hinted, own: ownLine, uptime: step } : { uptime: step };
      const boots = this.#boots.count;
      this.#readLine(line, signs, () => this.#textBefore(text, from));
      if (this.#boots.count > boots && !signs.uptime) uptime.clear();
      from = end + 1;
      if (hinted) hintAt = findHint(text, from);
    }
    uptime.endBatch(first, timeAt);
    this.#remember(text);
  }

  /** Cutting a joined string would copy it, so old text is only ever dropped whole. */
  #remember(text: string): void {
    this.#tail += text.slice(-LOOK_BACK);
    if (this.#tail.length >= LOOK_BACK) [this.#olderTail, this.#tail] = [this.#tail, ""];
  }

  #textBefore(text: string, end: number): string {
    if (end >= LOOK_BACK) return text.slice(end - LOOK_BACK, end);
    return (this.#olderTail + this.#tail + text.slice(0, end)).slice(-LOOK_BACK);
  }

  #readLine(line: Line, signs: LineSigns, textBefore: () => string): void {
    const { hinted = false, own, uptime } = signs;
    const [banner, match] = (hinted ? bannerIn(line.text) : undefined) ??
      [own && this.#ownBanners[own.boot]];
    if (!banner) {
      const found = headlineOf(line.text, hinted, own !== undefined);
      // A boot learns of the crash before it only once that is over.
      const mayBeBoot = uptime === "falls" || this.#boots.learner.resembles(line.text);
      if (mayBeBoot) this.#crashes.close();
      this.#noteBoot(this.#boots.readText(line, uptime, textBefore));
      if (found && !found.headline.needsFrames) this.#noteBoot(this.#boots.settle());
      if (hinted && !this.#crashes.isReading) this.#elfHash = elfHashIn(line.text) ?? this.#elfHash;
      return this.#crashes.read(line, found, textBefore);
    }
    // A dying board's last words may share their line with the banner.
    const lastWords = line.text.slice(0, match?.index ?? 0);
    const found = headlineOf(lastWords, findHint(lastWords, 0) >= 0);
    this.#crashes.read({ ...line, text: lastWords }, found, textBefore);
    this.#crashes.close();
    // Each stage has a clock of its own.
    this.#uptime.clear();
    this.#noteBoot(this.#boots.read(banner, match, line, textBefore()));
  }

  #noteBoot(event: BootEvent | undefined): void {
    if (!event) return;
    if (event.type === "boot") this.#elfHash = undefined;
    this.#events.push(event);
  }
}
