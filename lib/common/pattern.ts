import { createContext, Script } from "node:vm";
import { messageOf } from "./errors.ts";
import { escapePattern } from "./escape_pattern.ts";

const MAX_PATTERN_LENGTH = 1000;
const GUARD_MS = 200;

export interface PatternOptions {
  literal?: boolean;
  ignoreCase?: boolean;
}

/** Compiles a regex that a user or an agent wrote, Python's spellings included. */
export function compilePattern(source: string, options: PatternOptions = {}): RegExp {
  if (source.length > MAX_PATTERN_LENGTH) {
    throw new Error(
      `The pattern has ${source.length} characters; the limit is ${MAX_PATTERN_LENGTH}. Shorten it.`,
    );
  }
  if (options.literal) return new RegExp(escapePattern(source), options.ignoreCase ? "i" : "");
  // Patterns see one line at a time, so Python's m and s flags change nothing.
  const inlineFlags = /^\(\?([imsu]+)\)/.exec(source);
  const body = source.slice(inlineFlags?.[0].length ?? 0).replace(
    /\\.|\(\?P<|\(\?P=(\w+)\)/g,
    (token, name?: string) =>
      name ? `\\k<${name}>` : ({ "(?P<": "(?<", "\\A": "^", "\\Z": "$" }[token] ?? token),
  );
  try {
    return new RegExp(body, options.ignoreCase || inlineFlags?.[1].includes("i") ? "i" : "");
  } catch (error) {
    const cause = messageOf(error).split(": ").at(-1);
    throw new Error(
      `Bad regex ${JSON.stringify(source)}: ${cause}. Escape special characters with a backslash.`,
    );
  }
}

export class SlowPatternError extends Error {
  constructor(patterns: readonly RegExp[]) {
    super(
      `The regex ${patterns.join(" or ")} was stopped after ${GUARD_MS} ms: it backtracks too ` +
        "much. Remove nested repeats such as (a+)+, and a leading .*",
    );
  }
}

/** Runs matching work under a time limit, because a bad regex would block every port. */
export class PatternGuard {
  readonly #patterns: readonly RegExp[];
  readonly #mayBacktrack: boolean;

  constructor(patterns: readonly RegExp[]) {
    this.#patterns = patterns;
    this.#mayBacktrack = patterns.some((pattern) =>
      /[*+?{(]/.test(pattern.source.replace(/\\./g, ""))
    );
  }

  /** Throws `SlowPatternError`. `work` may be stopped anywhere, so it should change no state. */
  run<Result>(work: () => Result): Result {
    if (!this.#mayBacktrack) return work();
    const { script, context } = sandbox ??= {
      script: new Script("work()"),
      context: createContext(),
    };
    context.work = work;
    try {
      return script.runInContext(context, { timeout: GUARD_MS });
    } catch (error) {
      const timedOut = (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      throw timedOut ? new SlowPatternError(this.#patterns) : error;
    } finally {
      context.work = undefined;
    }
  }
}

// Holds no state between runs. It is kept because a new context costs about a millisecond.
let sandbox: { script: Script; context: Record<string, unknown> } | undefined;
