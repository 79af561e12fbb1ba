import { isSuccess, type Level, tagOf } from "../analysis/levels.ts";
import { type Line, linesOf } from "../analysis/line.ts";
import { PatternGuard } from "../common/pattern.ts";
import { delay, TimeSlicer } from "../common/time.ts";
import { linesAt } from "../log/line_block.ts";
import type { Log } from "../log/log.ts";
import { LineMatcher } from "../log/query/line_matcher.ts";
import { problemsIn, type Stretch, stretchesOf } from "../log/query/stretches.ts";
import { wireLine } from "./annotate.ts";
import { LevelIndex } from "./level_index.ts";
import { admits, compileQuery, type Filter, type LineEvents, type Traits } from "./line_rules.ts";
import type { LineCounts, RangeRequest, ReadReply, ReadRequest, WireEntry } from "./wire.ts";

/** A search that has found something answers after this long, and is asked for the rest. */
const ANSWER_MS = 40;
const MAX_STEP_LINES = 100_000;
const MAX_REPLY_CHARACTERS = 1_000_000;
const GIVE_WAY_MS = 20;

/** Reads, filters and counts the whole of one log, from memory and disk, for every tab. */
export class LogReader {
  readonly #log: Log;
  readonly #levels = new LevelIndex();
  /** How many reads are under way. Someone is waiting for those, so counting gives way. */
  #reads = 0;

  constructor(log: Log) {
    this.#log = log;
  }

  async read(request: ReadRequest, signal: AbortSignal): Promise<ReadReply> {
    this.#reads++;
    try {
      return await this.#read(request, signal);
    } finally {
      this.#reads--;
    }
  }

