import { type Banner, BANNERS } from "./boots/banners.ts";
import type { Boot } from "./boots/boot.ts";
import { type BootEvent, BootTracker } from "./boots/boot_tracker.ts";
import type { Crash } from "./crashes/crash.ts";
import { CrashReader } from "./crashes/crash_reader.ts";
import { ELF_HASH_HINT, elfHashIn } from "./crashes/elf_hash.ts";
import { CRASH_FORMATS } from "./crashes/formats.ts";
import { withoutTimestamp } from "./crashes/timestamps.ts";
import { hintFinder } from "./hint_finder.ts";
import { countLines, type Line, type LineBatch, linesOf } from "./line.ts";

export { describeBootLoop } from "./boots/boot_loop.ts";
export type { Boot, Crash };

export type TimelineEvent = BootEvent | { type: "crash"; crash: Crash };

/** How much of the text before a banner or a headline is at hand. A register dump fits. */
const LOOK_BACK = 4096;

const findHint = hintFinder([
  ELF_HASH_HINT,
  ...BANNERS.flatMap((banner) => banner.hints),
  ...CRASH_FORMATS.flatMap((format) => format.headlines.flatMap((headline) => headline.hints)),
]);

function bannerIn(text: string): [Banner, RegExpExecArray] | undefined {
  for (const banner of BANNERS) {
    const match = banner.pattern.exec(text);
    if (match) return [banner, match];
  }
  return undefined;
}

/** The boots and crashes of one port. It is fed every batch, and reads only the lines that matter. */
export class Timeline {
  readonly #boots = new BootTracker();
  readonly #crashes = new CrashReader({
    origin: () => ({ boot: this.#boots.current?.number ?? 0, elfHash: this.#elfHash }),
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

  /** The newest thousand, oldest first. */
  get boots(): readonly Boot[] {
    return this.#boots.boots;
  }

  /** The newest thousand complete records, oldest first. */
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

  feed(batch: LineBatch): TimelineEvent[] {
    if (batch.marker) linesOf(batch).forEach((line) => this.#readMarker(line));
    else this.#readBatch(batch);
    this.#nextLine = batch.first + batch.count;
    this.#lastTime = batch.time;
    return this.#takeEvents();
  }

  /**
   * Completes the open record after silence or at a prompt. `unfinished` is the line that has no
   * newline yet, and `time` is when it came.
   */
  settle(unfinished: string = "", time: number = this.#lastTime): TimelineEvent[] {
    const text = withoutTimestamp(unfinished);
    if (text !== "" && !this.#isEcho(text)) {
      const line = { number: this.#nextLine, time, text, marker: false };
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

  #readMarker({ text, time }: Line): void {
    // A marker takes a line number too, so the text before it stays where its numbers say.
    this.#tail = `${this.#tail.slice(-LOOK_BACK)}\n`;
    if (text.startsWith("[TX]")) {
      const sent = text.slice("[TX]".length).trim();
      this.#crashes.closeIfSettled();
      this.#boots.noteSent(sent, time);
      const command = sent.replace(/(?:\\[rn])+$/, "");
      this.#misleadingEcho = findHint(command, 0) >= 0 ? command : undefined;
    } else if (text.startsWith("[RST]")) {
      this.#crashes.close();
      this.#boots.noteReset();
    } else if (text.startsWith("[GAP]")) {
      this.#crashes.close();
      this.#boots.noteGap();
      // The board may have been flashed meanwhile.
      this.#elfHash = undefined;
    }
  }

  #readBatch({ text, first, time }: LineBatch): void {
    let number = first;
    let hintAt = findHint(text, 0);
    for (let from = 0; from < text.length; number++) {
      if (!this.#crashes.isReading && !this.#boots.resetPending) {
        if (hintAt < 0) break;
        const lineStart = text.lastIndexOf("\n", hintAt) + 1;
        number += countLines(text, from, lineStart);
        from = lineStart;
      }
      const end = text.indexOf("\n", from);
      if (end < 0) break;
      const hinted = hintAt >= 0 && hintAt < end;
      const line = { number, time, text: withoutTimestamp(text.slice(from, end)), marker: false };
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
      if (this.#boots.resetPending && line.text !== "") {
        this.#noteBoot(this.#boots.beginAfterReset(line));
      }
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
