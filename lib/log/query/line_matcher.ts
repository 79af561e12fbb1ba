import { isAtLeast, type Level, levelOf } from "../../analysis/levels.ts";
import { PatternGuard } from "../../common/pattern.ts";
import { type Needs, needsOf } from "../../common/required_text.ts";
import { mayHold } from "../../common/trigrams.ts";
import type { LineBlock } from "../line_block.ts";
import { literalPrefilters, type Prefilter, problemPrefilters, withinLines } from "./prefilter.ts";

/** Only a runaway regex reaches the guard's limit on the first. A quick one gets the second. */
const SLICE_LENGTH = { usual: 64 * 1024, quick: 128 * 1024 };
const QUICK_MS = 5;
const SAMPLE_LENGTH = 8 * 1024;
/** Literals that are in more of the lines than this are not worth looking for. Levels cost more. */
const MAX_LITERAL_SHARE = { usual: 0.4, withLevel: 0.05 };
/** Patterns that match every line, or nearly. */
const ANY_LINE = ["(?:)", ".", ".+"];

/** Finds the lines that match any of some patterns, mostly without splitting text into lines. */
export class LineMatcher {
  readonly #patterns: RegExp[];
  readonly #guard: PatternGuard;
  readonly #needs: Needs;
  readonly #accepts: ((line: string) => boolean) | undefined;
  readonly #wantsProblems: boolean;
  /** One of them finds each matching line. Undefined when every line has to be tried. */
  #prefilters: Prefilter[] | undefined;
  /** They run the user's pattern, and so need the guard. */
  #mayBacktrack = false;
  /** How many characters it has scanned, and when it next chooses its prefilters. */
  #scanned = 0;
  #chooseAt = 0;
  #sliceLength = SLICE_LENGTH.usual;

  /** With `also`, a line must have that level or a worse one, or pass that test. */
  constructor(patterns: readonly RegExp[], also?: Level | ((line: string) => boolean)) {
    this.#accepts = typeof also === "string" ? (line) => isAtLeast(levelOf(line), also) : also;
    this.#wantsProblems = also === "error" || also === "warning";
    this.#guard = new PatternGuard(patterns.filter(({ source }) => !ANY_LINE.includes(source)));
    this.#needs = { any: patterns.map(needsOf) };
    // A leading `.*` changes nothing about which lines match, and makes each one quadratic.
    this.#patterns = patterns.map(({ source, flags }) =>
      new RegExp(source.replace(/^\.\*\??(?![*+?{])/, ""), flags)
    );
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
    this.#scanned += text.length;
    // A log changes as it goes on, so the choice is made again, more and more rarely.
    if (this.#scanned > this.#chooseAt) {
      this.#chooseAt = this.#scanned * 8;
      this.#choosePrefilters(text.slice(0, SAMPLE_LENGTH), margin);
    }
    for (let start = 0, end; start < text.length; start = end) {
      end = text.indexOf("\n", start + this.#sliceLength) + 1 || text.length;
      const slice = text.slice(start, end);
      const began = performance.now();
      const hits = this.#prefilters?.map((find) => this.#mayBacktrack ? 0 : find(slice, margin));
      // Starting the guard costs more than most prefilters.
      const offsets = hits?.every((hit) => hit < 0)
        ? []
        : this.#guard.run(() => this.#scanSlice(slice, margin, start, hits));
      this.#sliceLength = SLICE_LENGTH[performance.now() - began < QUICK_MS ? "quick" : "usual"];
      yield offsets;
    }
  }

  #choosePrefilters(sample: string, margin: number): void {
    const patterns = this.#patterns;
    const ignoreCase = patterns.some((pattern) => pattern.ignoreCase);
    const literals = literalPrefilters(this.#needs, ignoreCase, sample);
    [this.#prefilters, this.#mayBacktrack] = [literals?.prefilters, false];
    const maxShare = MAX_LITERAL_SHARE[this.#wantsProblems ? "withLevel" : "usual"];
    if (literals && literals.share <= maxShare) return;
    if (this.#wantsProblems) {
      this.#prefilters = problemPrefilters(sample, margin);
    } else if (!patterns.some(({ source }) => ANY_LINE.includes(source))) {
      const whole = patterns.map(withinLines);
      if (whole.every((one) => one !== undefined)) {
        [this.#prefilters, this.#mayBacktrack] = [whole, true];
      } else if (literals && literals.share >= 1) this.#prefilters = undefined;
    }
  }

  #matchesLine(line: string): boolean {
    for (const pattern of this.#patterns) {
      if (pattern.test(line)) return this.#accepts?.(line) ?? true;
    }
    return false;
  }

  /** `hits` holds each prefilter's next place, or one that has been passed. */
  #scanSlice(text: string, margin: number, base: number, hits?: number[]): number[] {
    const offsets: number[] = [];
    const prefilters = this.#prefilters!;
    for (let start = 0; start < text.length;) {
      let hit = hits ? text.length : start;
      for (let index = 0; hits && index < hits.length; index++) {
        if (hits[index] >= 0 && hits[index] < start + margin) {
          hits[index] = prefilters[index](text, start + margin);
        }
        if (hits[index] >= 0 && hits[index] < hit) hit = hits[index];
      }
      if (hit >= text.length) break;
      if (hit > start + margin) start = text.lastIndexOf("\n", hit - 1) + 1;
      const end = text.indexOf("\n", start);
      if (this.#matchesLine(text.slice(start + margin, end))) offsets.push(base + start);
      start = end + 1;
    }
    return offsets;
  }
}
