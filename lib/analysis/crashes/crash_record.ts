import { detached } from "../../common/detached.ts";
import { escapePattern } from "../../common/escape_pattern.ts";
import { statedLevelOf } from "../levels.ts";
import type { Line } from "../line.ts";
import { diagnoseCoreDump } from "./core_dump_diagnosis.ts";
import type { Crash } from "./crash.ts";
import type { CrashFormat, Headline } from "./crash_format.ts";
import { diagnose } from "./diagnose.ts";
import { CRASH_FORMATS } from "./formats.ts";
import { GENERAL } from "./platforms/general.ts";

/** A record ends here even if its lines keep coming. */
const MAX_LINES = 600;
/** Room for a backtrace of a hundred frames. */
const MAX_LINE_LENGTH = 2400;
/** A longer line is data, whatever words are in it. */
const MAX_LOOSE_LENGTH = 400;
/** About 1 MiB of core dump. */
const MAX_CORE_DUMP_LINES = 22_000;
export const BASE64_LINE = /^[A-Za-z0-9+/]{2,200}={0,2}$/;
const KEPT_LINES = 60;
const KEPT_LINE_LENGTH = 300;

export interface FoundHeadline {
  format: CrashFormat;
  headline: Headline;
  /** Where it starts in its line. */
  index: number;
}

const HEADLINES = CRASH_FORMATS.flatMap((format) =>
  format.headlines.map((headline) => (
    { format, headline, hinted: new RegExp(headline.hints.map(escapePattern).join("|")) }
  ))
);

export function headlineIn(text: string, only?: CrashFormat): FoundHeadline | undefined {
  const start = text.slice(0, MAX_LINE_LENGTH);
  const ended = `${start}\n`;
  for (const { format, headline, hinted } of HEADLINES) {
    if ((only && format !== only) || !hinted.test(ended)) continue;
    if (format.isFallback && (start.length > MAX_LOOSE_LENGTH || isBelowError(start))) break;
    const index = start.search(headline.pattern);
    if (index >= 0) return { format, headline, index };
  }
  return undefined;
}

function isBelowError(text: string): boolean {
  return (statedLevelOf(text) ?? "error") !== "error";
}

/** `unproven`: the text may only mention a crash. `harmless`: the format says that it is none. */
export type Verdict = "crash" | "unproven" | "harmless";

/** What was running when a record began. */
export type Origin = Pick<Crash, "boot" | "elfHash">;

/** The lines of one crash, while they arrive. */
export class CrashRecord {
  readonly #first: Pick<Line, "number" | "time">;
  readonly origin: Origin;
  readonly #headlineAt: number;
  readonly #formats: CrashFormat[];
  readonly #headlines: Headline[];
  /** Without blank lines, and without other tasks' lines that came in between. */
  readonly #lines: string[] = [];
  /** The lines of a core dump, once its headline has come. */
  #coreDump: string[] | undefined;
  #encodedLines: Crash["encodedLines"];
  #lastLine = 0;
  #lastTime = 0;
  #needsFrames: boolean;
  #strangers = 0;
  #seen = 0;
  #ended: boolean;

  constructor(
    line: Line,
    { format, headline, index }: FoundHeadline,
    origin: Origin,
    leadIn: readonly string[] = [],
  ) {
    this.#first = { number: line.number - leadIn.length, time: line.time };
    this.origin = origin;
    this.#lines.push(...leadIn.filter((text) => text !== "").map(detached));
    this.#headlineAt = this.#lines.length;
    this.#formats = [format];
    this.#headlines = [headline];
    // An info line may quote a headline, but a real crash may also cut into such a line.
    this.#needsFrames = headline.needsFrames || isBelowError(line.text.slice(0, index));
    this.#ended = headline.alone ?? false;
    if (headline.opensCoreDump) this.#coreDump = [];
    this.#keep(line);
  }

  get length(): number {
    return this.#lines.length;
  }

  get lastTime(): number {
    return this.#lastTime;
  }

  get isOver(): boolean {
    return this.#ended || this.#seen >= MAX_LINES || this.#strangers >= this.#format.patience;
  }

