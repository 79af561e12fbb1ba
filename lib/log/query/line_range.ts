/** Turns `since`, `boot` and dates into line numbers. */
import type { Line } from "../../analysis/line.ts";
import type { Events } from "../../analysis/timeline.ts";
import type { Log } from "../log.ts";
import { formatDay } from "../../common/time.ts";

/** The lines after `since`, up to `to`. */
export interface LineRange {
  since: number;
  to: number;
}

/** The first and the last millisecond. */
export type TimeSpan = [number, number];

const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };

export function within([first, last]: TimeSpan, lines: Line[]): Line[] {
  return lines.filter(({ time }) => time >= first && time <= last);
}

/** The unfinished line, if the range reaches it and it is not the `cleared` one. */
export function unfinishedIn(log: Log, range: LineRange, cleared?: string): Line[] {
  if (log.unfinished === "" || range.to < log.last || log.unfinished === cleared) return [];
  return [{ number: log.last + 1, text: log.unfinished, time: log.lastByteTime!, marker: false }];
}

/** Numbers go on from earlier runs, so 0 means the start of this one. */
export function checkedCursor(log: Log, since: number): number {
  if (since <= log.last) return since || log.runStart;
  throw new Error(
    `since=${since} lies past this port's newest line, ${log.last}. Use a cursor from this port.`,
  );
}

/** 0 is the current boot and -1 the one before; a positive number is a boot's own. */
export function bootRange(
  log: Log,
  { boots }: Events,
  boot: number,
): LineRange & { number: number } {
  const latest = boots.at(-1)?.number ?? 0;
  const number = boot > 0 ? boot : latest + boot;
  const start = boots.find((known) => known.number === number)?.line;
  const next = boots.find((known) => known.number === number + 1)?.line;
  // Before the first banner lies the end of a boot whose start was not seen.
  const oldest = Math.min(log.runStart, (log.history?.segments[0]?.first ?? Infinity) - 1);
  const unseen = number === 0 && (latest === 0 || (next ?? 0) > oldest + 1);
  if (start === undefined && !unseen) {
    const seen = latest > 0
      ? `Boots ${boots[0].number} to ${latest} were seen`
      : "No boot was seen";
    throw new Error(
      `There is no boot ${boot}. ${seen}; 0 is the current one and -1 the one before.`,
    );
  }
  return {
    number,
    since: start === undefined
      ? (next && next <= log.runStart + 1 ? oldest : log.runStart)
      : start - 1,
    to: next ? next - 1 : log.last,
  };
}

/** The lines of the stored days from one moment to another, and perhaps a few more. */
export async function storedRange(log: Log, from: number, to: number): Promise<LineRange> {
  await log.flush();
  const segments = log.history?.segments ?? [];
  if (segments.length === 0) return { since: log.runStart, to: log.last };
  const [firstDay, lastDay] = [from, to].map((time) =>
    Number.isFinite(time) ? formatDay(time) : undefined
  );
  const isInside = ({ day }: { day: string }): boolean =>
    day >= (firstDay ?? day) && day <= (lastDay ?? day);
  const first = segments.find(isInside);
  if (!first) return { since: Math.min(log.buffer.oldest - 1, log.last), to: log.last };
  const next = segments[segments.findLastIndex(isInside) + 1];
  return { since: first.first - 1, to: next ? next.first - 1 : log.last };
}

/** The first and last millisecond of a moment as people write it, in local time. */
export function parseMoment(name: string, text: string, now: number): TimeSpan {
  const given = text.trim().toLowerCase()
    .replace(/^today/, formatDay(now)).replace(/^yesterday/, formatDay(now - DAY_MS));
  const ago = /^-?(\d+(?:\.\d+)?) ?([smhd])(?:ec|in|our|ay)?s?(?: ago)?$/.exec(given);
  if (ago) return [now - Number(ago[1]) * UNIT_MS[ago[2]], now - Number(ago[1]) * UNIT_MS[ago[2]]];
  const [, day = formatDay(now), clock, zone = ""] =
    /^(\d{4}-\d\d-\d\d)?[t ]?(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?(z|[+-]\d\d:\d\d)?$/.exec(given) ??
      [, "none"];
  const at = (time: string): number => Date.parse(`${day}T${time}${zone.toUpperCase()}`);
  const start = at(clock ?? "00:00");
  if (
    Number.isNaN(start) || given === "" ||
    new Date(`${day}T12:00Z`).toISOString().slice(0, 10) !== day
  ) {
    throw new Error(
      `${name}=${
        JSON.stringify(text)
      } is not a time. Use 2027-01-31, 2027-01-31T14:05, 14:05, today or 10m.`,
    );
  }
  if (!clock) return [start, at("23:59:59.999")];
  return [start, start + (clock.length === 5 ? 59_999 : clock.length === 8 ? 999 : 0)];
}
