import { type Checkpoint, checkpointOf } from "../analysis/timeline.ts";
import type { Position } from "../console/pattern_scan.ts";
import { SHELL_PROMPT_END } from "../console/prompts.ts";
import type { Board } from "../ports/board.ts";
import { Turns } from "../ports/turns.ts";
import type { Body } from "./result.ts";

/** The latest boot and crash, and the number of gaps, that a session has been told of. */
export interface Told extends Checkpoint {
  gaps: number;
}

/** What one reply tells. */
export interface Telling extends Partial<Told> {
  overruled?: readonly string[];
}

/** The newest line, the raw offset and the unfinished line at a clear. */
export interface ClearPoint {
  line: number;
  byte: number;
  unfinished?: string;
}

/** The part of a bookmark that still holds when another process has the port. */
export interface SavedBookmark {
  position: Position;
  cleared: number;
  told: Checkpoint;
  granted: boolean;
  chosenRate?: number;
}

/** The lines that a write passed over before they were read. */
export interface Unread {
  count: number;
  since: number;
}

/** One session's place in one port's log. */
export class Bookmark {
  /** Keeps the session's own writes in order, also while one of them waits for approval. */
  readonly turns: Turns = new Turns();
  /** The outcome of an operation that no reply carried. Status shows it until the next write. */
  unheard: { name: string; body: Body } | undefined;
  /** The raw offset up to which raw reads have come. */
  rawOffset = 0;
  /** The person has allowed the session's writes on this port that are not risky. */
  granted = false;
  /** The rate that the session last set with a call, which then replaces that of its settings. */
  chosenRate: number | undefined;
  /** The lines about its overruled settings that it has been given. */
  toldOverruled: readonly string[] = [];
  readonly #board: Board;
  #position: Position | undefined;
  #cleared: ClearPoint | undefined;
  #told: Told | undefined;

  constructor(board: Board, saved?: SavedBookmark) {
    this.#board = board;
    if (!saved) return;
    this.granted = saved.granted;
    this.chosenRate = saved.chosenRate;
    this.#position = saved.position;
    this.#cleared = { line: saved.cleared, byte: 0 };
    this.#told = { ...saved.told, gaps: 0 };
  }

  /** Before the first clear, that is the start of this run. */
  get cleared(): ClearPoint {
    return this.#ifCurrent(this.#cleared) ?? { line: this.#board.log.runStart, byte: 0 };
  }

  get hasCleared(): boolean {
    return this.#cleared !== undefined && this.#cleared.line >= this.#board.log.runStart;
  }

  /** The unfinished line, if it has stood since the last clear. */
  get clearedText(): string | undefined {
    const { byte, unfinished } = this.cleared;
    return byte === this.#board.log.raw.end ? unfinished : undefined;
  }

  get position(): Position {
    return this.#ifCurrent(this.#position) ?? { line: this.cleared.line };
  }

  get told(): Told {
    const { runStart, movedStart } = this.#board.log;
    const isCurrent = this.#told && this.#told.boot >= movedStart;
    return isCurrent ? this.#told! : { boot: runStart, crash: runStart, gaps: 0 };
  }

  /** All that there is to tell now. */
  get latest(): Told {
    const { log: { timeline, runStart }, capture } = this.#board;
    const { boot, crash } = checkpointOf(timeline);
    const gaps = capture.gaps.count;
    return { boot: Math.max(boot, runStart), crash: Math.max(crash, runStart), gaps };
  }

  /** Never moves back, or a later wait would match old text. */
  advance(position: Position): void {
    if (position.line >= this.position.line) this.#position = position;
  }

  /** Never moves back, since replies may be delivered in any order. */
  tell(news: Telling): void {
    this.toldOverruled = news.overruled ?? this.toldOverruled;
    const { told } = this;
    const later = (key: keyof Told): number => Math.max(told[key], news[key] ?? 0);
    this.#told = { boot: later("boot"), crash: later("crash"), gaps: later("gaps") };
  }

  clear(): void {
    const { last, raw, unfinished } = this.#board.log;
    this.#cleared = { line: last, byte: raw.end, unfinished };
    this.#position = { line: last };
    this.rawOffset = raw.end;
    this.tell(this.latest);
  }

  /** What the session had not read when its write at `marker` passed over it. */
  unreadBefore(marker: number): Unread {
    const since = this.position.line;
    // A reset turns the standing prompt into a line, which is no news.
    const [{ text = "" } = {}] = this.#board.log.buffer.lines(marker - 1, marker - 1);
    const isPrompt = SHELL_PROMPT_END.test(text) && text.indexOf(" ") === text.length - 1;
    return { count: marker - 1 - since - Number(isPrompt), since };
  }

  #ifCurrent<Place extends { line: number }>(place: Place | undefined): Place | undefined {
    return place && place.line >= this.#board.log.movedStart ? place : undefined;
  }

  save(): SavedBookmark {
    const { position, told, granted, chosenRate } = this;
    return { position, cleared: this.cleared.line, told, granted, chosenRate };
  }
}