  async count(request: RangeRequest, signal: AbortSignal): Promise<LineCounts> {
    const since = Math.max(request.since, this.#log.oldest - 1);
    const to = Math.min(request.to, this.#log.last);
    if (!request.filter) return await this.#countLevels(since, to, signal);
    const scan = await this.#scanner(request.filter, signal);
    let lines = 0;
    for await (const found of scan(since, to)) {
      lines += found.length;
      await this.#giveWay(signal);
    }
    return { lines, error: 0, warning: 0 };
  }

  async #read(request: ReadRequest, signal: AbortSignal): Promise<ReadReply> {
    const { since, to, limit, backwards } = request;
    const scan = await this.#scanner(request.filter, signal);
    const deadline = performance.now() + ANSWER_MS;
    // In the order of reading. The lines after `low`, up to `high`, were not looked at yet.
    const found: Line[] = [];
    let [low, high] = [Math.max(since, this.#log.oldest - 1), Math.min(to, this.#log.last)];
    const isEnough = (): boolean =>
      found.length >= limit || (found.length > 0 && performance.now() > deadline);
    for (let step = limit; low < high && !isEnough(); step = Math.min(step * 4, MAX_STEP_LINES)) {
      // Files are only read forwards, so going backwards takes steps.
      const start = backwards ? Math.max(low, high - step) : low;
      let lines: Line[] = [];
      for await (const more of scan(start, high)) {
        if (backwards) lines = lines.concat(more).slice(-limit);
        else found.push(...more.slice(0, limit));
        if (!backwards && isEnough()) break;
      }
      found.push(...lines.reverse());
      if (backwards) high = start;
      else if (!isEnough()) low = high;
    }
    let characters = 0;
    const kept = found.slice(0, limit)
      .filter(({ text }) => (characters += text.length) <= MAX_REPLY_CHARACTERS);
    const isWhole = low >= high && kept.length === found.length && found.length < limit;
    const edge = kept.at(-1)?.number ?? 0;
    return {
      lines: this.#entriesOf(backwards ? kept.reverse() : kept, request),
      since: backwards && !isWhole ? edge - 1 : since,
      to: !backwards && !isWhole ? edge : to,
    };
  }

  /** Returns a way to go through the lines that pass, a block at a time. */
  async #scanner(
    filter: Filter | undefined,
    signal: AbortSignal,
  ): Promise<(since: number, to: number) => AsyncGenerator<Line[]>> {
    const log = this.#log;
    const levels = this.#levels;
    const events = filter?.chips.length || filter?.focus ? await this.#eventsByLine() : undefined;
    // A tag is in its line's text, so looking for it skips most lines.
    const query = filter?.query.text
      ? filter.query
      : { text: filter?.tag ?? "", regex: false, matchCase: true };
    const matcher = query.text ? new LineMatcher([compileQuery(query)]) : undefined;
    const passes = (line: Line): boolean =>
      !filter || admits(filter, new LazyTraits(line, levels), events?.get(line.number));
    const slicer = new TimeSlicer(signal);
    /** All that can pass, where a summary tells. It knows nothing of boots and crashes. */
    const candidatesIn = (stretch: Stretch): Line[] | undefined => {
      const { known, since, to } = stretch;
      if (known && matcher?.mayMatchIn(known.summary.trigrams) === false) return [];
      if (!known || !filter?.chips.length) return undefined;
      const hasEvent = events!.entries().some(([line, begun]) =>
        line > since && line <= to && admits(filter, { tag: filter.tag, success: true }, begun)
      );
      const wanted = filter.chips.filter((chip) => chip !== "boot");
      const lines = hasEvent ? undefined : problemsIn(stretch, wanted);
      return lines && (matcher?.filter(lines) ?? lines);
    };
    return async function* (since, to) {
      const range = { since, to };
      for (const stretch of filter ? await stretchesOf(log, range, signal) : [range]) {
        const candidates = candidatesIn(stretch);
        if (candidates) yield candidates.filter(passes);
        for await (const block of candidates ? [] : log.blocks(stretch.since + 1, stretch.to)) {
          const lines = matcher
            ? linesAt(block, [...matcher.scan(block)].flat())
            : [...block.batches()].flatMap(linesOf);
          yield lines.filter(passes);
          await slicer.yieldIfDue();
        }
        await slicer.yieldIfDue();
      }
    };
  }

  #entriesOf(lines: Line[], { plain, filter }: ReadRequest): WireEntry[] {
    const entries = lines.map(({ number, time, text, marker }): WireEntry => ({
      number,
      time,
      marker: marker !== false,
      ...plain ? { text, tag: tagOf(text), shape: 0 } : wireLine(text, marker !== false),
    }));
    if (plain || entries.length === 0) return entries;
    // Only the lines in memory have their colours.
    const byNumber = new Map(entries.map((entry) => [entry.number, entry]));
    for (const batch of this.#log.buffer.batches(lines[0].number, lines.at(-1)!.number)) {
      batch.styled?.split("\n", batch.count).forEach((styled, at) => {
        const entry = byNumber.get(batch.first + at);
        if (entry && styled !== entry.text) entry.styled = styled;
      });
    }
    if (!filter?.query.regex || !filter.query.text) return entries;
    const pattern = compileQuery(filter.query);
    return new PatternGuard([pattern]).run(() =>
      entries.map((entry) => {
        const { index: start = 0, 0: text = "" } = pattern.exec(entry.text) ?? {};
        return { ...entry, match: { start, end: start + text.length } };
      })
    );
  }

  async #countLevels(since: number, to: number, signal: AbortSignal): Promise<LineCounts> {
    const levels = this.#levels;
    const slicer = new TimeSlicer(signal);
    levels.forgetBefore(this.#log.oldest);
    let [first, last] = [since + 1, to];
    while (first <= last && levels.has(first)) first++;
    while (first <= last && levels.has(last)) last--;
    for (const stretch of await stretchesOf(this.#log, { since: first - 1, to: last }, signal)) {
      const problems = problemsIn(stretch, ["error", "warning"]);
      if (problems) levels.learnFrom(problems, stretch.since, stretch.to);
      const unknown = problems ? [] : this.#log.blocks(stretch.since + 1, stretch.to);
      for await (const block of unknown) {
        await this.#giveWay(signal);
        levels.learnBlock(block);
        await slicer.yieldIfDue();
      }
      await slicer.yieldIfDue();
    }
    const events = await this.#eventsByLine();
    const counts = { lines: 0, error: 0, warning: 0 };
    for (let number = since + 1; number <= to; number++) {
      if (number % MAX_STEP_LINES === 0) await slicer.yieldIfDue();
      if (!levels.has(number)) continue;
      const level = events.get(number)?.crash ? "error" : levels.get(number);
      counts.lines++;
      if (level === "error" || level === "warning") counts[level]++;
    }
    return counts;
  }

  async #eventsByLine(): Promise<Map<number, LineEvents>> {
    const { boots, crashes } = await this.#log.events();
    const events = new Map<number, LineEvents>(boots.map((boot) => [boot.line, { boot }]));
    for (const crash of crashes) events.getOrInsert(crash.firstLine, {}).crash = crash;
    return events;
  }

  async #giveWay(signal: AbortSignal): Promise<void> {
    while (this.#reads > 0) await delay(GIVE_WAY_MS, signal);
  }
}

class LazyTraits implements Traits {
  constructor(private readonly line: Line, private readonly levels: LevelIndex) {}

  get level(): Level | undefined {
    return this.levels.learn(this.line);
  }

  get tag(): string | undefined {
    return this.line.marker ? undefined : tagOf(this.line.text);
  }

  get success(): boolean {
    return !this.line.marker && isSuccess(this.line.text);
  }
}
