import { type MaskStage, MIN_TELLING_LENGTH, withStars, WRAP } from "./secret_copies.ts";

/** An echo that has got no further for this long is over. */
const PATIENCE_MS = 3000;
const BROKEN_ESCAPE = /\x1b(?:\[[0-?]{0,64})?$/y;
/** Text that goes on with a word. An ESP-IDF log line only looks as if it did. */
const MORE_OF_A_WORD = /^(?![EWIDV] \()[a-z\d]/i;

/** Text that equals the row from `start` on. */
interface Run {
  start: number;
  length: number;
}

/**
 * Follows the echo of one line that holds a secret, and masks even a single character of it. A log
 * line may land anywhere in an echo, which then goes on in the next row or is drawn again.
 */
export class SecretEcho implements MaskStage {
  held = "";
  /** The prompt and the line. */
  readonly #row: string;
  /** The same, with `*` for each byte of a secret. */
  readonly #shown: string;
  readonly #lineStart: number;
  /** How much of the row has come back, and where the latest piece of it ended. */
  #reached: number;
  #cursor: number;
  /** Where it would go on if a piece that was taken for other text was echo after all. */
  #perhaps: number | undefined;
  /** The next byte follows the echo directly, or starts a row. */
  #isAnchored = true;
  #hasBegun = false;
  #sentAt: number | undefined;
  #movedAt = -Infinity;
  /** A row has ended since the line was sent. */
  #hasAnswered = false;
  #isComplete = false;

  constructor(prompt: string, line: string, shown: string, private readonly now: () => number) {
    this.#row = prompt + line;
    this.#shown = prompt + shown;
    this.#lineStart = this.#reached = this.#cursor = prompt.length;
  }

  get isOver(): boolean {
    const idleMs = this.now() - Math.max(this.#sentAt ?? Infinity, this.#movedAt);
    return this.held === "" && (this.#isComplete || idleMs > PATIENCE_MS);
  }

  /** The line's last byte is going out, or no more of it will. */
  sent(): void {
    this.#sentAt ??= this.now();
  }

  push(more: string, final: boolean): string {
    const text = this.held + more;
    const hidden: number[] = [];
    let at = 0;
    while (at < text.length && !this.#isComplete) {
      WRAP.lastIndex = BROKEN_ESCAPE.lastIndex = at;
      if (!final && BROKEN_ESCAPE.test(text)) break;
      if (text[at] !== this.#row[this.#cursor] && WRAP.test(text)) {
        if (this.#sentAt !== undefined && /[\r\n]/.test(text.slice(at, WRAP.lastIndex))) {
          this.#hasAnswered = true;
          this.#isComplete = this.#reached === this.#row.length &&
            text.slice(at, WRAP.lastIndex).includes("\n");
        }
        [at, this.#isAnchored] = [WRAP.lastIndex, true];
        continue;
      }
      const runs = this.#runsAt(text, at);
      const run = runs.find((run) => this.#isEcho(run, text, at, final));
      const mayGrow = runs.some(({ length }) => at + length === text.length);
      // Whether the first piece is echo shows only at the start of the next row.
      const isOpen = runs.length > 0 && this.#isAnchored && !this.#hasBegun && !this.#hasAnswered &&
        /^[^\n]{0,256}\n?$/.test(text.slice(at, at + 260));
      if ((mayGrow || isOpen) && !final && !run) break;
      if (run) this.#accept(run, at, hidden);
      else if (runs.length > 0 && this.#isAnchored && !this.#hasAnswered) {
        this.#perhaps = runs[0].start + runs[0].length;
      }
      this.#isAnchored = run !== undefined;
      at += run?.length ?? 1;
    }
    if (this.#isComplete) at = text.length;
    this.held = text.slice(at);
    return withStars(text.slice(0, at), hidden);
  }

  /** Until the line is entered, it may be drawn again behind any prompt. */
  get #redrawStart(): number | undefined {
    const isTyping = this.#sentAt === undefined || (this.#hasBegun && !this.#hasAnswered);
    return isTyping ? this.#lineStart : undefined;
  }

  /** Longest first. */
  #runsAt(text: string, at: number): Run[] {
    const starts = this.#isAnchored
      ? [this.#cursor, this.#reached, this.#perhaps, this.#reached - 1, this.#lineStart, 0]
      : [this.#hasBegun ? this.#reached : undefined, this.#perhaps, this.#redrawStart];
    return starts.flatMap((start) => {
      if (start === undefined || start < 0) return [];
      let length = 0;
      // Some boards print their own stars.
      const fits = (row: string): boolean => text[at + length] === row[start + length];
      while (
        at + length < text.length && (fits(this.#row) || (this.#isAnchored && fits(this.#shown)))
      ) length++;
      return length > 0 ? [{ start, length }] : [];
    }).sort((a, b) => b.length - a.length);
  }

  #isEcho({ start, length }: Run, text: string, at: number, final: boolean): boolean {
    const end = at + length;
    WRAP.lastIndex = end;
    const standsAlone = end === text.length ? final : WRAP.test(text);
    if (!this.#isAnchored) {
      const isRedrawn = start === this.#lineStart && text[end] === "\x1b";
      return standsAlone && (length >= MIN_TELLING_LENGTH || isRedrawn);
    }
    if (start < this.#lineStart) return start + length >= this.#lineStart && length > 1;
    if (start === this.#perhaps && start > this.#reached) return standsAlone || length > 2;
    if (this.#hasBegun) {
      return start === this.#cursor || start === this.#reached || standsAlone || length > 2;
    }
    // A board that ends the row with no echo, as at a password prompt, is giving its answer.
    if (this.#hasAnswered) {
      return length > 2 && this.#shown[start] !== "*";
    }
    if (end === text.length) return final || length > 2;
    if (this.#sentAt === undefined || !MORE_OF_A_WORD.test(text.slice(end, end + 3))) return true;
    const nextRow = text.indexOf("\n", end) + 1;
    return nextRow > 0 && nextRow < text.length && text[nextRow] === this.#row[start + length];
  }

  #accept({ start, length }: Run, at: number, hidden: number[]): void {
    for (let offset = 0; offset < length; offset++) {
      if (this.#shown[start + offset] === "*") hidden.push(at + offset);
    }
    this.#cursor = start + length;
    this.#hasBegun ||= this.#cursor > this.#lineStart;
    if (this.#cursor <= this.#reached) return;
    [this.#reached, this.#movedAt] = [this.#cursor, this.now()];
  }
}
