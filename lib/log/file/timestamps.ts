/** The times that terminals and CI servers put before each line of a log that they save. */
import { uptimeIn } from "../../analysis/uptime.ts";
import { formatDay } from "../../common/time.ts";

const DAY = String.raw`(\d{4}-\d\d-\d\d)`;
const CLOCK = String.raw`(\d\d?:\d\d):(\d\d(?:\.\d+)?)`;
const ZONE = String.raw`(Z|[+-]\d\d:?\d\d)`;
const MOMENT = `(?:${DAY}[ T])?${CLOCK}${ZONE}?`;
/** An editor may have trimmed the space from a blank line. */
const END = "(?: |$)";
/** A terminal may colour its own stamp. */
const COLOURS = String.raw`(?:\x1b\[[\d;]*m)*`;
/** What a monitor adds when it runs inside a CI job. */
const INNER = String.raw`(?:\d{4}-\d\d-\d\d \d\d:\d\d:\d\d |\d\d:\d\d:\d\d\.\d{3} -?> )?`;

/** Each has four groups: day, hours and minutes, seconds, zone. The first that fits a file wins. */
const FORMATS = {
  history: `()${CLOCK}() [|*]${END}`,
  tee: String.raw`\[${DAY} (\d\d:\d\d):(\d\d\.\d{3})()\]${END}`,
  // The Arduino IDE and PlatformIO.
  arrow: `${MOMENT} -?>${END}`,
  // tio, minicom, Tera Term and Jenkins.
  brackets: String.raw`\[${MOMENT}\]${COLOURS}${END}`,
  epoch: String.raw`\[()()(1\d{9}\.\d+)()\]${COLOURS}${END}`,
  // GitHub and Azure. `gh run view --log` puts the job and step first, and GitLab a stream after.
  ci: String.raw`(?:[^\t\n]*\t[^\t\n]*\t)?\ufeff?${DAY}T${CLOCK}(Z)${END}(?:\d\d[OE][ +])?${INNER}`,
  // idf.py monitor and pytest-embedded.
  dated: `${DAY} ${CLOCK}()${END}`,
  // The console page of Jenkins.
  clock: String.raw`()(\d\d:\d\d):(\d\d)()(?:  ?|$)`,
};

/** Build output may come first, so stamps need cover only part of a file, but that part densely. */
const MIN_SHARE = { ofAll: 0.2, ofStretch: 0.6 };
/** A clock that goes back by more than summer time can explain has passed midnight. */
const MAX_STEP_BACK_MS = 2 * 3_600_000;
const HALF_DAY_MS = 43_200_000;

/** What the lines before have said of the date. */
export interface Calendar {
  day: string;
  zone: string;
  /** The time of the latest stamp, which the lines without one share. */
  time: number | undefined;
  /** Stamps with no date have begun at 00:00, or gone there from well before midnight. */
  hasCountedFromZero?: boolean;
}

export function daysAfter(day: string, count: number): string {
  return formatDay(Date.parse(`${day}T00:00`) + (2 * count + 1) * HALF_DAY_MS);
}

export class Timestamps {
  readonly #everywhere: RegExp;
  readonly #atLine: RegExp;
  /** Firmware prints its uptime in this form too, and these lines show no other clock. */
  mayBeUptime = false;

  constructor(readonly format: keyof typeof FORMATS) {
    this.#everywhere = new RegExp(`^${COLOURS}${FORMATS[format]}`, "gm");
    this.#atLine = new RegExp(`\\r*${COLOURS}${FORMATS[format]}`, "my");
  }

  /** The format that these samples of a file are in, if any. */
  static of(samples: readonly string[]): Timestamps | undefined {
    const all = Object.keys(FORMATS).map((name) => new Timestamps(name as keyof typeof FORMATS));
    const texts = samples.map((text) => text.split(/[\r\n]+/).filter((line) => line !== ""));
    const isOnEveryLine = (stamps: Timestamps): boolean =>
      texts[0]?.every((line) => stamps.#stampAt(line, 0));
    // minicom writes a tee file's stamps, but none on its first line.
    const found = all.filter((one) => one.format !== "tee" || isOnEveryLine(one)).find((stamps) =>
      texts.some((lines) => {
        const hits = lines.map((line) => stamps.#stampAt(line, 0) !== null);
        const count = hits.filter(Boolean).length;
        const stretch = hits.lastIndexOf(true) + 1 - hits.indexOf(true);
        return count > 0 && count >= MIN_SHARE.ofAll * lines.length &&
          count >= MIN_SHARE.ofStretch * stretch;
      })
    );
    if (found?.format === "brackets" || found?.format === "clock") {
      found.mayBeUptime = !texts.flat().some((line) =>
        found.#stampAt(line, 0) && uptimeIn(found.removeFrom(line).replace(new RegExp(COLOURS), ""))
      );
    }
    return found;
  }

  /** Whether the first stamp in the text names its day. */
  hasDayIn(text: string): boolean {
    this.#everywhere.lastIndex = 0;
    const [, day, minute] = this.#everywhere.exec(text) ?? [];
    return Boolean(day) || minute === "";
  }

  removeFrom(text: string): string {
    return text.replace(this.#everywhere, "");
  }

  /** The time of each line, or undefined before the first stamp. It moves `calendar` on. */
  timesIn(text: string, calendar: Calendar): (number | undefined)[] {
    const times: (number | undefined)[] = [];
    let [knownDay, knownMinute, start] = ["", "", 0];
    for (let at = 0; at < text.length; at = text.indexOf("\n", at) + 1) {
      const match = this.#stampAt(text, at);
      if (match) {
        const day = match[1] ?? "";
        if (match[2] !== knownMinute || day !== knownDay) {
          [knownDay, knownMinute] = [day, match[2]];
          start = startOfMinute(day, knownMinute, match[4], calendar);
        }
        calendar.time = start + Math.floor(Number(match[3]) * 1000 + 1e-4) || calendar.time;
      } else if (text[at] === "#") readDay(text.slice(at, at + 50), calendar);
      times.push(calendar.time);
    }
    return times;
  }

  #stampAt(text: string, at: number): RegExpExecArray | null {
    this.#atLine.lastIndex = at;
    return this.#atLine.exec(text);
  }
}

/** Takes the date from the header of a history file, and says whether this is one. */
export function readDay(line: string, calendar: Calendar): boolean {
  const [header, day, zone] = /^# uartlens log 1 (\S+) UTC(\S+)/.exec(line) ?? [];
  if (header) Object.assign(calendar, { day, zone, time: undefined });
  return header !== undefined;
}

function startOfMinute(day: string, minute: string, zone: string, calendar: Calendar): number {
  const on = (day: string): number =>
    Date.parse(`${day}T${minute.padStart(5, "0")}:00${zone || calendar.zone}`);
  if (day) return on(day);
  if (/^0?0:00$/.test(minute)) {
    const untilMidnight = on(daysAfter(calendar.day, 1)) - (calendar.time ?? 0);
    const isSameMinute = Math.floor((calendar.time ?? 0) / 60_000) * 60_000 === on(calendar.day);
    calendar.hasCountedFromZero ||= untilMidnight > MAX_STEP_BACK_MS && !isSameMinute;
  }
  if (on(calendar.day) < (calendar.time ?? 0) - MAX_STEP_BACK_MS) {
    calendar.day = daysAfter(calendar.day, 1);
  }
  return on(calendar.day);
}
