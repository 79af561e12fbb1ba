import { escapePattern } from "./pattern.ts";

/** Gives a place inside the first hint at or after `from`, or -1. */
export type HintFinder = (text: string, from: number) => number;

export function hintFinder(hints: readonly string[]): HintFinder {
  const pattern = new RegExp(hints.map(escapePattern).join("|"), "g");
  return (text, from) => {
    pattern.lastIndex = from;
    return pattern.test(text) ? pattern.lastIndex - 1 : -1;
  };
}
