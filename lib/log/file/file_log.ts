import { basename } from "node:path";
import { DEFAULT_ENCODING } from "../../common/encoding.ts";
import { formatDay, TimeSlicer } from "../../common/time.ts";
import { LineAssembler } from "../capture/line_assembler.ts";
import { type LineBlock, sliceLines } from "../line_block.ts";
import type { LinePatterns } from "../../config/project.ts";
import { Log, type LogPart } from "../log.ts";
import { parseSegmentName } from "../store/history_format.ts";
import { fileBlock } from "./file_block.ts";
import { TextFile } from "./text_file.ts";
import { type Calendar, daysAfter, readDay, Timestamps } from "./timestamps.ts";
import { toolLinesIn } from "./tool_lines.ts";

/** What the first reading found out about one piece of the file. */
interface FilePart extends LogPart {
  offset: number;
  calendar: Calendar;
  /** When its first line came. */
  time: number;
  markers: number[];
  /** Its lines are in the file just as they are shown. */
  isPlain: boolean;
}

const HEADER = /^# uartlens log 1 .*\r?\n/;

/** A log that some program saved as a file. Only its events stay in memory. */
export class FileLog extends Log {
  readonly #file: TextFile;
  readonly #stamps: Timestamps | undefined;
  readonly #parts: FilePart[] = [];
  #hasDays = false;
  #firstTime: number | undefined;

  private constructor(file: TextFile, stamps: Timestamps | undefined, patterns?: LinePatterns) {
    super(0);
    this.usePatterns(patterns);
    this.#file = file;
    this.#stamps = stamps;
  }

  /** Reads the file once, for its boots and crashes. */
  static async open(
    path: string,
    encoding: string,
    signal: AbortSignal,
    patterns?: LinePatterns,
  ): Promise<FileLog> {
    const { size, mtime } = await Deno.stat(path);
    const file = new TextFile(path, size, encoding);
    const stamps = Timestamps.of(await samplesOf(file));
    const isOwn = stamps?.format === "history" || stamps?.format === "tee";
    if (isOwn && encoding !== DEFAULT_ENCODING) {
      return FileLog.open(path, DEFAULT_ENCODING, signal, patterns);
    }
    const saved = formatDay((mtime ?? new Date()).getTime());
    const log = new FileLog(file, stamps, patterns);
    const lastDay = await log.#scan(saved, signal);
    if (lastDay === undefined) {
      const unstamped = new FileLog(file, undefined, patterns);
      await unstamped.#scan(saved, signal);
      return unstamped;
    }
    if (log.hasDays || lastDay === saved) return log;
    // Stamps without a date have passed midnight, and it is the last of them that was saved then.
    const again = new FileLog(file, stamps, patterns);
    const days = (Date.parse(lastDay) - Date.parse(saved)) / 86_400_000;
    await again.#scan(daysAfter(saved, -days), signal);
    return again;
  }

  override get oldest(): number {
    return this.#parts[0]?.first ?? this.last + 1;
  }

  override get hasTimes(): boolean {
    return this.#stamps !== undefined;
  }

  override get hasDays(): boolean {
    return this.#hasDays;
  }

  override parts(): Promise<LogPart[]> {
    return Promise.resolve(this.#parts);
  }

  override async *blocks(from: number, to: number = this.last): AsyncGenerator<LineBlock> {
    let index = Math.max(0, this.#parts.findLastIndex(({ first }) => first <= from));
    if (from > Math.min(to, this.last) || this.#parts.length === 0) return;
    for await (const piece of this.#file.pieces(this.#parts[index].offset)) {
      const part = this.#parts[index++];
      const saved = index === 1 ? piece.text.replace(HEADER, "") : piece.text;
      const total = (this.#parts[index]?.first ?? this.last + 1) - part.first;
      const first = Math.max(from, part.first);
      const count = Math.min(to + 1, part.first + total) - first;
      const whole = part.isPlain ? saved : this.#linesIn(saved).text;
      const text = count === total ? whole : sliceLines(whole, first - part.first, count);
      let times: number[] | undefined;
      const timeOf = (number: number): number =>
        number === part.first || !this.#stamps
          ? part.time
          : (times ??= this.#timesIn(saved, total, { ...part.calendar }))[number - part.first];
      const markers = part.markers.filter((number) => number >= first && number < first + count);
      if (count > 0) yield fileBlock({ first, count, text }, markers, timeOf);
      if (part.first + total > Math.min(to, this.last)) return;
    }
  }

  /** Returns the day that it has come to, or undefined if the stamps prove to be the board's uptime. */
  async #scan(day: string, signal: AbortSignal): Promise<string | undefined> {
    const calendar: Calendar = { day, zone: "", time: undefined };
    const slicer = new TimeSlicer(signal);
    let offset = this.#file.start;
    for await (const piece of this.#file.pieces(offset)) {
      let saved = piece.text;
      if (this.#parts.length === 0 && readDay(saved, calendar)) {
        saved = saved.replace(HEADER, "");
        this.#hasDays = true;
        this.last = (parseSegmentName(basename(this.#file.path))?.first ?? 1) - 1;
      }
      this.#hasDays ||= this.#firstTime === undefined && this.#stamps?.hasDayIn(saved) === true;
      const first = this.last + 1;
      const { text, count } = this.#linesIn(saved);
      const before = { ...calendar };
      const times = this.#timesIn(saved, count, calendar);
      if (calendar.hasCountedFromZero && this.#stamps?.mayBeUptime) return undefined;
      const markers = toolLinesIn(text, saved, this.#stamps).map((line) => first + line)
        .filter((number) => number < first + count);
      this.#parts.push({
        ...{ first, offset, calendar: before, time: times[0] ?? 0, markers },
        times: [times.reduce((a, b) => a < b ? a : b, Infinity), times.reduce(later, 0)],
        isPlain: text === saved,
      });
      const block = fileBlock({ first, count, text }, markers, (line) => times[line - first] ?? 0);
      for (const run of block.runs()) this.timeline.feed(run);
      this.last += count;
      offset = piece.end;
      await slicer.yieldIfDue();
    }
    this.timeline.settle();
    return calendar.day;
  }

  #linesIn(saved: string): { text: string; count: number } {
    return new LineAssembler().push(this.#stamps?.removeFrom(saved) ?? saved);
  }

  /** The time of each of the `count` lines that a piece shows. */
  #timesIn(saved: string, count: number, calendar: Calendar): number[] {
    const stamped = this.#stamps?.timesIn(saved, calendar) ?? [];
    this.#firstTime ??= stamped.find((time) => time !== undefined);
    const times = stamped.map((time) => time ?? this.#firstTime ?? 0);
    if (times.length === count || !this.#stamps) return times;
    // A bare CR or a very long line has made several lines of one.
    return saved.split("\n", times.length).flatMap((line, index) =>
      Array<number>(this.#linesIn(`${line}\n`).count).fill(times[index])
    );
  }
}

function later(a: number, b: number): number {
  return a > b ? a : b;
}

/** The start, the middle and the end. */
async function samplesOf(file: TextFile): Promise<string[]> {
  const samples: string[] = [];
  const offsets = [0, file.size / 2, file.size - 60_000].filter((at) => at === 0 || at > 60_000);
  for (const offset of offsets) {
    // An even offset keeps the pairs of UTF-16 together.
    for await (const { text } of file.pieces(Math.max(file.start, offset - offset % 2))) {
      samples.push(text);
      break;
    }
  }
  return samples;
}