  get #isFatal(): boolean {
    return !this.#needsFrames && this.#headlines.some(({ survivable }) => !survivable);
  }

  get #format(): CrashFormat {
    return this.#formats[this.#formats.length - 1];
  }

  /** Whether a headline is a later part of this record, and not the start of the next. */
  goesOnWith({ format, headline }: FoundHeadline, text: string): boolean {
    if (this.#ended) return false;
    if (this.#isMessage()) return true;
    if (this.#format.isFallback && this.#handsOverTo(format)) return true;
    if (format !== this.#format && !this.#handsOverTo(format)) {
      if (format.isFallback) {
        // A project's crash line must not be lost in a record that may prove to be nothing.
        if (headline.certain && !this.#isFatal) return false;
        return this.wants(text) || (this.#strangers === 0 && !!headline.needsFrames);
      }
      return !!(headline.needsFrames || headline.repeats) && this.wants(text) &&
        !(this.#format.isFallback && this.#needsFrames);
    }
    return headline.repeats ||
      this.#headlines.every((earlier) =>
        (earlier.part ?? 0) < (headline.part ?? 0) || (earlier === headline && headline.stutters)
      );
  }

  /** A dump with no end marker that is printed in a loop comes back to its first line. */
  startsOverWith(text: string): boolean {
    return text === this.#lines[0] && !this.#headlines[0].stutters;
  }

  wants(text: string): boolean {
    if (this.#ended || text === "") return false;
    const { body, end, wrapped } = this.#format;
    const start = text.slice(0, MAX_LINE_LENGTH);
    if (body.test(start) || end?.test(start)) return true;
    if (this.#strangers > 0) return false;
    const last = this.#lines[this.#lines.length - 1];
    return this.#isMessage() ||
      (!!wrapped?.rest.test(start) && (wrapped.start.test(last) || wrapped.rest.test(last)));
  }

  /** Says whether the line belongs. A headline must be one that the record `goesOnWith`. */
  add(line: Line, found?: FoundHeadline): boolean {
    const coreDump = this.#coreDump;
    if (coreDump && coreDump.length < MAX_CORE_DUMP_LINES && BASE64_LINE.test(line.text)) {
      coreDump.push(line.text);
      this.#encodedLines = [this.#encodedLines?.[0] ?? line.number, line.number];
      this.#extendTo(line);
      return true;
    }
    this.#seen++;
    const isAside = found?.format.isFallback && !this.#format.isFallback;
    if ((!found || isAside) && !this.wants(line.text)) {
      if (line.text !== "") this.#strangers++;
      return false;
    }
    if (found && this.#handsOverTo(found.format)) this.#formats.push(found.format);
    if (found?.format === this.#format) {
      this.#headlines.push(found.headline);
      if (found.headline.opensCoreDump) this.#coreDump = [];
      this.#needsFrames &&= !!found.headline.needsFrames;
    }
    this.#keep(line);
    return true;
  }

  /** Takes back a line that had no newline yet, of which more came at `time`. */
  dropLast(time: number): void {
    this.#lines.pop();
    this.#ended = false;
    this.#lastTime = time;
  }

  /** A core dump is read only once its lines have stopped coming. */
  toCrash(number: number, settled?: "settled"): { crash: Crash; verdict: Verdict } {
    const lines = this.#lines;
    const { boot, elfHash } = this.origin;
    const crash: Crash = {
      number,
      firstLine: this.#first.number,
      lastLine: this.#lastLine,
      reportedAt: this.#lastLine,
      time: this.#first.time,
      boot,
      ...(elfHash && { elfHash }),
      ...diagnose(lines, this.#formats, this.#headlines, this.#headlineAt),
      ...(this.#coreDump &&
        (settled
          ? diagnoseCoreDump(this.#coreDump, !!this.#headlines[0].opensCoreDump)
          : { gap: "The core dump is still arriving. Call again for its tasks." })),
      ...(this.#encodedLines && { encodedLines: this.#encodedLines }),
      lines: lines.slice(0, KEPT_LINES).map((text) =>
        text.length > KEPT_LINE_LENGTH ? detached(`${text.slice(0, KEPT_LINE_LENGTH)}…`) : text
      ),
    };
    const { harmless, proof, isFallback } = this.#format;
    if (harmless && lines.some((text) => harmless.test(text))) {
      return { crash, verdict: "harmless" };
    }
    const isProven = !this.#needsFrames ||
      // Many loggers put a file and line on every message.
      crash.frames.some(({ address }) => address || !isFallback) ||
      lines.some((text) => proof?.test(text));
    if (isProven) return { crash, verdict: "crash" };
    // The headline was a platform's, but the dump may be anyone's.
    const loose = isFallback ? undefined : headlineIn(lines[this.#headlineAt], GENERAL);
    const general = loose && diagnose(lines, [GENERAL], [loose.headline], this.#headlineAt);
    return general?.frames.some(({ address }) => address)
      ? { crash: { ...crash, ...general }, verdict: "crash" }
      : { crash, verdict: "unproven" };
  }

  /** Whether the next line is free text that belongs to the last. */
  #isMessage(): boolean {
    return this.#strangers === 0 && !!this.#format.messageFollows?.test(this.#lines.at(-1)!);
  }

  /** Firmware states its own reason, and then stops in a way that its platform reports. */
  #handsOverTo({ platform, isFallback }: CrashFormat): boolean {
    if (!this.#format.isFallback) return platform === this.#format.handsOverTo;
    return !isFallback && this.#isFatal && this.#strangers === 0;
  }

  #keep(line: Line): void {
    const text = detached(line.text.slice(0, MAX_LINE_LENGTH));
    const followsHeadline = this.#lines.push(text) > this.#headlineAt + 1;
    if (followsHeadline && this.#format.end?.test(text)) this.#ended = true;
    this.#extendTo(line);
  }

  #extendTo(line: Line): void {
    this.#lastLine = line.number;
    this.#lastTime = line.time;
    this.#strangers = 0;
  }
}
