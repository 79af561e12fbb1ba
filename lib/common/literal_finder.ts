import { escapePattern } from "./escape_pattern.ts";

/** Gives a place inside the first of its texts that starts at or after `from`, or -1. */
export type LiteralFinder = (text: string, from: number) => number;

const SAMPLE = 3;
const SLOTS = 1 << 16;

interface Candidate {
  hint: string;
  /** Where in the hint the sample lies. */
  offset: number;
}

function slotAt(text: string, at: number): number {
  const hash = (text.charCodeAt(at) * 41 + text.charCodeAt(at + 1)) * 41 + text.charCodeAt(at + 2);
  return hash & (SLOTS - 1);
}

function holdsAny(
  candidates: readonly Candidate[],
  text: string,
  at: number,
  from: number,
): boolean {
  for (let index = 0; index < candidates.length; index++) {
    const { hint, offset } = candidates[index];
    const start = at - offset;
    if (start < from || text.charCodeAt(start) !== hint.charCodeAt(0)) continue;
    if (text.startsWith(hint, start)) return true;
  }
  return false;
}

/** Where the hint has its rarest `length` characters: capitals and signs, by a rough guess. */
function rarestStart(hint: string, length: number): number {
  const rarity = (start: number): number =>
    hint.slice(start, start + length).replace(/[acdeilnorst :\d]/g, "").length;
  let best = 0;
  for (let start = 1; start + length <= hint.length; start++) {
    if (rarity(start) > rarity(best)) best = start;
  }
  return best;
}

/**
 * Searches for many literal strings at once. Every byte of every port passes through here, and V8
 * runs a regex of this many alternatives several times slower. It samples three characters at
 * steps so short that no hint fits between two samples, and compares only where a sample is known.
 */
export function literalFinder(
  hints: readonly string[],
  ignoreCase: boolean = false,
): LiteralFinder {
  const shortest = Math.min(...hints.map((hint) => hint.length));
  if (ignoreCase || shortest < SAMPLE || hints.length === 0) return regexFinder(hints, ignoreCase);
  const step = shortest - SAMPLE + 1;
  const listOfSlot = new Uint16Array(SLOTS);
  const lists: Candidate[][] = [[]];
  for (const hint of new Set(hints)) {
    const start = rarestStart(hint, shortest);
    for (let offset = start; offset < start + step; offset++) {
      const list = listOfSlot[slotAt(hint, offset)] ||= lists.push([]) - 1;
      lists[list].push({ hint, offset });
    }
  }

  return (text, from) => {
    const last = text.length - SAMPLE;
    for (let at = from; at <= last; at += step) {
      const list = listOfSlot[slotAt(text, at)];
      if (list !== 0 && holdsAny(lists[list], text, at, from)) return at;
    }
    return -1;
  };
}

/** For texts that cannot be sampled. An empty one is found in every line that is not blank. */
function regexFinder(texts: readonly string[], ignoreCase: boolean): LiteralFinder {
  const source = texts.map((text) => escapePattern(text) || "[^\\n]").join("|") || "[]";
  const pattern = new RegExp(source, ignoreCase ? "gi" : "g");
  return (text, from) => {
    pattern.lastIndex = from;
    return pattern.exec(text)?.index ?? -1;
  };
}
