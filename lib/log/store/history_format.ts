/** Format 1 of the stored logs, as docs/logs.md describes it. Every later release must read it. */
import { countLines, type LineBatch, markerKindAt } from "../../analysis/line.ts";
import { formatDay, formatTimeOfDay } from "../../common/time.ts";
import { type LineBlock, runsAround } from "../line_block.ts";

export const SIGNATURE = "# uartlens log ";
/** The length of `HH:MM:SS.mmm | `. */
const MARGIN = 15;

/** Lines with one prefix, which is how a batch was stored. */
const SAME_MOMENT = new RegExp(`(.{${MARGIN}})[^\\n]*\\n(?:\\1[^\\n]*\\n){0,999}`, "y");

export interface SegmentName {
  day: string;
  /** The number of its first line. */
  first: number;
}

export function formatSegmentName({ day, first }: SegmentName): string {
  return `${day}.${String(first).padStart(12, "0")}.log`;
}

/** The file beside a segment that sums it up. */
export function summaryPathOf(segmentPath: string): string {
  return segmentPath.replace(/\.log$/, ".summary");
}

export function parseSegmentName(name: string): SegmentName | undefined {
  const match = /^(\d{4}-\d\d-\d\d)\.(\d{12,})\.log$/.exec(name);
  return match ? { day: match[1], first: Number(match[2]) } : undefined;
}

/** Lines share a segment only while this stays the same: one day, one offset from UTC. */
export function segmentHeader(time: number): string {
  const minutes = -new Date(time).getTimezoneOffset();
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  return `${SIGNATURE}1 ${formatDay(time)} UTC${minutes < 0 ? "-" : "+"}${offset}\n`;
}

export function linePrefix({ time, marker }: LineBatch): string {
  return `${formatTimeOfDay(time)} ${marker ? "*" : "|"} `;
}

/** When the day of a segment began, if this is the header of one. */
export function midnightIn(header: string): number | undefined {
  const match = /^# uartlens log 1 (\S+) UTC(\S+)\n/.exec(header);
  return match ? Date.parse(`${match[1]}T00:00:00${match[2]}`) : undefined;
}

/** Whole lines of a segment, as they are stored. */
export function storedBlock(
  text: string,
  first: number,
  count: number,
  midnight: number,
): LineBlock {
  const digit = (at: number): number => text.charCodeAt(at) - 0x30;
  const pair = (at: number): number => digit(at) * 10 + digit(at + 1);
  const block: LineBlock = {
    first,
    count,
    text,
    margin: MARGIN,
    timeAt: (at) =>
      midnight + ((pair(at) * 60 + pair(at + 3)) * 60 + pair(at + 6)) * 1000 + pair(at + 9) * 10 +
      digit(at + 11),
    markerAt: (at) => text[at + MARGIN - 2] === "*" && markerKindAt(text, at + MARGIN),
    batches: () => batchesOf(block),
    runs: () => runsAround(block, markersIn(text)),
  };
  return block;
}

function markersIn(text: string): number[] {
  const offsets: number[] = [];
  for (let at = text.indexOf("* ["); at >= 0; at = text.indexOf("* [", at + 1)) {
    const start = at - MARGIN + 2;
    if (start === 0 || text[start - 1] === "\n") offsets.push(start);
  }
  return offsets;
}

function* batchesOf(block: LineBlock): Generator<LineBatch> {
  const { text } = block;
  for (let start = 0, first = block.first; start < text.length;) {
    const prefix = text.slice(start, start + MARGIN);
    SAME_MOMENT.lastIndex = start;
    const marker = block.markerAt(start);
    const end = !marker && SAME_MOMENT.test(text)
      ? SAME_MOMENT.lastIndex
      : text.indexOf("\n", start) + 1;
    const count = countLines(text, start, end);
    yield {
      first,
      count,
      time: block.timeAt(start),
      marker,
      text: text.slice(Math.min(start + MARGIN, end - 1), end).replaceAll(`\n${prefix}`, "\n"),
    };
    first += count;
    start = end;
  }
}
