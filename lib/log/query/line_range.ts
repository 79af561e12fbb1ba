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
/** A time this little ahead is still today's: the asker's clock may be off. */
const SOON_MS = 3_600_000;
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
  const oldest = Math.min(log.runStart, log.oldest - 1);
  const unseen = number === 0 && (latest === 0 || (next ?? 0) > oldest + 1);
  if (start === undefined && !unseen) {
    const seen = latest > 0
      ? `Boots ${boots[0].number} to ${latest} were seen`
      : log.timeline.recognisesBoots
      ? "No boot was seen"
      : "No boot was seen, but this firmware's cannot be recognised (see summarize_logs)";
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

/** From the first to the last line that came within these times, in any run. */
export async function rangeWithin(log: Log, [from, to]: TimeSpan): Promise<LineRange> {
  const { last } = log;
  if (from === -Infinity && to === Infinity) return { since: log.oldest - 1, to: last };
  if (!log.hasTimes) throw new Error("This file has no timestamps, so from and to choose nothing.");
  const parts = await log.parts();
  // The clock may have been set within a part, so the parts on either side are looked into too.
  const ranges = parts.flatMap(({ first }, index) => {
    const times = parts.slice(Math.max(0, index - 1), index + 2)
      .map(({ times }, at) => times ?? (at === Math.min(index, 1) ? [-Infinity, Infinity] : []));
    const isNear = Math.min(...times.flat()) <= to && Math.max(...times.flat()) >= from;
    return isNear ? [{ since: first - 1, to: (parts[index + 1]?.first ?? last + 1) - 1 }] : [];
  });
  const start = await firstWithin(log, ranges, [from, to]);
  if (!start) return { since: last, to: last };
  const end = await firstWithin(log, ranges.toReversed(), [from, to]) ?? start;
  return { since: start.since, to: Math.max(start.to, end.to) };
}

/** The lines within the times, in the first of these ranges that has any. */
async function firstWithin(
  log: Log,
  ranges: readonly LineRange[],
  [from, to]: TimeSpan,
): Promise<LineRange | undefined> {
  for (const range of ranges) {
    let found: LineRange | undefined;
    for await (const block of log.blocks(range.since + 1, range.to)) {
      const { text } = block;
      for (let at = 0, number = block.first; at < text.length; at = text.indexOf("\n", at) + 1) {
        const time = block.timeAt(at);
        if (time >= from && time <= to) (found ??= { since: number - 1, to: number }).to = number;
        number++;
      }
    }
    if (found) return found;
  }
}

/**
 * The times that `from`, `to` and `history` ask for, if any. A time of day that is still to come
 * at the moment `today` means the day before, and `to` follows `from` across midnight.
 */
export function parseTimes(
  { from, to, history }: { from?: string; to?: string; history?: boolean },
  now: number,
  today: number = now,
): TimeSpan | undefined {
  if (!from && !to) return history ? [-Infinity, Infinity] : undefined;
  const isBare = (text: string): boolean => /^\s*\d\d?:\d\d/.test(text);
  let start = from ? parseMoment("from", from, isBare(from) ? today : now)[0] : -Infinity;
  if (from && isBare(from) && start > today + SOON_MS) {
    start = parseMoment("from", from, today - DAY_MS)[0];
  }
  if (!to) return [start, Infinity];
  let end = parseMoment("to", to, !isBare(to) ? now : from ? start : today)[1];
  if (end < start && isBare(to)) end = parseMoment("to", to, start + DAY_MS)[1];
  if (end < start) throw new Error(`to=${JSON.stringify(to)} lies before from. Swap them.`);
  return [start, end];
}

/** The first and last millisecond of a moment as people write it, in local time. */
export function parseMoment(name: string, text: string, now: number): TimeSpan {
  const given = text.trim().toLowerCase()
    .replace(/^today/, formatDay(now)).replace(/^yesterday/, formatDay(now - DAY_MS))
    .replace(/(?<=^|[t ])\d:/, "0$&");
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
