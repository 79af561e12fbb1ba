import { escapePattern } from "../../common/pattern.ts";

/** Characters of logs, hex dumps and padding, the most frequent first. Any other is rare. */
const BY_FREQUENCY = " 0xefa1.-=23456789dcbtoisnrAFXECDB:lmuphg,[]()vywk_/ISTRONPMLUW";

/** One piece of a regex: an escape, a class, a quantifier or a single character. */
const TOKEN =
  /\\(?:x[\da-f]{2}|u[\da-f]{4}|c[a-z]|k<\w+>|\d+|.)|\[(?:\\.|[^\\\]])*\]|\{\d+,?\d*\}|./gis;
const PLAIN = /^(?:[^\\^$.*+?()[\]{}|]|\\[^a-z\d])$/i;

/** The longest text that every match of `pattern` contains. Empty when none is certain. */
export function requiredText(pattern: RegExp): string {
  const runs = [""];
  let depth = 0;
  for (const [token] of pattern.source.matchAll(TOKEN)) {
    if (token === "(") depth++;
    if (token === ")") depth--;
    if (depth === 0 && token === "|") return "";
    if (depth === 0 && PLAIN.test(token)) runs[runs.length - 1] += token.at(-1);
    else if (/^[*?{]/.test(token)) runs.push(runs.pop()!.slice(0, -1), "");
    else runs.push("");
  }
  return runs.reduce((longest, run) => run.length > longest.length ? run : longest);
}

/**
 * A global regex that finds every line with one of `texts`; an empty text finds all lines. Each
 * text is looked for by its rarest character, because V8 skips to a small set of first characters
 * several times faster than it runs a plain alternation.
 */
export function compileSieve(texts: readonly string[], ignoreCase: boolean = false): RegExp {
  if (texts.includes("")) return /[^\n]/g;
  const branches = [...Map.groupBy(new Set(texts), rarestCharacter)].map(([anchor, group]) => {
    const tests = group.map((text) => {
      const rest = text.slice(text.indexOf(anchor) + 1);
      return `${escapePattern(rest)}(?<=${escapePattern(text)})`;
    });
    return `${escapePattern(anchor)}(?:${tests.join("|")})`;
  });
  return new RegExp(branches.join("|"), ignoreCase ? "gi" : "g");
}

function rarestCharacter(text: string): string {
  const rarity = (character: string): number =>
    BY_FREQUENCY.includes(character) ? BY_FREQUENCY.indexOf(character) : BY_FREQUENCY.length;
  return text.split("").reduce((rarest, next) => rarity(next) > rarity(rarest) ? next : rarest);
}
