import type { Crash } from "../analysis/timeline.ts";
import type { Board } from "../ports/board.ts";
import { wireBoot } from "./annotate.ts";
import { BatchQueue } from "../log/batch_queue.ts";
import type { WireBoot } from "./wire.ts";

/** Some 30,000 usual lines: a burst or a short stall loses nothing. */
const QUEUE_CHARACTERS = 2_000_000;
const MAX_BOOTS_AT_ONCE = 1000;
const MAX_CRASHES_AT_ONCE = 20;

/** What one tab has not yet been told of one port. */
export class PortFeed {
  readonly board: Board;
  readonly queue: BatchQueue = new BatchQueue(QUEUE_CHARACTERS);
  readonly close: () => void;
  readonly #onNews: () => void;
  #unfinished?: string;
  #boot?: WireBoot;
  #crashNumber = 0;

  /** Starts with the port's buffer. `onNews` runs inside capture. */
  constructor(board: Board, onNews: () => void) {
    this.board = board;
    for (const batch of board.log.buffer.batches()) this.queue.push(batch);
    this.#onNews = onNews;
    this.close = board.log.subscribe(({ batch }) => {
      if (batch) this.queue.push(batch);
      onNews();
    });
  }

  /** The unfinished line, if it has changed. It never stands below lines that came after it. */
  takeUnfinished(): string | undefined {
    const text = this.queue.head ? "" : this.board.log.unfinished;
    if (text === this.#unfinished) return undefined;
    return this.#unfinished = text;
  }

  /** New boots whose lines were taken, and the latest again once a later stage names its cause. */
  takeBoots(): WireBoot[] {
    if (!this.#hasNumbers()) return [];
    const { boots } = this.board.log.timeline;
    const told = this.#boot;
    const start = boots.findLastIndex(({ number }) => number < (told?.index ?? 0)) + 1;
    const news = boots.slice(Math.max(start, boots.length - MAX_BOOTS_AT_ONCE))
      .filter(({ number, cause }) => number !== told?.index || cause !== told.cause)
      .filter(({ line }) => this.#isTaken(line))
      .map((boot) => wireBoot(this.board.id, boot));
    this.#boot = news.at(-1) ?? told;
    return news;
  }

  takeCrashes(): Crash[] {
    if (!this.#hasNumbers()) return [];
    const { crashes } = this.board.log.timeline;
    const start = crashes.findLastIndex(({ number }) => number <= this.#crashNumber) + 1;
    const news = crashes.slice(start).filter(({ firstLine }) => this.#isTaken(firstLine));
    this.#crashNumber = news.at(-1)?.number ?? this.#crashNumber;
    return news.slice(-MAX_CRASHES_AT_ONCE);
  }

  /** Boots and crashes are numbered on from those of earlier runs, once these have been read. */
  #hasNumbers(): boolean {
    const { log } = this.board;
    if (!log.isIndexed) log.indexed().then(this.#onNews, () => {});
    return log.isIndexed;
  }

  #isTaken(line: number): boolean {
    return line < (this.queue.head?.first ?? Infinity);
  }
}
