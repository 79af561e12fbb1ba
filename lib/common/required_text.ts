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
