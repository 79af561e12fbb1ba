import { isCrashHeadline } from "./crashes/headlines.ts";

export type Level = "error" | "warning" | "info" | "debug";

const SEVERITY: Record<Level, number> = { debug: 0, info: 1, warning: 2, error: 3 };

const LEVEL_NAMES: Record<Level, string> = {
  error: "e f a err error fatal crit critical alert emerg alarm 0 1 2 3",
  warning: "w wrn warn warning 4",
  info: "i c n inf info note notice 5 6",
  debug: "d v dbg debg debug trace verbose 7",
};

const LEVEL_BY_NAME = new Map(
  Object.entries(LEVEL_NAMES).flatMap(([level, names]) =>
    `${names} ${names.toUpperCase()}`.split(" ").map((name) => [name, level as Level])
  ),
);

const NAME =
  "FATAL|EMERG|ALERT|CRITICAL|CRIT|ERROR|ERR|WARNING|WARN|WRN|NOTICE|INFO|INF|DEBUG|DBG|TRACE";
const TAG = String.raw`([\w.\-/]{1,32})`;
/** What may stand before a format that starts a line: times, brackets, a prompt. */
const LEAD = String.raw`^(?:[\d\s:.,/>\[\]-]|(?<=\d)[TZ]|\w+:~\$ ){0,48}?`;

/**
 * Formats that state their level. The one that starts first in a line counts. Group 1 is the level
 * and group 2 the tag: named groups would double the cost of every line.
 */
const FORMATS: readonly RegExp[] = [
  // ESP-IDF
  new RegExp(String.raw`(?<![A-Za-z])([EWIDV]) \([\d:. -]{1,23}\) (?:${TAG}:)?`),
  // OpenThread, whose C is "critical".
  new RegExp(String.raw`\[([CWNID])\] (?=[\w-]{14}: )([\w-]*?)-*: `),
  // Arduino-ESP32, ESPHome
  new RegExp(String.raw`\[([EWIDVCN])\](?:\[${TAG}[:\]]|(?= ))`),
  // RT-Thread, EasyLogger
  new RegExp(String.raw`(?:\[|${LEAD})([AEWIDV])/(?!O\b)([\w.-]{2,32})(?:[\]:]| +[\[(]| {2})`),
  // GRBL
  /^(ALARM):(?=\d+$| [A-Z])/,
  // Zephyr, nRF5 SDK
  new RegExp(`<(err|wrn|inf|dbg|error|warning|info|debug)> (?:${TAG}:)?`),
  // Raw printk
  new RegExp(String.raw`^<([0-7])>(?:\[[ \d.]+\] )?(?:${TAG}:)?`),
  // NuttX, Rust's log, Mbed's trace and many more
  new RegExp(String.raw`\[ {0,2}(${NAME}|NOTE|DEBG) {0,2}\](?:[ \[]${TAG} *[:\]])?`, "i"),
  // Zephyr's minimal mode
  new RegExp(`${LEAD}([EWID]): `),
  // esp-println, Python's logging, Trusted Firmware
  // Linux begins its reports of stalls with INFO.
  new RegExp(`${LEAD}(?!INFO: (?:task .* blocked|rcu_))(${NAME})(?::${TAG}:|:| +-? ?(?![ =]))`),
];

const PLAIN_TAG = /^(?:\[[ \d:.,]+\] ?)?(?:\[([A-Za-z][\w.-]{0,31})\]|([A-Za-z][\w.-]{0,31}): )/;

