import { type Line, linesOf } from "../analysis/line.ts";
import { blockOf, type LineBlock, linesAt } from "../log/line_block.ts";
import { LineMatcher } from "../log/query/line_matcher.ts";
import type { Dialogue } from "./dialogue.ts";

/** A place in a log: after the line `line`, and after `seen` if the next line starts with it. */
export interface Position {
  line: number;
  seen?: string;
}

/** How much of the unfinished line counts: past `seen`, since the last write, or all. */
export type UnfinishedReach = "unseen" | "fresh" | "whole";

export interface Match {
  /** The index of the pattern. */
  pattern: number;
  /** Its line, or the number that the unfinished line would get. */
  line: number;
  text: string;
  time: number;
  /** Just after the match. */
  end: Position;
}

/** Looks for the first match in what a board says, leaving out markers, echoes and old text. */
export class PatternScan {
  readonly #matcher: LineMatcher;
  readonly #dialogue: Dialogue;
  #seen: string | undefined;

  constructor(
    patterns: readonly RegExp[],
    dialogue: Dialogue,
    seen: string | undefined,
    private readonly reach: UnfinishedReach = "unseen",
  ) {
    this.#matcher = new LineMatcher(patterns);
    this.#dialogue = dialogue;
    this.#seen = seen;
  }

  /** Blocks must come in order, and each is looked at once. */
  inBlock(block: LineBlock): Match | undefined {
    if (this.#seen === undefined && block.first > this.#dialogue.lastOverlap) {
      const line = this.#firstMatching(block, ({ marker }) => !marker);
      return line && this.#inLine(line, 0);
    }
    for (const batch of block.batches()) {
      if (batch.marker) continue;
      const lines = linesOf(batch);
      const starts = lines.map(({ number }) => this.#dialogue.matchableFrom(number));
      const completed = this.#completed(lines[0], starts[0]);
      if (completed) return completed;
      starts[0] = this.#pastSeen(lines[0].text, starts[0]);
      this.#seen = undefined;
      const text = lines.map((line, index) => `${line.text.slice(starts[index])}\n`).join("");
      const found = this.#firstMatching(
        blockOf({ ...batch, text }),
        ({ number, text }) => text !== "" || starts[number - batch.first] === 0,
      );
      if (!found) continue;
      const index = found.number - batch.first;
      return this.#inLine(lines[index], starts[index]);
    }
  }

  inUnfinished(line: Line): Match | undefined {
    const { reach } = this;
    const freshFrom = reach === "whole" ? 0 : line.text.length - this.#dialogue.fresh.length;
    const start = reach === "unseen" ? this.#pastSeen(line.text, freshFrom) : freshFrom;
    return start < line.text.length ? this.#inLine(line, start) : undefined;
  }

  /** A match that begins in the seen part of a line, and that only the rest of it made whole. */
  #completed(line: Line, start: number): Match | undefined {
    if (this.reach !== "fresh" || this.#seen === undefined || start >= line.text.length) return;
    const match = this.#inLine(line, start);
    return match && match.end.seen!.length > this.#seen.length ? match : undefined;
  }

  #pastSeen(text: string, start: number): number {
    return this.#seen && text.startsWith(this.#seen) ? Math.max(start, this.#seen.length) : start;
  }

  #firstMatching(block: LineBlock, counts: (line: Line) => boolean): Line | undefined {
    for (const offsets of this.#matcher.scan(block)) {
      const line = linesAt(block, offsets).find(counts);
      if (line) return line;
    }
  }

  #inLine({ number, text, time }: Line, start: number): Match | undefined {
    const match = this.#matcher.match(text.slice(start));
    if (!match) return undefined;
    const end = { line: number - 1, seen: text.slice(0, start + match.end) };
    return { pattern: match.pattern, line: number, text, time, end };
  }
}
