import { detached } from "../../common/detached.ts";
import { templateOf } from "../similar_lines.ts";

/** Below this an uptime that falls may be two cores that log out of order. */
const LEAST_FALL_MS = 1000;
/** A board that has restarted has been up no longer than its silence, and this. */
const SLACK_MS = 60_000;
/** Where clocks go round by themselves: midnight, and 16 or 32 bits of milli- or microseconds. */
const WRAPS_MS = [86_400_000, 2 ** 16, 2 ** 32 / 1000, 2 ** 31, 2 ** 32];
/** The share of its round by which a clock that wraps may differ from the host's. */
const WRAP_SLACK = 1 / 32;
/** A number that only may be a clock must have risen this often. */
const RISES_OF_A_CLOCK = 2;
/** How much a bare number may count in a millisecond: 100 Hz ticks, milli- or microseconds. */
const PACES = [0.1, 1, 1000];
const PACE_SLACK = 0.15;
/** After so long a number that outruns the host's clock is no backlog of old lines. */
const BACKLOG_MS = 5000;

/** After this many leaps it is two clocks that look alike, or no clock. */
const MOST_LEAPS = 2;

/** A fall, and what the next uptime after it does. */
export type UptimeStep = "falls" | "goes on" | "leaps back" | undefined;

/** `uptime=51`, `Uptime: 5100 ms`, but not `uptime 1h 5m`, whose first number falls every day. */
const WORDED =
  /ptime(?:_?(ms|s|secs?))?"?[ =:]+(\d{1,12}(?:\.\d+)?) ?(ms|s|secs?|seconds)?(?![\w:.]| ?(?:[dhm]\b|min|hour|day))/y;

/** The words before an uptime that make it another's than the board's. */
const OF_A_LINK =
  /\b(?:wi-?fi|wlan|mqtt|link|conn\w*|session|modem|ppp|lte|ble|eth\w*|net\w*)[ _.]?u$/i;
const OF_A_NODE = /\b(?:node|peer|id|from|dev\w*)\W{1,3}\w+/i;

const UNIT = / ?m?s\]/y;

const code = (character: string): number => character.charCodeAt(0);
const [SPACE, BRACKET, PARENTHESIS, DOT, COLON, COMMA, ZERO] = [..." [(.:,0"].map(code);
const [CLOSE_BRACKET, CLOSE_PARENTHESIS] = [..."])"].map(code);

/** One way in which a board writes its uptime, and how that has gone so far. */
class Clock {
  ms = -1;
  /** Its value one line before that. */
  earlier = -1;
  lowest = Infinity;
  line = 0;
  /** When that line came. Only known once its batch is over. */
  time = 0;
  /** Where that line begins in its batch, and its text once the batch is over. */
  at = 0;
  text = "";
  /** The line since which it has not gone down. */
  readonly start = { ms: 0, line: 0, time: 0 };
  rises = 0;
  /** What stood before the number, for an uptime in words. */
  label = "";
  /** Its value before a fall, until the next line with it has come. */
  fellFrom = Infinity;
  hasFallen = false;
  leaps = 0;
  /** It counts seconds, or perhaps milliseconds. */
  hasNoUnit = false;

  constructor(readonly isCertain: boolean = true) {}

  get isFollowed(): boolean {
    return this.leaps < MOST_LEAPS && this.ms >= 0 &&
      (this.isCertain || this.rises >= (this.hasFallen ? 1 : RISES_OF_A_CLOCK));
  }

  /** Whether it has risen as time has, in the `elapsed` milliseconds since its start. */
  keepsTime(elapsed: number): boolean {
    const rise = this.ms - this.start.ms;
    return PACES.some((pace) => Math.abs(rise / pace - elapsed) < elapsed * PACE_SLACK);
  }
}

/**
 * Notices a board's uptime starting again. It sees every line of every port, so it reads the number
 * at the start of a line by character codes, which is several times quicker than a regex.
 */