/** Trouble that begins no crash record. */
const CRASH_WORDING =
  /^(?:Exception \(\d+\)|(?:data|prefetch) abort)|\bBUG: |Error(?<=[A-Za-z]Error)(?::|$)|Exception:|Stack overflow|Segmentation fault|invoked oom-killer|^!! |^\[MSG:ERR/;
/** Marlin's complaints that have none of the usual words. */
const WARNING_LINE =
  /^(?:echo: ?(?:Unknown command|cold extrusion prevented|too long extrusion)|Resend: ?\d|\[MSG:WARN)/;
/** The names of a table's columns, and the device that U-Boot writes errors to. */
const ONLY_A_NAME =
  /^(?=(?:.*?\S {2}){3})(?:[A-Za-z_/%()-]+ +){5}[^\d:]*$|(?:^|\] )Err: {2,}[\w@,]+$/;

const ERROR_WORDING =
  /\b(?:err(?:ors?)?|fail(?:s|ed|ures?)?|fatal|cannot|can't|could not|couldn't|unable to|timed out)\b/i;
const WARNING_WORDING = /\b(?:warn(?:ings?)?|deprecated)\b/i;

/** A quick test that rules out most lines. */
const ANY_TROUBLE = /err|fail|fatal|cann|can't|could|unable|timed|warn|deprec/i;

/** For searches of many lines at once. */
export const LEVEL_SIGNS = {
  /** Every error and warning is a crash headline, or matches one of these four. */
  wording: [CRASH_WORDING, WARNING_LINE],
  word: new RegExp(`${ANY_TROUBLE.source}|emerg|alert|alarm|crit|wrn`, "i"),
  letter: /[EW](?: \(|: )|[EWC]\]|[AEW]\/|<[0-4]>/,
  /** A line that begins like this is neither. */
  routine: /[IDV] \(\d{1,23}\) |(?:\[[\d:., ]+\] ?)?(?:<(?:inf|dbg)> |\[[IDV]\]\[[\w.]{1,32}[:\]])/,
} as const;

const TROUBLE = "(?:err(?:ors?)?|fail(?:s|ed|ures?)?|warn(?:ings?)?|timed out)";
/** Wording that names trouble only to say that there is none. */
const ALL_CLEAR = new RegExp(
  [
    String.raw`\b(?:no|not|zero|without|(?<![\w.:=#-])(?<![a-z] )0) (?:fatal )?${TROUBLE}\b`,
    String.raw`\b0 (?:errors|failures|warnings)`,
    String.raw`\b${TROUBLE}(?:[ _](?:count|code|rate|status))?"?(?: ?[=:] *| )` +
    String
      .raw`"?(?:(?:0x)?0+(?:\.0+)?(?!\w|\.\d)|(?:none|false|null|ok|ESP_OK)"?(?= *(?:$|[,;})])))`,
    String
      .raw`\b${TROUBLE}[ -](?:handlers?|handling|callback|correction|free|safe|led|threshold)\b`,
  ].join("|"),
  "gi",
);

const GOOD_WORD =
  "ok|success(?:ful(?:ly)?)?|succeeded|pass(?:ed)?|done|ready|connected|completed?|got ip";
const SUCCESS_WORDING = new RegExp(String.raw`\b(?:${GOOD_WORD})\b`, "i");
/** What takes good news back: a denial, a question, or a good word as the name of a bad value. */
const NEGATION = new RegExp(
  [
    String.raw`\b(?:not|never|no|waiting|until)\b|n't\b`,
    String
      .raw`\b(?:${GOOD_WORD}) ?(?:\?|["']?[=:]? *["']?(?:false|none|null|off|(?:0x)?0+)(?!\.?\w))`,
    String.raw`\b(?:${GOOD_WORD})(?: ?=|["'] ?:) *(?![ "']*(?:true|yes|ok|[1-9]))`,
    String.raw`(?<![\w.:=#-])0 (?:\w+ )?(?:${GOOD_WORD})\b`,
  ].join("|"),
  "i",
);
/** `3 of 8`, `3/8` or `45%`, beside a good word. */
const SHARE = String.raw`(?<![\d.])(\d+)(?:\.\d+)?(?:(?: of | ?/ ?)(\d+)(?![\d.])| ?%)`;
const PARTLY = new RegExp(
  String.raw`\b(?:${GOOD_WORD})[ =:]+${SHARE}|${SHARE} (?:\w+ )?(?:${GOOD_WORD})\b`,
  "i",
);

function explicitFormat(text: string): RegExpExecArray | undefined {
  let first: RegExpExecArray | undefined;
  for (const format of FORMATS) {
    const match = format.exec(text);
    if (match && (!first || match.index < first.index)) first = match;
    if (first?.index === 0) break;
  }
  return first;
}

/** How the kernel begins a message. It writes to the console whatever else is on the line. */
const KERNEL_TIME = /\[ *\d+\.\d{6}\] /;

/** A log message without the piece of a prompt or an echo that it has cut into. */
export function messageIn(text: string): string {
  const kernelAt = text.search(KERNEL_TIME);
  if (kernelAt >= 0) return text.slice(kernelAt);
  // Brackets before a level are the message's own: a time, a core, a thread.
  const start = /(?:\[\d[\d:.,]*\] )?(?:<(?:err|wrn)> |[EW] \(\d+\) )/.exec(text);
  return start && /[#$>] /.test(text.slice(0, start.index)) ? text.slice(start.index) : text;
}

/** The level that the line's own format states, if it has one. */
export function statedLevelOf(text: string): Level | undefined {
  const format = explicitFormat(text);
  const name = format?.[1];
  if (name === "C" && format![0].endsWith(": ")) return "error";
  return name === undefined
    ? undefined
    : LEVEL_BY_NAME.get(name) ?? LEVEL_BY_NAME.get(name.toLowerCase());
}

export function levelOf(text: string): Level | undefined {
  const stated = statedLevelOf(text);
  if (stated) return stated;
  if (isCrashHeadline(text) || CRASH_WORDING.test(text)) return "error";
  if (WARNING_LINE.test(text)) return "warning";
  if (!ANY_TROUBLE.test(text) || ONLY_A_NAME.test(text)) return undefined;
  const claims = text.replace(ALL_CLEAR, " ");
  const warningAt = claims.search(WARNING_WORDING);
  const errorAt = claims.search(ERROR_WORDING);
  if (warningAt >= 0 && (errorAt < 0 || warningAt < errorAt)) return "warning";
  return errorAt >= 0 ? "error" : undefined;
}

/** Whether a line that differs only in its numbers could have another level (`errors=0`). */
export function levelDependsOnNumbers(text: string): boolean {
  if (/^<\d+>/.test(text)) return true;
  return ANY_TROUBLE.test(text) && !explicitFormat(text);
}

/** A line with no level counts as info. */
export function isAtLeast(level: Level | undefined, minimum: Level): boolean {
  return SEVERITY[level ?? "info"] >= SEVERITY[minimum];
}

/** The module that a line says it came from. */
export function tagOf(text: string): string | undefined {
  const format = explicitFormat(text);
  if (format) return format[2];
  const match = PLAIN_TAG.exec(text);
  const tag = match?.[1] ?? match?.[2];
  return tag && !LEVEL_BY_NAME.has(tag.toLowerCase()) ? tag : undefined;
}

export function isSuccess(text: string): boolean {
  if (!SUCCESS_WORDING.test(text) || NEGATION.test(text)) return false;
  const [part, whole = "100"] = PARTLY.exec(text)?.slice(1).filter(Boolean) ?? ["100"];
  // A line whose format says `info` may still report a failure.
  const namesFailure = ERROR_WORDING.test(text.replace(ALL_CLEAR, " "));
  return Number(part) >= Number(whole) && !namesFailure && !isAtLeast(levelOf(text), "warning");
}
