import { detached } from "../../common/detached.ts";
import { countLines, type LineBatch } from "../../analysis/line.ts";
import { PatternGuard, SlowPatternError } from "../../common/pattern.ts";
import { type Capture, Values } from "./fields.ts";
import type { Profile, Rule } from "./profile.ts";
import { type LiteralFinder, literalFinder } from "../../common/literal_finder.ts";
import { requiredText } from "../../common/required_text.ts";

/** Rules see only this much of a line. */
const MAX_LINE_LENGTH = 2048;
/** Few enough that sound regexes stay far below the guard's time limit. */
const LINES_PER_GUARD = 200;

interface Candidate {
  number: number;
  text: string;
}

/** A line that a rule matched or, without `rule`, that adds to the match before it. */
export interface Reading extends Candidate, Capture {
  rule?: Rule;
}

/** Runs a profile's regexes on the lines that could match them. */
export class LineReader {
  readonly #profile: Profile;
  readonly #findCandidate: LiteralFinder;
  readonly #guard: PatternGuard;
  readonly #required: string[];
  /** What to blame if the guard strikes. */
  #running: { rule: Rule; pattern: RegExp };

  /** A `trusted` profile runs without the time limit. */
  constructor(profile: Profile, trusted: boolean) {
    const { rules } = profile;
    const finders = rules.flatMap((rule) => [rule.match, ...rule.follow]);
    const others = rules.flatMap((rule) => [rule.also, rule.splitPath ?? []].flat());
    this.#profile = profile;
    this.#findCandidate = literalFinder(
      finders.map(requiredText),
      finders.some((it) => it.ignoreCase),
    );
    this.#guard = new PatternGuard(trusted ? [] : [...finders, ...others]);
    this.#required = rules.map(({ match }) => match.ignoreCase ? "" : requiredText(match));
    this.#running = { rule: rules[0], pattern: rules[0].match };
  }

  /** `following` is the port's last rule, while its `follow` still applies. */
  read(batch: LineBatch, following: Rule | undefined): Reading[] {
    const candidates = this.#sift(batch);
    const readings: Reading[] = [];
    for (let at = 0; at < candidates.length; at += LINES_PER_GUARD) {
      const lines = candidates.slice(at, at + LINES_PER_GUARD);
      const found = this.#guarded(() => this.#readLines(lines, following));
      following = found.findLast((reading) => reading.rule)?.rule ?? following;
      readings.push(...found);
    }
    return readings;
  }

  splitGuarded(rule: Rule, work: () => string[]): string[] {
    this.#running = { rule, pattern: rule.splitPath ?? rule.match };
    return this.#guarded(work);
  }

  #guarded<Result>(work: () => Result): Result {
    // A busy machine can stall sound work once.
    for (let retried = false;; retried = true) {
      try {
        return this.#guard.run(work);
      } catch (error) {
        if (!(error instanceof SlowPatternError)) throw error;
        const { rule, pattern } = this.#running;
        if (retried) throw new SlowRuleError(rule, pattern);
      }
    }
  }

  #sift({ text, first }: LineBatch): Candidate[] {
    const candidates: Candidate[] = [];
    let number = first;
    let counted = 0;
    for (let from = 0, hit; (hit = this.#findCandidate(text, from)) >= 0;) {
      const start = text.lastIndexOf("\n", hit) + 1;
      const end = text.indexOf("\n", hit);
      if (end < 0) break;
      number += countLines(text, counted, start);
      counted = start;
      const line = text.slice(start, Math.min(end, start + MAX_LINE_LENGTH));
      candidates.push({ number, text: detached(line) });
      from = end + 1;
    }
    return candidates;
  }

  #readLines(lines: Candidate[], following: Rule | undefined): Reading[] {
    const readings: Reading[] = [];
    for (const line of lines) {
      const reading = this.#match(line);
      if (reading) {
        following = reading.rule;
        readings.push(reading);
      } else if (following) {
        const groups = new Map<string, string>();
        for (const pattern of following.follow) this.#capture(following, pattern, line, groups);
        if (groups.size > 0) readings.push({ ...line, groups });
      }
    }
    return readings;
  }

  #match(line: Candidate): Reading | undefined {
    for (const [index, rule] of this.#profile.rules.entries()) {
      if (!line.text.includes(this.#required[index])) continue;
      const groups = new Map<string, string>();
      const match = this.#capture(rule, rule.match, line, groups);
      if (!match) continue;
      const json = rule.json ? jsonAfter(line.text, match.index + match[0].length) : undefined;
      if (rule.json && !json) continue;
      for (const pattern of rule.also) this.#capture(rule, pattern, line, groups);
      const reading = { number: line.number, text: line.text, rule, groups, json };
      const unconditional = rule.when.length + rule.unless.length === 0;
      if (unconditional || new Values(this.#profile, rule, reading).passesConditions()) {
        return reading;
      }
    }
  }

  #capture(
    rule: Rule,
    pattern: RegExp,
    line: Candidate,
    groups: Map<string, string>,
  ): RegExpExecArray | null {
    this.#running = { rule, pattern };
    const match = pattern.exec(line.text);
    for (const name in match?.groups) {
      const value = match.groups[name];
      if (value !== undefined && !groups.has(name)) groups.set(name, value);
    }
    return match;
  }
}

export class SlowRuleError extends Error {
  constructor(rule: Rule, pattern: RegExp) {
    super(`line ${rule.line}: ${new SlowPatternError([pattern]).message}`);
  }
}

/** The first JSON object from `from` on. Other text may stand before and after it. */
function jsonAfter(text: string, from: number): Record<string, unknown> | undefined {
  const start = text.indexOf("{", from);
  if (start < 0) return undefined;
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return parseObject(text.slice(start, at + 1));
  }
}

function parseObject(text: string): Record<string, unknown> | undefined {
  // A 64-bit address would lose its last digits as a number.
  const keepDigits = (_key: string, value: unknown, context?: { source?: string }): unknown =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source : value;
  try {
    return JSON.parse(text, /\d{16}/.test(text) ? keepDigits : undefined);
  } catch {
    return undefined;
  }
}
