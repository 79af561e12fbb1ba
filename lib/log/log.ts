import { type Crash, restored } from "../analysis/crashes/crash.ts";
import { type Line, type LineBatch, linesOf } from "../analysis/line.ts";
import { keyOfPatterns, NO_PATTERNS } from "../analysis/project_lines.ts";
import { type Events, eventsWithin, Timeline, type TimelineEvent } from "../analysis/timeline.ts";
import { Listeners } from "../common/listeners.ts";
import { TimeSlicer } from "../common/time.ts";
import { settlesWithin, type TimeBound, UNBOUNDED } from "../common/waiting.ts";
import type { LinePatterns } from "../config/project.ts";
import { blockOf, type LineBlock } from "./line_block.ts";
import { LineBuffer } from "./line_buffer.ts";
import type { LineRange } from "./query/line_range.ts";
import { EventIndex, type StoredEvents } from "./store/event_index.ts";
import type { History } from "./store/history.ts";
import { KeptDecodings } from "./store/kept_decodings.ts";
import { timesOf } from "./store/segment_times.ts";

/** One step of a log. Any part may be empty; `log.unfinished` is already current. */
export interface LogUpdate {
  batch?: LineBatch;
  events: TimelineEvent[];
  /** The raw bytes behind it, secrets masked. */
  bytes?: Uint8Array;
  /** Unfinished lines that the device erased, and the number of the line before each. */
  erased: { text: string; after: number }[];
}

/** A stretch of a log, and the times of its ends where those are known. */
export interface LogPart {
  /** The number of its first line. It reaches up to the next part. */
  first: number;
  times?: [number, number];
}

const NO_EVENTS: StoredEvents = {
  boots: [],
  crashes: [],
  counts: { boots: 0, crashes: 0 },
  upTo: 0,
};
/** So few unread lines cost nothing at start-up. */
const READ_AT_ONCE_LINES = 5000;
const CHUNK_LINES = 1000;
/** Past this many, the events whose lines are gone are forgotten. */
const MAX_EVENTS = 100_000;
const QUICKLY_READ_LINES = 100_000;
/** How far a crash that touches a stretch may reach beyond it. */
const CRASH_REACH = 500;

/**
 * Numbered lines, with their markers, boots and crashes, from memory and from disk. It needs no
 * port: `PortLog` adds the bytes of a live one.
 */
export class Log {
  readonly buffer: LineBuffer;
  /** The events of this run. Their numbers are final once `events` has resolved. */
  readonly timeline: Timeline = new Timeline();
  history: History | undefined;
  decodings: KeptDecodings;
  /** The number of the newest line. */
  last = 0;
  /** The number of the last line of earlier runs. */
  runStart = 0;
  /** After `moveTo`, its `runStart`. A place that was noted before then means this one. */
  movedStart = 0;
  /** The line that has no end yet: a prompt, a countdown. */
  unfinished = "";
  lastByteTime: number | undefined;
  protected readonly listeners: Listeners<LogUpdate> = new Listeners();
  #index: EventIndex | undefined;
  /** The last line that another run wrote. */
  #storedUpTo = 0;
  #earlier = NO_EVENTS;
  #indexing: Promise<void> | undefined;

  constructor(bufferLines: number, history?: History) {
    this.buffer = new LineBuffer(bufferLines);
    this.history = history;
    this.decodings = new KeptDecodings(history?.decodingsFile);
    this.#index = history && new EventIndex(history, NO_PATTERNS);
  }

  /** The number of the oldest line that can be read, or of the next if there is none. */
  get oldest(): number {
    return Math.min(
      this.buffer.oldest,
      this.history?.segments[0]?.first ?? Infinity,
      this.last + 1,
    );
  }

  /** False for a file with no timestamps, whose lines all have the time 0. */
  get hasTimes(): boolean {
    return true;
  }

  /** False for a file whose timestamps give only the time of day. */
  get hasDays(): boolean {
    return true;
  }

  /** What a search by time can skip through without reading. */
  async parts(): Promise<LogPart[]> {
    await this.flush();
    const stored = this.history?.segments ?? [];
    const parts = stored.map((segment) => ({ first: segment.first, times: timesOf(segment) }));
    // The newest part may go on in memory, so its times are left open.
    return [...parts.slice(0, -1), { first: parts.at(-1)?.first ?? this.oldest }];
  }

