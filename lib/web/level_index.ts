import { type Level, levelOf } from "../analysis/levels.ts";

const PAGE_LINES = 65_536;
/** A line's code is its place here plus one. 0 is a line that was not looked at yet. */
const LEVELS = [undefined, "error", "warning", "info", "debug"] as const;

/** The level of each line of a log in one byte, so that every line is judged only once. */
export class LevelIndex {
  readonly #pages = new Map<number, Uint8Array>();

  has(number: number): boolean {
    return this.#pageOf(number)[number % PAGE_LINES] !== 0;
  }

  get(number: number): Level | undefined {
    return LEVELS[this.#pageOf(number)[number % PAGE_LINES] - 1];
  }

  learn(number: number, text: string, isMarker: boolean): Level | undefined {
    const page = this.#pageOf(number);
    page[number % PAGE_LINES] ||= LEVELS.indexOf(isMarker ? undefined : levelOf(text)) + 1;
    return LEVELS[page[number % PAGE_LINES] - 1];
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
