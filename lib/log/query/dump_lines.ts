/** Takes the numbers of a crash dump out of lines that are shown, since its report explains them. */
import { type Crash, crashAt, firstCrashFrom } from "../../analysis/crashes/crash.ts";
import { BASE64_LINE } from "../../analysis/crashes/crash_record.ts";
import { isExplained } from "../../analysis/crashes/formats.ts";
import { withoutTimestamp } from "../../analysis/crashes/timestamps.ts";
import type { Line, LineRun } from "../../analysis/line.ts";
import { plural } from "../../common/text.ts";
import type { Log } from "../log.ts";

const MAX_LENGTH = 2400;
/** A whole word in hex, with the name of the register before it if there is one. */
const VALUE = /(?:[\w/[\] ]{1,12}[:=] *|\b\w{1,8} +)?(?:0x)?\b(?:0x)?[0-9a-f]{8,16}\b/gi;
/** What may stand around the values: a logger's prefix, and punctuation. */
const NO_WORDS = /^(?:<\w+> )?(?:\w+:)?\W*$/;
const HEADING = /^(?:|Core +\d register dump:|Stack(?: memory| dump)?:)$/;

/** The crashes so far, with one that is still arriving. */
function crashesOf({ knownEvents: { crashes }, timeline }: Log): readonly Crash[] {
  const open = timeline.openCrash;
  return open ? [...crashes.filter(({ firstLine }) => firstLine < open.firstLine), open] : crashes;
}

function isEncoded(crash: Crash | undefined, number: number, text: string): boolean {
  const [first, last] = crash?.encodedLines ?? [0, 0];
  return first <= number && number <= last && BASE64_LINE.test(withoutTimestamp(text));
}

function addsNothing(crash: Crash, line: string): boolean {
  const text = withoutTimestamp(line.slice(0, MAX_LENGTH));
  const rest = text.replace(VALUE, "");
  return HEADING.test(text) || (rest !== text && NO_WORDS.test(rest)) || isExplained(crash, text);
}

/** A line in the server's words, which stands without a bar as a marker does. */
function standIn(line: Line, text: string): Line {
  return { ...line, marker: "PORT", text };
}

/** One line stands for the base64 of each core dump. */
export function withoutCoreDumps(log: Log, lines: Line[]): Line[] {
  const crashes = crashesOf(log);
  const [first = 0, last = 0] = [lines[0]?.number, lines.at(-1)?.number];
  if (!touchesCoreDump(crashes, first, last)) return lines;
  return lines.flatMap((line) => {
    const crash = crashAt(crashes, line.number);
    if (!isEncoded(crash, line.number, line.text)) return [line];
    const [from, to] = crash!.encodedLines!;
    const note = `(${plural(to - from + 1, "line")} of core dump: get_crash_report explains them)`;
    return line.number === to ? [standIn(line, note)] : [];
  });
}

/** The same for counting, with empty lines in their place. */
export function blankCoreDumps(crashes: readonly Crash[], run: LineRun): LineRun {
  if (!touchesCoreDump(crashes, run.first, run.first + run.count - 1)) return run;
  const lines = run.text.split("\n").map((text, index) => {
    const number = run.first + index;
    return isEncoded(crashAt(crashes, number), number, text) ? "" : text;
  });
  return { ...run, text: lines.join("\n") };
}

export function touchesCoreDump(crashes: readonly Crash[], first: number, last: number): boolean {
  for (let at = firstCrashFrom(crashes, first); crashes[at]?.firstLine <= last; at++) {
    if (crashes[at].encodedLines) return true;
  }
  return false;
}

/**
 * For the output of one command or wait, oldest lines first: also drops the registers, stack words
 * and backtrace of a fatal crash. The line `kept` stays in any case.
 */
export function dumpRemover(log: Log, kept?: number): (lines: Line[]) => Line[] {
  const crashes = crashesOf(log);
  let noted: Crash | undefined;
  return (lines) => {
    if ((crashes.at(-1)?.lastLine ?? 0) < (lines[0]?.number ?? Infinity)) return lines;
    return withoutCoreDumps(log, lines).flatMap((line) => {
      const { number, marker, text } = line;
      const crash = marker || number === kept ? undefined : crashAt(crashes, number);
      if (!crash?.fatal || !addsNothing(crash, text)) return [line];
      if (crash === noted || text.trim() === "") return [];
      noted = crash;
      return [standIn(line, `(registers and stack left out: get_recent_logs since=${number - 1})`)];
    });
  };
}
