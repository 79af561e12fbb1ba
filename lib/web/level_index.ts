import type { Problem } from "../analysis/digest.ts";
import { levelOf } from "../analysis/levels.ts";
import type { Line } from "../analysis/line.ts";
import type { LineBlock } from "../log/line_block.ts";

const PAGE_LINES = 65_536;
/** A line's code is its place here plus one. 0 is a line that was not looked at yet. */
const LEVELS = [undefined, "error", "warning"] as const;

function codeOf(level: string | undefined): number {
  return level === "error" || level === "warning" ? LEVELS.indexOf(level) + 1 : 1;
}

/** Whether each line of a log is an error or a warning, so that it is judged only once. */
export class LevelIndex {
  readonly #pages = new Map<number, Uint8Array>();

  has(number: number): boolean {
    return this.#pageOf(number)[number % PAGE_LINES] !== 0;
  }

  get(number: number): Problem | undefined {
    return LEVELS[this.#pageOf(number)[number % PAGE_LINES] - 1];
  }

  learn({ number, text, marker }: Omit<Line, "time">): Problem | undefined {
    const page = this.#pageOf(number);
    page[number % PAGE_LINES] ||= codeOf(marker ? undefined : levelOf(text));
    return LEVELS[page[number % PAGE_LINES] - 1];
  }

  /** Holds one line at a time, since V8 grows its heap for objects that outlive a collection. */
  learnBlock(block: LineBlock): void {
    const { text, margin } = block;
    for (let at = 0, end, number = block.first; at < text.length; at = end + 1, number++) {
      end = text.indexOf("\n", at);
      this.learn({ number, text: text.slice(at + margin, end), marker: block.markerAt(at) });
    }
  }

  /** Learns the lines after `since`, up to `to`, from all the errors and warnings among them. */
  learnFrom(problems: Line[], since: number, to: number): void {
    for (const line of problems) this.learn(line);
    for (let number = since + 1; number <= to; number++) {
      this.#pageOf(number)[number % PAGE_LINES] ||= codeOf(undefined);
    }
  }

  forgetBefore(number: number): void {
    for (const page of this.#pages.keys()) {
      if ((page + 1) * PAGE_LINES <= number) this.#pages.delete(page);
    }
  }

  #pageOf(number: number): Uint8Array {
    const index = Math.floor(number / PAGE_LINES);
    return this.#pages.get(index) ?? this.#pages.getOrInsert(index, new Uint8Array(PAGE_LINES));
  }
}
