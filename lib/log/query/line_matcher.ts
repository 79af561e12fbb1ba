import { PatternGuard } from "../../common/pattern.ts";
import { meets, type Needs, needsOf } from "../../common/required_text.ts";
import { mayHold } from "../../common/trigrams.ts";
import type { LineBlock } from "../line_block.ts";

/** Small enough that only a runaway regex reaches the guard's limit on it. */
const SLICE_LENGTH = 64 * 1024;
/** Constructs that see past a line's ends, or run across them, when given many lines at once. */
const NEEDS_SINGLE_LINES = /\(\?<?!|\(\?<=|\(\?[a-z-]+:|\\[BDWnxuc0-9]|\[[^\]]*\\s/;

/** Finds the lines that match any of some patterns, mostly without splitting text into lines. */
export class LineMatcher {
  readonly #patterns: RegExp[];
  readonly #guard: PatternGuard;
  readonly #needs: Needs;
  /** Each matches wherever its pattern might. Undefined when every line has to be tried. */
  readonly #scouts: RegExp[] | undefined;

  /** A line must also pass `accepts`, if that is given. */
  constructor(patterns: readonly RegExp[], private readonly accepts?: (line: string) => boolean) {
    this.#guard = new PatternGuard(patterns);
    this.#needs = { any: patterns.map(needsOf) };
    // A leading `.*` changes nothing about which lines match, and makes each one quadratic.
    this.#patterns = patterns.map(({ source, flags }) =>
      new RegExp(source.replace(/^\.\*\??(?![*+?{])/, ""), flags)
    );
    if (this.#patterns.some(({ source }) => NEEDS_SINGLE_LINES.test(source))) return;
    // Scouting for a pattern that matches any character only does each line twice.
    if (this.#patterns.some(({ source }) => ["(?:)", ".", ".+"].includes(source))) return;
    this.#scouts = this.#patterns.map(({ source, flags }) => {
      const loosened = source.replace(/\\.|\[(?:\\.|[^\]])*\]|\^/g, (token) => {
        if (token === "^") return "(?:)";
        return token.startsWith("[^") ? `(?:(?!\\n)${token})` : token;
      });
      return new RegExp(loosened, `${flags}gm`);
    });
  }

  /** The index of the first pattern that matches, and where its match ends. */
  match(text: string): { pattern: number; end: number } | undefined {
    return this.#guard.run(() => {
      for (const [pattern, regex] of this.#patterns.entries()) {
        const match = regex.exec(text);
        if (match) return { pattern, end: match.index + match[0].length };
      }
    });
  }

  filter<Item extends { text: string }>(lines: Item[]): Item[] {
    return this.#guard.run(() => lines.filter(({ text }) => this.#matchesLine(text)));
  }

  /** False if a text with these trigrams has no match. */
  mayMatchIn(trigrams: Uint8Array): boolean {
    return mayHold(trigrams, this.#needs);
  }

  /** Yields, for one slice of the block after another, the offsets of the lines that match. */
  *scan({ text, margin }: LineBlock): Generator<number[]> {
    // Looking for the literal parts is several times quicker than any regex.
    const isExact = !this.#patterns.some(({ ignoreCase }) => ignoreCase);
    if (isExact && !meets(this.#needs, (literal) => text.includes(literal))) return yield [];
    for (let start = 0; start < text.length;) {
      const end = text.indexOf("\n", start + SLICE_LENGTH) + 1 || text.length;
      const slice = text.slice(start, end);
      yield this.#guard.run(() => this.#scanSlice(slice, margin, start));
      start = end;
    }
  }

  #matchesLine(line: string): boolean {
    for (const pattern of this.#patterns) {
      if (pattern.test(line)) return this.accepts?.(line) ?? true;
    }
    return false;
  }

  #scanSlice(text: string, margin: number, base: number): number[] {
    const offsets: number[] = [];
    const nextHits = this.#scouts?.map(() => -1) ?? [];
    for (let start = 0; start < text.length;) {
      if (this.#scouts) {
        let hit = Infinity;
        for (let index = 0; index < nextHits.length; index++) {
          if (nextHits[index] < start) {
            const scout = this.#scouts[index];
            scout.lastIndex = start + margin;
            nextHits[index] = scout.exec(text)?.index ?? Infinity;
          }
          hit = Math.min(hit, nextHits[index]);
        }
        if (hit >= text.length) break;
        if (hit > start) start = text.lastIndexOf("\n", hit - 1) + 1;
      }
      const end = text.indexOf("\n", start);
      const line = text.slice(start + margin, end);
      if (this.#matchesLine(line)) offsets.push(base + start);
      start = end + 1;
    }
    return offsets;
  }
}
