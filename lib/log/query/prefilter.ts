/** Quick searches over many lines at once, which spare a regex the lines that cannot match. */
import { HEADLINE_HINTS } from "../../analysis/crashes/headlines.ts";
import { LEVEL_SIGNS } from "../../analysis/levels.ts";
import { countLines } from "../../analysis/line.ts";
import { lazily } from "../../common/lazily.ts";
import { literalFinder } from "../../common/literal_finder.ts";
import { escapePattern } from "../../common/escape_pattern.ts";
import { type Needs, needsOf } from "../../common/required_text.ts";

/**
 * Gives a place in the first line that may match, or -1. `from` is where a line's own text begins,
 * and a line's `\n` counts as a place in it.
 */
export type Prefilter = (text: string, from: number) => number;

/** `indexOf` stops at each copy of a text's first character. A line that is tried costs this many stops. */
const STOPS_PER_LINE = 10;
/** With more stops than one in so many characters, a regex is quicker than `indexOf`. */
const CHARACTERS_PER_STOP = 50;
/** With more lines than this that are not routine, it is quicker to look for signs of trouble. */
const MAX_UNUSUAL_SHARE = 0.1;
/** A shorter hint would slow down the search for all. */
const MIN_HINT_LENGTH = 6;
/** Constructs that see past a line's ends when they are given many lines at once. */
const NEEDS_SINGLE_LINES = /\(\?<?!|\(\?<=|\(\?[a-z-]+:|\\[c0-9]/;
/** A class, an escape, or the anchor `^`. */
const TOKEN = /\[(?:\\.|[^\]])*\]|\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|.)|\^/g;

function regexPrefilter(pattern: RegExp): Prefilter {
  const regex = new RegExp(pattern.source, `${pattern.flags}gm`);
  return (text, from) => {
    regex.lastIndex = from;
    return regex.test(text) ? regex.lastIndex : -1;
  };
}

/** The pattern itself, changed so that it stays within a line. */
export function withinLines({ source, flags }: RegExp): Prefilter | undefined {
  // `^` would not match after a margin, and without it `^\w+$` is quadratic in a line's length.
  if (NEEDS_SINGLE_LINES.test(source) || source.match(TOKEN)?.includes("^")) return undefined;
  const confined = source.replace(
    TOKEN,
    (token) => new RegExp(token).exec("\n")?.[0] ? `(?:(?!\\n)${token})` : token,
  );
  return regexPrefilter(new RegExp(confined, flags));
}

/** A text that a match needs, and how it fares in a sample of the log. */
interface Literal {
  text: string;
  /** The place of its rarest character. */
  rarest: number;
  stops: number;
  hits: number;
}

function sumOf(literals: readonly Literal[], field: "stops" | "hits"): number {
  return literals.reduce((sum, literal) => sum + literal[field], 0);
}

function costOf(literals: readonly Literal[]): number {
  // Of two that the sample lacks, the longer is likely to be the rarer.
  const shortness = literals.reduce((sum, { text }) => sum + 1 / text.length, 0);
  return sumOf(literals, "stops") + sumOf(literals, "hits") * STOPS_PER_LINE + shortness;
}

/** The literals, one of which is in every match, that cost least to look for. */
function cheapest(needs: Needs, measure: (text: string) => Literal): Literal[] | undefined {
  if (typeof needs === "string") return [measure(needs)];
  const parts = ("all" in needs ? needs.all : needs.any).map((part) => cheapest(part, measure));
  const known = parts.filter((part) => part !== undefined);
  if ("all" in needs) return known.sort((a, b) => costOf(a) - costOf(b))[0];
  return known.length === parts.length ? known.flat() : undefined;
}

function indexOfPrefilter({ text: literal, rarest, stops, hits }: Literal): Prefilter {
  const tail = literal.slice(rarest);
  // Where nearly every stop is a hit, checking its start only does the pattern's work twice.
  const checksStart = rarest > 0 && hits <= stops * 0.9;
  return (text, from) => {
    let at = text.indexOf(tail, from + rarest);
    while (at >= 0 && checksStart && !text.startsWith(literal, at - rarest)) {
      at = text.indexOf(tail, at + 1);
    }
    return at;
  };
}

/**
 * Searches for the literal parts of a pattern, chosen to suit a sample of the log, and the share
 * of the sample's lines that they let through. Undefined if a match needs no literal.
 */
export function literalPrefilters(
  needs: Needs,
  ignoreCase: boolean,
  sample: string,
): { prefilters: Prefilter[]; share: number } | undefined {
  const fold = (text: string): string => ignoreCase ? text.toLowerCase() : text;
  const folded = fold(sample);
  const counts = new Map<string, number>();
  const countOf = (part: string): number =>
    counts.getOrInsertComputed(part, () => folded.split(fold(part)).length - 1);
  const literals = cheapest(needs, (text) => {
    const each = ignoreCase ? [0] : text.split("").map(countOf);
    const stops = Math.min(...each);
    return { text, rarest: each.indexOf(stops), stops, hits: countOf(text) };
  });
  if (!literals) return undefined;
  const share = sumOf(literals, "hits") / (countLines(sample) + 1);
  if (!ignoreCase && sumOf(literals, "stops") * CHARACTERS_PER_STOP <= sample.length) {
    return { prefilters: literals.map(indexOfPrefilter), share };
  }
  const source = literals.map(({ text }) => escapePattern(text)).join("|");
  return { prefilters: [regexPrefilter(new RegExp(source, ignoreCase ? "i" : ""))], share };
}

/** For errors and warnings. It suits them to a sample of the log, whose lines have this margin. */
export function problemPrefilters(sample: string, margin: number): Prefilter[] {
  const routine = new RegExp(LEVEL_SIGNS.routine, "y");
  const isRoutine = (text: string, at: number): boolean => {
    routine.lastIndex = at;
    return routine.test(text);
  };
  const lines = sample.split("\n").slice(0, -1);
  const unusual = lines.filter((line) => !isRoutine(line, margin));
  if (unusual.length > lines.length * MAX_UNUSUAL_SHARE) return signsOfProblems();
  return [(text, at) => {
    while (at < text.length && isRoutine(text, at)) at = text.indexOf("\n", at) + 1 + margin;
    return at < text.length ? at : -1;
  }];
}

const signsOfProblems = lazily((): Prefilter[] => {
  const { wording, word, letter } = LEVEL_SIGNS;
  const needs = { any: wording.map(needsOf) };
  const hints = cheapest(needs, (text) => ({ text, rarest: 0, stops: 0, hits: 0 }))!
    .map(({ text }) => text);
  const short = hints.filter((hint) => hint.length < MIN_HINT_LENGTH);
  return [
    literalFinder([...HEADLINE_HINTS, ...hints.filter((hint) => !short.includes(hint))]),
    regexPrefilter(word),
    regexPrefilter(new RegExp([letter.source, ...short.map(escapePattern)].join("|"))),
  ];
});
