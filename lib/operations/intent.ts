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
  commit(operation: Operation): Promise<Outcome>;
}

export function describeRisk(risk: Risk | undefined): string | undefined {
  return risk && `${escapeControls(shorten(risk.word, 60))} ${risk.does}`;
}

/** How long an operation may wait and still answer its call. One that has outlived it has no limit. */
export function limitOf({ remainingMs }: TimeBound): number {
  return remainingMs || Infinity;
}
