import { detached } from "../../common/detached.ts";
import { statedLevelOf } from "../levels.ts";
import type { Line } from "../line.ts";
import { diagnoseCoreDump } from "./core_dump_diagnosis.ts";
import type { Crash } from "./crash.ts";
import type { CrashFormat, Headline } from "./crash_format.ts";
import { diagnose } from "./diagnose.ts";
import { CRASH_FORMATS } from "./formats.ts";

/** A record ends here even if its lines keep coming. */
const MAX_LINES = 600;
/** Room for a backtrace of a hundred frames. */
const MAX_LINE_LENGTH = 2400;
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

export function headlineIn(text: string): FoundHeadline | undefined {
  const start = text.slice(0, MAX_LINE_LENGTH);
  for (const format of CRASH_FORMATS) {
    for (const headline of format.headlines) {
      if (!headline.hints.some((hint) => start.includes(hint))) continue;
      const index = start.search(headline.pattern);
      if (index >= 0) return { format, headline, index };
    }
  }
  return undefined;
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
    const level = statedLevelOf(line.text.slice(0, index));
    this.#needsFrames = headline.needsFrames || (level !== undefined && level !== "error");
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

  get #format(): CrashFormat {
    return this.#formats[this.#formats.length - 1];
  }

  /** Whether a headline is a later part of this record, and not the start of the next. */
  goesOnWith({ format, headline }: FoundHeadline, text: string): boolean {
    if (this.#ended) return false;
    if (format !== this.#format && format.platform !== this.#format.handsOverTo) {
      return !!(headline.needsFrames || headline.repeats) && this.wants(text);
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
    const { body, end, messageFollows, wrapped } = this.#format;
    const start = text.slice(0, MAX_LINE_LENGTH);
    if (body.test(start) || end?.test(start)) return true;
    if (this.#strangers > 0) return false;
    const last = this.#lines[this.#lines.length - 1];
    return !!messageFollows?.test(last) ||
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
    if (!found && !this.wants(line.text)) {
      if (line.text !== "") this.#strangers++;
      return false;
    }
    if (found && found.format.platform === this.#format.handsOverTo) {
      this.#formats.push(found.format);
    }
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
    const { harmless } = this.#format;
    if (harmless && lines.some((text) => harmless.test(text))) {
      return { crash, verdict: "harmless" };
    }
    return { crash, verdict: this.#needsFrames && !crash.frames.length ? "unproven" : "crash" };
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
