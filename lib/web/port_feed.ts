import { BatchQueue } from "../log/batch_queue.ts";
import type { Board } from "../ports/board.ts";
import { wireBoot, wireCrash, wireLine } from "./annotate.ts";
import type { WireBoot, WireCrash, WireExtent, WireLine } from "./wire.ts";

/** Some 30,000 usual lines. A tab that falls further behind asks for the rest. */
const QUEUE_CHARACTERS = 2_000_000;

/** What one tab has not yet been told of one port. */
export class PortFeed {
  readonly board: Board;
  readonly queue: BatchQueue = new BatchQueue(QUEUE_CHARACTERS);
  readonly close: () => void;
  readonly #onNews: () => void;
  /** The latest of each that the tab was told, as text, since the objects change in place. */
  readonly #told = { extent: "", unfinished: "", boot: "", crash: "" };
  /** The last line that the port had when the tab came. */
  readonly #lastAtStart: number;
  #bootNumber = 0;
  #crashNumber = 0;

  /** Starts with the port's buffer. `onNews` runs inside capture. */
  constructor(board: Board, onNews: () => void) {
    this.board = board;
    for (const batch of board.log.buffer.batches()) this.queue.push(batch);
    this.#lastAtStart = board.log.last;
    this.#onNews = onNews;
    this.close = board.log.subscribe(({ batch }) => {
      if (batch) this.queue.push(batch);
      onNews();
    });
  }

  /** The buffers of many ports take seconds to send. Until then the tab asks for what it lacks. */
  get #lastToShow(): number {
    const next = this.queue.head?.first ?? 0;
    return next > this.#lastAtStart ? next - 1 : this.board.log.last;
  }

  takeExtent(): WireExtent | undefined {
    const { log: { oldest, last, runStart }, state } = this.board;
    if (state === "opening" && last === 0) return undefined;
    const extent = { oldest, runStart, last: this.#lastToShow };
    return this.#isNews("extent", extent) ? extent : undefined;
  }

  /** The unfinished line, if it has changed. It never stands below lines that came after it. */
  takeUnfinished(): WireLine & { time: number } | undefined {
    const { unfinished, last, lastByteTime: time = 0 } = this.board.log;
    const text = this.#lastToShow < last ? "" : unfinished;
    return this.#isNews("unfinished", text) ? { ...wireLine(text, false), time } : undefined;
  }

  /** New boots, and the latest again once a later stage names its cause. */
  takeBoots(): WireBoot[] {
    const boots = this.#eventsFrom("boots", this.#bootNumber);
    const news = boots.map((boot) => wireBoot(this.board.id, boot));
    this.#bootNumber = boots.at(-1)?.number ?? this.#bootNumber;
    return news.filter((boot) => this.#isNews("boot", boot));
  }

  /** New crashes, and the latest again when its dump has gone on after a pause. */
  takeCrashes(): WireCrash[] {
    const crashes = this.#eventsFrom("crashes", this.#crashNumber);
    this.#crashNumber = crashes.at(-1)?.number ?? this.#crashNumber;
    return crashes
      .filter(({ number, lastLine, signature }) =>
        this.#isNews("crash", [number, lastLine, signature])
      )
      .map((crash) => wireCrash(this.board.id, crash));
  }

  /** The events from a number on. This run's have their numbers once earlier runs were read. */
  #eventsFrom<Kind extends "boots" | "crashes">(
    kind: Kind,
    number: number,
  ): Board["log"]["knownEvents"][Kind][number][] {
    const { log } = this.board;
    if (!log.isIndexed) {
      log.indexed().then(this.#onNews, () => {});
      return [];
    }
    const events = log.knownEvents[kind];
    // Events that proved to be saved text have given their numbers back.
    const from = Math.min(number, events.at(-1)?.number ?? 0);
    return events.slice(events.findLastIndex((event) => event.number < from) + 1);
  }

  #isNews(kind: "extent" | "unfinished" | "boot" | "crash", value: unknown): boolean {
    const before = this.#told[kind];
    return before !== (this.#told[kind] = JSON.stringify(value));
  }
}
