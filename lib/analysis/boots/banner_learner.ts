import { detached } from "../../common/detached.ts";
import { isAtLeast, levelOf } from "../levels.ts";
import type { Line } from "../line.ts";
import { templateOf } from "../similar_lines.ts";

/** Plain data, safe for JSON. */
export interface LearnedBanner {
  /** Device text. */
  text: string;
  /**
   * `start` says that the firmware starts, and its numbers may change. `sure` is known to be no part
   * of the main loop. `first` merely came first, so each return must show that it is not.
   */
  kind: "start" | "sure" | "first";
}

/** A banner is among this many lines of a boot, and comes this soon after the first. */
const FIRST_LINES = 8;
const FIRST_MS = 10_000;
const MAX_LENGTH = 160;

const SAYS_START =
  /\b(?:starting|booting|started|booted)(?: up)?\W*$|^\W*(?:booting|welcome to)\b|\b(?:boot|start-?up)(?: (?:count|number))?\W*\d*\W*$|\b(?:reset|boot) (?:cause|reason)/i;
const NAMES_VERSION =
  /(?<![\w.])(?:v\d+(?:\.\d+)*|\d+\.\d+\.\d+)(?![\d.]*\.\d)\b|\b(?:version|firmware|fw|build|built|rev)\b.*\d/i;
const SAYS_READY =
  /\b(?:ready|online|init\w*|setup|start\w*|boot\w*|power(?:ed)?[ -](?:on|up))\b|([=*#-])\1\1/i;
/** What a main loop says. */
const ROUTINE =
  /\b(?:tick|heartbeat|alive|ping|loop|reading|(?:scan|wait|send|connect|measur|sampl|poll|retry|sleep|advertis)\w*|hello,? world)\b/i;
/** A part of the firmware, which may well start again while the rest runs on. */
const JOB_STARTS =
  /^\W*(?:scan|measur|sampl|advert|connect)|\b(?:wi-?fi|ble|bluetooth|modem|mqtt|dhcp|ota|ap|task|thread|timer|cycle|scan)\W+start/i;
const READING = /\w ?[=:] ?-?\d/;

type Occasion = "reset" | "flash" | "command";

interface Lesson {
  occasion: Occasion;
  /** The kinds of line that the board kept printing before. */
  chatter: ReadonlyMap<string, string>;
  seen: number;
  since?: number;
  /** What was known before this boot. */
  earlier: LearnedBanner | undefined;
}

/** Learns the line with which firmware starts, from what follows a restart that the host caused. */
export class BannerLearner {
  #banner: LearnedBanner | undefined;
  #template = "";
  #hint: string | undefined;
  #lesson: Lesson | undefined;
  /** The first line after the last flash. A banner is often over before the port is back. */
  #firstAfterFlash: string | undefined;

  get banner(): LearnedBanner | undefined {
    return this.#banner;
  }

  set banner(banner: LearnedBanner | undefined) {
    this.#banner = banner;
    this.#template = templateOf(banner?.text ?? "");
    this.#hint = banner && this.#template.split("\0").reduce((a, b) => b.length > a.length ? b : a);
  }

  /** Text that is in every line that may be the banner. */
  get hint(): string | undefined {
    return this.#hint;
  }

  /** Whether the banner neither says that firmware starts nor names a version. */
  get isVague(): boolean {
    const banner = this.#banner;
    return banner !== undefined && banner.kind !== "start" && !NAMES_VERSION.test(banner.text);
  }

  /** Whether it needs every line. */
  get isLearning(): boolean {
    return this.#lesson !== undefined;
  }

  /** `before` holds the last lines before the restart. */
  begin(occasion: Occasion, before: readonly string[]): void {
    this.#lesson = { occasion, chatter: repeatedKinds(before), seen: 0, earlier: this.#banner };
  }

  /** Ends the lesson. If the boot has a known banner, nothing that came before that is one. */
  stop(hasKnownBanner: boolean = false): void {
    if (this.#lesson && hasKnownBanner) this.banner = this.#lesson.earlier;
    this.#lesson = undefined;
  }

  /** Reads one of the first lines of a boot, and says whether it is now the banner. */
  learn({ text, time }: Line): boolean {
    const lesson = this.#lesson;
    if (!lesson || !/\p{L}{2}/u.test(text)) return false;
    const isLate = time - (lesson.since ??= time) > FIRST_MS;
    const kind = isLate ? undefined : this.#kindOf(text, lesson);
    if (isLate || ++lesson.seen >= FIRST_LINES || (kind && kind !== "first")) this.stop();
    if (kind) this.banner = { text: detached(text), kind };
    return kind !== undefined;
  }

  resembles(text: string): boolean {
    const banner = this.#banner;
    if (banner?.kind !== "start") return text === banner?.text;
    return text.includes(this.#hint!) && templateOf(text) === this.#template;
  }

  /** `linesBefore` gives the lines that came just before this one. */
  isBanner(text: string, linesBefore: () => string[]): boolean {
    const banner = this.#banner;
    if (!this.resembles(text)) {
      // The same words with another number are a report, or new firmware that is learned anew.
      const varies = banner && text.includes(this.#hint!) && templateOf(text) === this.#template;
      if (varies) this.banner = undefined;
      return false;
    }
    // What has been stopped and is started again is a job.
    const stopped = text.replace(/\b(s)tarted\W*$/i, "$1topped");
    if (stopped !== text && linesBefore().some((line) => line.startsWith(stopped))) return false;
    if (banner?.kind !== "first" || this.#lesson?.seen === 0) return true;
    const before = linesBefore().filter((line) => line !== "");
    const last = before.lastIndexOf(text);
    const between = before.slice(last + 1);
    const ranOn = last < 0 || repeatedKinds(between).size > 0;
    if (ranOn || (between.length > 0 && SAYS_READY.test(text))) return true;
    this.banner = undefined;
    return false;
  }

  #kindOf(text: string, { occasion, chatter, seen }: Lesson): LearnedBanner["kind"] | undefined {
    const isLegible = text.length <= MAX_LENGTH && !/\\x[0-9a-f]{2}|\ufffd/.test(text);
    if (!isLegible || isAtLeast(levelOf(text), "warning")) return undefined;
    const hasVersion = NAMES_VERSION.test(text);
    const isRoutine = ROUTINE.test(text) || JOB_STARTS.test(text);
    if (saysStart(text)) return "start";
    if (chatter.has(templateOf(text))) return undefined;
    if (hasVersion && !isRoutine && !/\w=.*\w=/.test(text)) return "sure";
    if (seen > 0 || isRoutine || READING.test(text) || occasion === "command" || this.#banner) {
      return undefined;
    }
    if (occasion === "reset") return chatter.size > 0 && !/\d$/.test(text) ? "sure" : "first";
    const cameTwice = this.#firstAfterFlash === text;
    this.#firstAfterFlash = detached(text);
    return cameTwice || SAYS_READY.test(text) ? "first" : undefined;
  }
}

/** Whether a line says that firmware is starting, and not one of its jobs. */
export function saysStart(text: string): boolean {
  if (NAMES_VERSION.test(text)) return /\b(?:start|boot)/i.test(text);
  return SAYS_START.test(text) && !JOB_STARTS.test(text);
}

/** The latest line of each kind that came more than once, by its template. */
export function repeatedKinds(lines: readonly string[]): Map<string, string> {
  const kinds = Map.groupBy(lines.filter((text) => text !== ""), templateOf);
  return new Map([...kinds].flatMap(([kind, all]) => all.length > 1 ? [[kind, all.at(-1)!]] : []));
}
