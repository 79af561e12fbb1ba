/** A night in the life of one board, and the ways in which programs save it. */
import { join } from "node:path";
import { formatDay, formatTimeOfDay } from "../../../lib/common/time.ts";
import { formatSegmentName, segmentHeader } from "../../../lib/log/store/history_format.ts";
import { espBoot } from "../../analysis/fed_timeline.ts";
import { crashText } from "../../support/crash_samples.ts";

export interface Timed {
  time: number;
  text: string;
}

export const at = (moment: string) => Date.parse(moment);
const linesIn = (text: string) => text.replaceAll("\r", "").replace(/\n$/, "").split("\n");

/** Three boots from 23:20 on. Each loses 16 bytes a minute, and the first two crash. */
export function night(start = at("2026-03-09T23:20")): Timed[] {
  const lines: Timed[] = [];
  let time = start;
  const say = (text: string) => lines.push(...linesIn(text).map((text) => ({ time, text })));
  for (const end of ["ESP32 Xtensa store to null", "ESP32 abort", undefined]) {
    say(espBoot());
    for (let minute = 1; minute <= 116; minute++) {
      time += 60_000;
      say(`I (${minute * 60_000}) mem: free heap ${37_920 - 16 * minute + minute * 7 % 5}`);
      if (minute % 40 === 0) {
        say(`E (${minute * 60_000}) wifi: timeout at 20°C, reason 20${minute % 3}`);
      }
      if (minute % 50 === 0) say(`W (${minute * 60_000}) adc: reading out of range`);
    }
    if (end) say(crashText(end));
  }
  return lines;
}

/** Writes history files, one for each day. */
export function store(folder: string, lines: Timed[]): string[] {
  Deno.mkdirSync(folder, { recursive: true });
  let first = 1;
  return [...Map.groupBy(lines, ({ time }) => formatDay(time))].map(([day, group]) => {
    const path = join(folder, formatSegmentName({ day, first }));
    const text = group.map(({ time, text }) => `${formatTimeOfDay(time)} | ${text}\n`).join("");
    Deno.writeTextFileSync(path, segmentHeader(group[0].time) + text);
    first += group.length;
    return path;
  });
}

const coloured = (text: string) => /^[EWI] /.test(text) ? `\x1b[0;32m${text}\x1b[0m` : text;
const dated = (time: number) => `${formatDay(time)} ${formatTimeOfDay(time)}`;
const iso = (time: number) => new Date(time).toISOString().replace("Z", "0000Z");
const each = (form: (line: Timed) => string, end = "\n") => (lines: Timed[]) =>
  lines.map((line) => form(line) + end).join("");
const after = (header: string, form: (lines: Timed[]) => string) => (lines: Timed[]) =>
  header + form(lines);
const utf16 = (text: string) =>
  new Uint8Array(Uint16Array.from(text, (c) => c.charCodeAt(0)).buffer);
const plain = each(({ text }) => text);

export const UNTIMED: Record<string, (lines: Timed[]) => string | Uint8Array> = {
  plain,
  "no last line end": (lines) => plain(lines).slice(0, -1),
  "colours and CRLF": each(({ text }) => coloured(text), "\r\n"),
  "CR CR LF": each(({ text }) => text, "\r\r\n"),
  "a UTF-8 BOM": after("\ufeff", plain),
  PowerShell: (lines) => utf16(`\ufeff${each(({ text }) => text, "\r\n")(lines)}`),
  "UTF-16 big endian": (lines) => utf16(`\ufeff${plain(lines)}`).map((_, at, all) => all[at ^ 1]),
  PuTTY: after(
    "=~=~=~=~=~=~=~=~=~=~=~= PuTTY log 2026.03.09 23:20:00 =~=~=~=~=~=~=~=~=~=~=~=\r\n",
    each(({ text }) => coloured(text), "\r\n"),
  ),
};

export const TIMED: typeof UNTIMED = {
  "a tee file": each(({ time, text }) => `[${dated(time)}] ${text}`),
  "idf.py monitor": after(
    "--- esp-idf-monitor 1.5.0 on /dev/ttyUSB0 115200\n--- Quit: Ctrl+] | Menu: Ctrl+T\n",
    each(({ time, text }) =>
      `${dated(time).slice(0, 19)} ${coloured(text)}` +
      (text.startsWith("Backtrace:")
        ? "\n\x1b[0;33m--- 0x400d2a10: on_error at /app/main/error.c:12\x1b[0m"
        : "")
    ),
  ),
  PlatformIO: after(
    "--- Terminal on COM3 | 115200 8-N-1\r\n--- Quit: Ctrl+C | Menu: Ctrl+T\r\n",
    each(({ time, text }) => `${formatTimeOfDay(time)} > ${text}`, "\r\n"),
  ),
  Arduino: each(({ time, text }) => `${formatTimeOfDay(time)} -> ${text}`.trimEnd()),
  tio: (lines) =>
    `[${formatTimeOfDay(lines[0].time)}] tio v2.7\r\n` +
    each(({ time, text }) => `[${formatTimeOfDay(time)}] ${coloured(text)}`, "\n\r")(lines)
      .slice(0, -1),
  "tio with ISO 8601": each(({ time, text }) => `[${dated(time).replace(" ", "T")}] ${text}`),
  "tio with the epoch": each(({ time, text }) => `[${(time / 1000).toFixed(6)}] ${text}`),
  minicom: each(({ time, text }) => `[${dated(time).slice(0, 19)}] ${text}`),
  GitHub: (lines) =>
    `\ufeff${iso(lines[0].time)} ##[group]Run the board test\n` +
    each(({ time, text }) => `${iso(time)} ${coloured(text)}`, "\r\n")(lines) +
    `${iso(lines.at(-1)!.time)} ##[error]Process completed with exit code 1.\n`,
  "gh with pytest-embedded": each(({ time, text }) =>
    `test\tRun\t${iso(time)} ${dated(time).slice(0, 19)} ${text}`
  ),
  GitLab: each(({ time, text }) => `${iso(time)} 01O ${coloured(text)}`),
};
