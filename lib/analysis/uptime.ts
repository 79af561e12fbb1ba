/** Where log formats put the board's own clock, and what each group of digits counts. */
const UPTIMES: readonly (readonly [pattern: RegExp, ...millisecondsPerGroup: number[]])[] = [
  [/\b[EWIDV] \((\d+)\) /, 1],
  [/^\[ *(\d+)\]\[[EWIDV]\]/, 1],
  [/^\[(\d+):(\d\d):(\d\d\.\d+),\d+\]/, 3_600_000, 60_000, 1000],
  [/^\[ *(\d+\.\d{6})\]/, 1000],
];

/** The time since its boot that a line states, and where in the line that statement ends. */
export function uptimeIn(text: string): { ms: number; end: number } | undefined {
  for (const [pattern, ...scales] of UPTIMES) {
    const match = pattern.exec(text);
    if (!match) continue;
    const ms = scales.reduce((sum, scale, index) => sum + scale * Number(match[index + 1]), 0);
    return { ms, end: match.index + match[0].length };
  }
}
