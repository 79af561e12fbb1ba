import { formatMarker, type LineBatch } from "../analysis/line.ts";
import { escapeControls, plural } from "../common/text.ts";
import { nextEvent } from "../common/waiting.ts";
import { BatchQueue } from "../log/batch_queue.ts";
import type { Board } from "./board.ts";

/** For all boards together. One that is within its share always has room. */
const QUEUE_CHARACTERS = 8 * 1024 * 1024;
/** Each piece waits for a round trip to the reader, so it holds more than a flood brings in one. */
const PIECE_CHARACTERS = 1024 * 1024;
/** How long an unfinished line stands before it is shown, so that most lines come whole. */
const UNFINISHED_MS = 100;

export interface FollowOptions {
  /** The boards to follow now. It is asked again after each change. */
  boards(): readonly Board[];
  onChange(listener: () => void): () => void;
  /** How many lines from before the start are shown. */
  recentLines: number;
  /** Ends the text, behind the lines that are waiting. */
  ended: AbortSignal;
}

interface Followed {
  queue: BatchQueue;
  /** The number that its next line should have. */
  next?: number;
  unsubscribe(): void;
}

/** The logs as plain text. A slow reader loses lines, and is told so. */
export async function* followBoards(options: FollowOptions): AsyncGenerator<string> {
  using follower = new Follower(options);
  for (let text; (text = await follower.next()) !== undefined;) yield text;
}

class Follower implements Disposable {
  readonly #followed = new Map<Board, Followed>();
  readonly #stopWatching: () => void;
  /** The unfinished line that the text ends in. It is shown once, and completed in place. */
  #open = "";
  #wake: (() => void) | undefined;

  constructor(private readonly options: FollowOptions) {
    this.#stopWatching = options.onChange(() => this.#update());
    this.#update();
  }

  /** Undefined at the end. */
  async next(): Promise<string | undefined> {
    const { ended } = this.options;
    for (let stood = false;;) {
      const text = this.#takeLines() || (stood ? this.#takeUnfinished() : "");
      if (text !== "") return text;
      if (ended.aborted) return undefined;
      const listen = (wake: () => void): void => void (this.#wake = wake);
      stood = !await nextEvent(listen, { ms: UNFINISHED_MS, signals: [ended] });
    }
  }

  [Symbol.dispose](): void {
    this.#stopWatching();
    for (const { unsubscribe } of this.#followed.values()) unsubscribe();
  }

  #update(): void {
    const boards = this.options.boards();
    for (const [board, { unsubscribe }] of this.#followed) {
      if (boards.includes(board)) continue;
      unsubscribe();
      this.#followed.delete(board);
    }
    for (const board of boards.filter((board) => !this.#followed.has(board))) {
      const { log } = board;
      const queue = new BatchQueue(Infinity);
      const push = (batch: LineBatch): void => {
        followed.next ??= batch.first;
        // A pipe has no way to go back, so it keeps the oldest lines and loses the newest.
        if (this.#hasRoom(queue)) queue.push({ ...batch, styled: undefined });
        this.#wake?.();
      };
      const followed: Followed = {
        queue,
        unsubscribe: log.subscribe(({ batch }) => batch && push(batch)),
      };
      this.#followed.set(board, followed);
      log.buffer.batches(log.last - this.options.recentLines + 1).forEach(push);
    }
  }

  #hasRoom({ size }: BatchQueue): boolean {
    return size < QUEUE_CHARACTERS / this.#followed.size ||
      this.#followed.values().reduce((sum, { queue }) => sum + queue.size, 0) < QUEUE_CHARACTERS;
  }

  #takeLines(): string {
    let lines = "";
    while (lines.length < PIECE_CHARACTERS) {
      const [oldest] = [...this.#followed].filter(([, { queue }]) => queue.head)
        .sort(([, a], [, b]) => a.queue.head!.time - b.queue.head!.time);
      if (!oldest) break;
      const [board, followed] = oldest;
      const batch = followed.queue.take(PIECE_CHARACTERS);
      lines += this.#skipTo(board, batch.first) + this.#named(board, batch.text);
      followed.next = batch.first + batch.count;
    }
    for (const [board, { queue }] of this.#followed) {
      if (!queue.head) lines += this.#skipTo(board, board.log.last + 1);
    }
    if (lines === "") return "";
    const open = this.#open;
    this.#open = "";
    return lines.startsWith(open) ? lines.slice(open.length) : `\n${lines}`;
  }

  /** The line that counts what was dropped before the line `number`, if anything was. */
  #skipTo(board: Board, number: number): string {
    const followed = this.#followed.get(board)!;
    const skipped = number - (followed.next ?? number);
    if (skipped <= 0) return "";
    followed.next = number;
    const note = `${plural(skipped, "line")} skipped: this reader is too slow`;
    return this.#named(board, `${formatMarker("GAP", note)}\n`);
  }

  #named({ alias, path }: Board, lines: string): string {
    if (this.#followed.size === 1) return lines;
    return lines.replace(/^(?=[^])/gm, () => `${escapeControls(alias ?? path)} | `);
  }

  #takeUnfinished(): string {
    const [board, other] = this.#followed.keys();
    const unfinished = board && !other ? board.log.unfinished : "";
    if (!unfinished.startsWith(this.#open)) return "";
    const rest = unfinished.slice(this.#open.length);
    this.#open = unfinished;
    return rest;
  }
}
