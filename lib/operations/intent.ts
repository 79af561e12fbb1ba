import type { Risk } from "../console/risk/risk.ts";
import { escapeControls, shorten } from "../common/text.ts";
import type { TimeBound } from "../common/waiting.ts";
import type { Operation } from "../ports/turns.ts";

/** What a write will do. Preparing one sends nothing; only the write gate commits it. */
export interface Intent<Outcome> {
  /** A question for the person, with the exact bytes. */
  question: string;
  /** Why it is risky, if it is. */
  risk?: string;
  /**
   * A yes holds for as long as this stays the same while other writes go first. It is the
   * question, unless that may change in ways that the yes covers.
   */
  gist?: string;
  /** `wasAsked` says that the person has approved this very question. */
  commit(operation: Operation, wasAsked: boolean): Promise<Outcome>;
}

/** A risky word that is a whole secret is not shown. */
export function describeRisk(
  risk: Risk | undefined,
  secrets: readonly string[] = [],
): string | undefined {
  if (!risk) return undefined;
  const isSecret = secrets.some((secret) => secret.toLowerCase() === risk.word.toLowerCase());
  return `${isSecret ? "the secret" : escapeControls(shorten(risk.word, 60))} ${risk.does}`;
}

/** How long an operation may wait and still answer its call. One that has outlived it has no limit. */
export function limitOf({ remainingMs }: TimeBound): number {
  return remainingMs || Infinity;
}