export class UptimeWatch {
  readonly #forms = {
    espIdf: new Clock(), // I (5120)
    arduino: new Clock(), // [5120][I]
    bare: new Clock(false), // [5120], which may be any number
    seconds: new Clock(), // [5.120]
    time: new Clock(), // [00:00:05.120]
    bareTime: new Clock(), // 00:00:05.120
    worded: new Clock(), // uptime=5
  };
  readonly #clocks = Object.values(this.#forms);
  /** The value that `#clockAt` has read. */
  #ms = 0;
  #text = "";
  #wordAt = -1;
  /** How many lines the last `skip` has passed. */
  skipped = 0;

  /** Whether the board prints an uptime, so that a restart would show. */
  get hasFollowed(): boolean {
    const { time, bareTime } = this.#forms;
    return this.#clocks.some((clock) => {
      // A time of day, or since 1970, goes on through a restart.
      const isUptime = clock.lowest < (clock === time || clock === bareTime ? 3_600_000 : 1e11);
      const isClock = clock.isCertain || clock.keepsTime(clock.time - clock.start.time);
      return isUptime && (clock.hasFallen ? clock.leaps < MOST_LEAPS : clock.isFollowed && isClock);
    });
  }

  /** Forgets the uptimes, since a boot has shown in another way. */
  clear(): void {
    for (const clock of this.#clocks) [clock.ms, clock.rises, clock.fellFrom] = [-1, 0, Infinity];
  }

  beginBatch(text: string): void {
    this.#text = text;
    this.#wordAt = text.indexOf("ptime");
  }

  endBatch(first: number, timeOf: (line: number) => number): void {
    for (const clock of this.#clocks) {
      if (clock.line < first) continue;
      clock.time = timeOf(clock.line);
      if (clock.isCertain) continue;
      clock.text = detached(this.#lineAt(clock.at));
      if (clock.start.line >= first) clock.start.time = timeOf(clock.start.line);
    }
    this.#text = "";
  }

  /** Follows the lines from `from` to `to`. It stops before one that needs `read`. */
  skip(from: number, to: number, number: number): number {
    const text = this.#text;
    const first = number;
    for (let end; from < to && (end = text.indexOf("\n", from)) >= 0; from = end + 1, number++) {
      const clock = this.#clockAt(from, end);
      if (!clock) continue;
      const ms = this.#ms;
      if (ms < clock.ms / 2 || clock.fellFrom < Infinity) break;
      this.#advance(clock, number, from);
    }
    this.skipped = number - first;
    return from;
  }

  /** Reads one line, and says what it shows. */
  read(
    [from, end]: [number, number],
    number: number,
    timeOf: (line: number, earlier: number) => number,
  ): UptimeStep {
    const clock = this.#clockAt(from, end);
    if (!clock) return undefined;
    const [ms, before] = [this.#ms, clock.ms];
    const time = timeOf(clock.line, clock.time);
    const silence = timeOf(number, 0) - time;
    // ESP-IDF starts its second core with a clock of its own.
    if (ms === 0 && this.#text.slice(from, end).includes("cpu_start: ")) return undefined;
    // One high number, after which the clock goes on as before, was noise or another's.
    const wasStray = clock.rises > 0 && clock.earlier > LEAST_FALL_MS && ms >= clock.earlier;
    const fell = clock.isFollowed && !wasStray && ms < before / 2 && before - ms >= LEAST_FALL_MS &&
      ms / (clock.hasNoUnit ? 1000 : 1) <= silence + SLACK_MS &&
      !WRAPS_MS.some((wrap) =>
        before < wrap && Math.abs(wrap - before + ms - silence) < wrap * WRAP_SLACK
      ) &&
      (clock.isCertain ||
        this.#isClock(clock, time - timeOf(clock.start.line, clock.start.time), from));
    let step: UptimeStep;
    if (clock.fellFrom < Infinity) {
      // A leap back to the old value shows a second clock, such as a node's behind a gateway.
      const isBack = ms >= clock.fellFrom && ms - before > silence + LEAST_FALL_MS;
      if (isBack) clock.leaps++;
      else clock.hasFallen = true;
      [step, clock.fellFrom] = [isBack ? "leaps back" : "goes on", Infinity];
    } else if (fell) {
      this.clear();
      [step, clock.fellFrom] = ["falls", before];
    }
    this.#advance(clock, number, from);
    return step;
  }

  /**
   * Whether a bare number that has fallen in the line at `from` is a clock, and no offset or reading.
   * Where times cannot tell, as in a burst, it must stand before another kind of line than it last did.
   */
  #isClock(clock: Clock, elapsed: number, from: number): boolean {
    if (clock.keepsTime(elapsed)) return true;
    if (elapsed >= BACKLOG_MS && clock.ms - clock.start.ms > 2 * elapsed) return false;
    return templateOf(clock.text || this.#lineAt(clock.at)) !== templateOf(this.#lineAt(from));
  }

  #lineAt(from: number): string {
    return this.#text.slice(from, this.#text.indexOf("\n", from));
  }

  #advance(clock: Clock, number: number, from: number): void {
    const step = this.#ms - clock.ms;
    // A reading goes up and down. A clock only goes back to its start.
    if (!clock.isCertain && step < -LEAST_FALL_MS / 4 && this.#ms >= clock.ms / 2) clock.leaps++;
    // A list counts its items in steps of one.
    if (step < 0 || clock.ms < 0) {
      clock.rises = 0;
      clock.start.ms = this.#ms;
      clock.start.line = number;
    } else if (step > 1) clock.rises++;
    if (this.#ms < clock.lowest) clock.lowest = this.#ms;
    clock.earlier = clock.ms;
    clock.ms = this.#ms;
    clock.line = number;
    clock.at = from;
    clock.text = "";
  }

  #clockAt(from: number, end: number): Clock | undefined {
    const text = this.#text;
    const first = text.charCodeAt(from);
    const isEsp = text.charCodeAt(from + 2) === PARENTHESIS && text.charCodeAt(from + 1) === SPACE;
    const isBare = first >= ZERO && first <= ZERO + 9;
    if (!isEsp && !isBare && first !== BRACKET) return this.#wordedClockIn(from, end);
    let at = isEsp ? from + 3 : isBare ? from : from + 1;
    while (text.charCodeAt(at) === SPACE) at++;
    const start = at;
    let [whole, part, colons, next] = [0, 0, 0, 0];
    for (;; at++) {
      next = text.charCodeAt(at);
      if (next >= ZERO && next <= ZERO + 9) part = part * 10 + next - ZERO;
      else if (next !== COLON) break;
      else {
        whole = (whole + part) * 60;
        part = 0;
        colons++;
      }
    }
    let ms = whole + part;
    const hasFraction = next === DOT;
    if (hasFraction || colons > 0) ms *= 1000;
    const fractionAt = at;
    for (let scale = 100; hasFraction; scale /= 10) {
      next = text.charCodeAt(++at);
      if (!(next >= ZERO && next <= ZERO + 9)) break;
      if (scale >= 1) ms += (next - ZERO) * scale;
    }
    this.#ms = ms;
    const forms = this.#forms;
    if (at === start || (colons !== 0 && colons !== 2)) return this.#wordedClockIn(from, end);
    if (isEsp) return next === CLOSE_PARENTHESIS && colons === 0 ? forms.espIdf : undefined;
    if (isBare) return colons > 0 && hasFraction ? forms.bareTime : this.#wordedClockIn(from, end);
    UNIT.lastIndex = at;
    const isClosed = next === CLOSE_BRACKET || (colons > 0 && next === COMMA) || UNIT.test(text);
    if (!isClosed) return this.#wordedClockIn(from, end);
    if (colons > 0) return forms.time;
    if (at - fractionAt > 3) return forms.seconds;
    const hasLevel = text.charCodeAt(at + 1) === BRACKET &&
      text.charCodeAt(at + 3) === CLOSE_BRACKET;
    return hasLevel ? forms.arduino : forms.bare;
  }

  #wordedClockIn(from: number, end: number): Clock | undefined {
    if (this.#wordAt < 0) return undefined;
    if (this.#wordAt < from) this.#wordAt = this.#text.indexOf("ptime", from);
    if (this.#wordAt < 0 || this.#wordAt > end) return undefined;
    WORDED.lastIndex = this.#wordAt;
    const match = WORDED.exec(this.#text);
    if (!match) return undefined;
    const clock = this.#forms.worded;
    const before = this.#text.slice(from, this.#wordAt);
    if (OF_A_LINK.test(before)) return undefined;
    const label = OF_A_NODE.exec(before)?.[0] ?? "";
    if (label !== clock.label) [clock.label, clock.ms, clock.fellFrom] = [label, -1, Infinity];
    const unit = match[1] ?? match[3];
    this.#ms = Number(match[2]) * (unit === "ms" ? 1 : 1000);
    clock.hasNoUnit = unit === undefined;
    return clock;
  }
}
