import { type LiteralFinder, literalFinder } from "../common/literal_finder.ts";
import { PatternGuard, SlowPatternError } from "../common/pattern.ts";
import { requiredText } from "../common/required_text.ts";
import type { LinePatterns } from "../config/project.ts";
import { withoutTimestamp } from "./crashes/timestamps.ts";

export const NO_PATTERNS: LinePatterns = { boot: [], crash: [] };

/** The patterns see only this much of a line. */
const MAX_LINE_LENGTH = 1000;
/** Few enough that sound regexes stay far below the guard's time limit. */
const LINES_PER_GUARD = 2000;

/** A line that one of the project's patterns matches. */
export interface ProjectLine {
  /** Where it starts in the text. */
  at: number;
  /** The place of its pattern in `boot`, or -1 for a crash. */
  boot: number;
}

/** The same for equal patterns. */
export function keyOfPatterns({ boot, crash }: LinePatterns): string {
  return JSON.stringify([boot.map(String), crash.map(String)]);
}

/** Finds the lines that the project file calls a boot or a crash. */
export class ProjectLines {
  /** Why the patterns are no longer applied. */
  problem: string | undefined;
  readonly #all: RegExp[];
  readonly #guard: PatternGuard;
  readonly #findCandidate: LiteralFinder | undefined;

  constructor(readonly patterns: LinePatterns) {
    const all = this.#all = [...patterns.crash, ...patterns.boot];
    this.#guard = new PatternGuard(all);
    if (all.length === 0) return;
    this.#findCandidate = literalFinder(all.map(requiredText), all.some((it) => it.ignoreCase));
  }

  /** In order. Every line of `text` ends in `\n`. */
  find(text: string): ProjectLine[] {
    if (!this.#findCandidate || this.problem) return [];
    const found: ProjectLine[] = [];
    for (let from = 0; from < text.length;) {
      const lines: [at: number, end: number][] = [];
      for (let hit; lines.length < LINES_PER_GUARD && from < text.length;) {
        const end = (hit = this.#findCandidate(text, from)) < 0 ? -1 : text.indexOf("\n", hit);
        if (end >= 0) lines.push([text.lastIndexOf("\n", hit) + 1, end]);
        from = end < 0 ? text.length : end + 1;
      }
      if (lines.length > 0 && !this.problem) {
        found.push(...this.#guarded(() => this.#match(text, lines)));
      }
    }
    return found;
  }

  #guarded(work: () => ProjectLine[], isRetry: boolean = false): ProjectLine[] {
    try {
      return this.#guard.run(work);
    } catch (error) {
      if (!(error instanceof SlowPatternError)) throw error;
      // A busy machine can stall sound work once.
      if (!isRetry) return this.#guarded(work, true);
      this.problem = `The project's boot and crash patterns are off. ${error.message}`;
      return [];
    }
  }

  #match(text: string, lines: readonly [at: number, end: number][]): ProjectLine[] {
    const crashes = this.patterns.crash.length;
    return lines.flatMap(([at, end]) => {
      const line = text.slice(at, Math.min(end, at + MAX_LINE_LENGTH));
      const bare = withoutTimestamp(line);
      const index = this.#all.findIndex((it) => it.test(line) || (bare !== line && it.test(bare)));
      return index < 0 ? [] : { at, boot: Math.max(-1, index - crashes) };
    });
  }
}