  /** When a line came, unless it is lost. */
  async timeOf(line: number): Promise<number | undefined> {
    for await (const block of this.blocks(line, line)) return block.timeAt(0);
  }

  /** Whether the events of earlier runs have been found. */
  get isIndexed(): boolean {
    return this.#earlier.upTo >= this.#storedUpTo;
  }

  /** The events that are known without reading the disk. */
  get knownEvents(): Events {
    const { timeline } = this;
    const { boots, crashes, upTo } = this.#earlier;
    if (upTo === 0) return timeline;
    return {
      boots: boots.concat(timeline.boots.filter(({ line }) => line > upTo)),
      crashes: crashes.concat(timeline.crashes.filter(({ firstLine }) => firstLine > upTo)),
    };
  }

  /** Listeners run inside capture, so they must be quick. Returns the way to unsubscribe. */
  subscribe(listener: (update: LogUpdate) => void): () => void {
    return this.listeners.add(listener);
  }

  /** Takes the project file's `boot` and `crash`. The stored lines are read again with them. */
  usePatterns(patterns: LinePatterns = NO_PATTERNS): void {
    if (keyOfPatterns(patterns) === keyOfPatterns(this.timeline.patterns)) return;
    this.timeline.patterns = patterns;
    if (!this.history) return;
    this.#index = new EventIndex(this.history, patterns);
    [this.#earlier, this.#storedUpTo] = [NO_EVENTS, this.last];
  }

  /** Goes on from the numbers that are on disk. */
  async resume(): Promise<void> {
    this.numberAfter(await this.history?.resume() ?? 0);
    // A banner that an earlier run has learned must be known before the board's next boot.
    if (await this.#unreadLines() <= READ_AT_ONCE_LINES) await this.indexed().catch(() => {});
  }

  /** Goes on in another folder, unless it has lines already or its numbers would have to jump there. */
  async moveTo(history: History): Promise<void> {
    const stored = await history.resume();
    if (this.last > this.runStart || stored < this.last) return;
    this.numberAfter(this.movedStart = stored);
    this.history = history;
    this.decodings = new KeptDecodings(history.decodingsFile);
    this.#index = new EventIndex(history, this.timeline.patterns);
    this.#earlier = NO_EVENTS;
  }

  /** Leaves the numbers up to `stored` to the lines of another run. */
  numberAfter(stored: number): void {
    if (stored <= this.last) return;
    if (this.last === this.runStart) this.runStart = stored;
    this.last = this.#storedUpTo = stored;
    this.buffer.clear();
  }

  /** Starts to find the events of earlier runs, which is put off until someone needs them. */
  indexed(): Promise<void> {
    if (this.isIndexed) return Promise.resolve();
    return this.#indexing ??= this.#findEarlierEvents().finally(() => this.#indexing = undefined);
  }

  /** The boots and crashes of every run. Throws if the time is up before they are all found. */
  async events({ remainingMs, signal }: TimeBound = UNBOUNDED): Promise<Events> {
    if (!this.isIndexed) await settlesWithin(remainingMs, this.indexed(), signal);
    signal.throwIfAborted();
    if (this.isIndexed) return this.knownEvents;
    throw new Error("The boots and crashes of earlier runs are still being read. Call again.");
  }

  /** Events that include all in these lines. A stretch that has none needs no index. */
  async eventsIn({ since, to }: LineRange, time: TimeBound): Promise<Events> {
    const unread = await this.#unreadLines();
    if (unread <= Math.max(to - since, QUICKLY_READ_LINES)) return await this.events(time);
    const timeline = await this.#timelineOf(since + 1 - CRASH_REACH, to + CRASH_REACH);
    const { boots, crashes } = eventsWithin(timeline, since, to + 1);
    if (timeline.bootSigns.areKnown) this.timeline.inherit({ areKnown: true });
    const isEmpty = boots.length + crashes.length === 0;
    return isEmpty && to <= this.#storedUpTo ? { boots, crashes } : await this.events(time);
  }

  /** A crash with its frames and lines. It stays brief only if its lines are gone. */
  async crash(crash: Crash): Promise<Crash> {
    if (!crash.brief) return crash;
    const whole = (await this.#timelineOf(crash.firstLine, crash.lastLine)).crashes.at(-1);
    return whole?.firstLine === crash.firstLine ? restored(crash, whole) : crash;
  }

  /** Saves what is waiting, and the index, so that the next run need not read this one again. */
  async close(): Promise<void> {
    await this.flush();
    await this.decodings.flush();
    const upTo = this.last;
    const { boots, crashes } = this.knownEvents;
    const { counts, bootSigns } = this.timeline;
    if (this.isIndexed) {
      await this.#index?.save({ boots, crashes, counts, bootSigns, upTo });
    }
    this.#index?.stop();
    this.history?.stopSummarizing();
  }

  async flush(): Promise<void> {
    await this.history?.writer.flush();
  }

  /** The lines `from` to `to`, from disk and memory, oldest first. Lost lines leave a hole. */
  async *blocks(from: number, to: number = this.last): AsyncGenerator<LineBlock> {
    // Taken first, since the buffer moves on while the disk is read.
    const held = this.buffer.batches(from, to);
    const storedTo = held.length > 0 ? held[0].first - 1 : to;
    if (this.history && from <= storedTo) yield* this.history.blocks(from, storedTo);
    for (const batch of held) yield blockOf(batch);
  }

  /** The same as lines, a thousand or so at a time, with pauses that let other calls go on. */
  async *chunks(
    from: number,
    to: number,
    signal: AbortSignal = UNBOUNDED.signal,
  ): AsyncGenerator<Line[]> {
    const slicer = new TimeSlicer(signal);
    let lines: Line[] = [];
    for await (const block of this.blocks(from, to)) {
      for (const batch of block.batches()) {
        for (const line of linesOf(batch)) lines.push(line);
        if (lines.length < CHUNK_LINES) continue;
        yield lines;
        lines = [];
        await slicer.yieldIfDue();
      }
    }
    if (lines.length > 0) yield lines;
  }

  async read(from: number, to: number): Promise<Line[]> {
    return (await Array.fromAsync(this.chunks(from, to))).flat();
  }

  /** Adds the next lines, and returns the events in them. */
  protected append(batch: LineBatch): TimelineEvent[] {
    const { timeline, buffer, history } = this;
    this.last += batch.count;
    buffer.push(batch);
    history?.writer.push(batch);
    const events = timeline.feed(batch);
    if (events.length > 0 && timeline.boots.length + timeline.crashes.length > MAX_EVENTS) {
      timeline.forgetBefore(this.oldest);
    }
    return events;
  }

  /** How many stored lines the index file does not cover. */
  async #unreadLines(): Promise<number> {
    if (this.isIndexed) return 0;
    return this.#storedUpTo - (await this.#index?.reach(this.#storedUpTo) ?? 0);
  }

  async #timelineOf(from: number, to: number): Promise<Timeline> {
    const timeline = new Timeline(this.timeline.patterns);
    timeline.inherit({ areKnown: false, learned: this.timeline.bootSigns.learned });
    for await (const block of this.blocks(from, to)) {
      for (const run of block.runs()) timeline.feed(run);
    }
    timeline.settle();
    return timeline;
  }

  async #findEarlierEvents(): Promise<void> {
    const { timeline } = this;
    while (!this.isIndexed) {
      const upTo = this.#storedUpTo;
      const index = this.#index;
      await this.flush();
      const earlier = await index?.eventsUpTo(upTo) ?? { ...this.#earlier, upTo };
      if (index !== this.#index) continue;
      if (earlier.bootSigns) timeline.inherit(earlier.bootSigns);
      // Another server may have had the port between two of our spells, so ours can be in there.
      const boots = timeline.boots.filter(({ line }) => line > upTo).length;
      const crashes = timeline.crashes.filter(({ firstLine }) => firstLine > upTo).length;
      timeline.continueFrom({
        boots: earlier.counts.boots + boots - timeline.counts.boots,
        crashes: earlier.counts.crashes + crashes - timeline.counts.crashes,
      });
      this.#earlier = earlier;
    }
  }
}
