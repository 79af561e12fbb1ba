import * as fc from "fast-check";
import assert from "node:assert/strict";
import { isAtLeast, levelOf } from "../../lib/analysis/levels.ts";
import { blockOf, linesAt } from "../../lib/log/line_block.ts";
import { LineMatcher } from "../../lib/log/query/line_matcher.ts";
import {
  linePrefix,
  midnightIn,
  segmentHeader,
  storedBlock,
} from "../../lib/log/store/history_format.ts";
import { CRASH_SAMPLES, crashText } from "../support/crash_samples.ts";

const TIME = 1e12;
const MIDNIGHT = midnightIn(segmentHeader(TIME))!;

/** The same lines as they are in memory, and on disk. */
function blocksOf(lines: string[]) {
  const [first, count, text] = [5, lines.length, `${lines.join("\n")}\n`];
  const batch = { first, count, time: TIME, text, marker: false as const };
  const prefix = linePrefix(batch);
  const stored = lines.map((text) => `${prefix}${text}\n`).join("");
  return [blockOf(batch), storedBlock(stored, first, count, MIDNIGHT)];
}

/** The matcher chooses its prefilters by `sample`, which it sees first. */
function assertFinds(
  make: () => LineMatcher,
  sample: string[],
  lines: string[],
  matches: (text: string) => boolean,
) {
  const expected = lines.flatMap((text, at) =>
    matches(text) ? [{ number: at + 5, text, time: TIME, marker: false }] : []
  );
  const samples = blocksOf(sample);
  blocksOf(lines).forEach((block, index) => {
    const matcher = make();
    Array.from(matcher.scan(samples[index]));
    assert.deepEqual(linesAt(block, [...matcher.scan(block)].flat()), expected);
  });
}

const TOKENS = String.raw`a b ab A é 温 1 0 : ^ $ . .* \d \d+ \D \s \s* \S \W \b \B \| | a? \n \x0a
  \12 [^a] [^a]* [^-b] [^a-] [a^] [\s\S] (?!a) (?!^) (?<=a) (?=b$) (^|b) (a)\1 \^ [^] (a|1)`;

Deno.test("scanning a block finds exactly the lines that match on their own, in memory and on disk", async () => {
  const token = fc.constantFrom(" ", "(?<! )", ...TOKENS.split(/\s+/));
  const pattern = fc.tuple(fc.array(token, { maxLength: 4 }), fc.constantFrom("", "", "i"))
    .map(([tokens, flags]) => new RegExp(tokens.join(""), flags));
  const line = fc.string({ unit: fc.constantFrom(..."aabbAÉé温10: |^"), maxLength: 5 });
  // In these, literals are absent, rare but of common letters, and on every line.
  const sample = fc.constantFrom("-", "aaaa 1111 bbbb", "ab a1 1a b1 1b ba")
    .map((text) => Array(30).fill(text));
  await fc.assert(
    fc.property(
      fc.array(pattern, { minLength: 1, maxLength: 2 }),
      sample,
      fc.array(line, { minLength: 1 }),
      (patterns, sample, lines) =>
        assertFinds(
          () => new LineMatcher(patterns),
          sample,
          lines,
          (text) => patterns.some((pattern) => pattern.test(text)),
        ),
    ),
    { seed: 11, numRuns: 4000 },
  );
});

Deno.test("a pattern that starts at ^ is no runaway on long lines, and a group may have any name", () => {
  const lines = [...Array(8).fill(`${"a1".repeat(8000)}.`), "ab ab"];
  for (const pattern of [/^[\w\s]+$/, /^\w+\W\w+$/, /(?<größe>ab) \k<größe>/, /(?<$>b) /]) {
    assertFinds(() => new LineMatcher([pattern]), ["-"], lines, (text) => text === "ab ab");
  }
});

const PIECES =
  "I (5) ,E (5) ,W (1.5) ,D (,[1.5] ,[00:01.5] ,<inf> ,<err> ,<wrn> ,<2>,<4>,<6>,[I]," +
  "[E],[W],[C] ,[tag],MeshForwarder-: ,A/tag  ,W/tag:,E: ,W: ,ALARM:1,[crit],[Emerg],ALERT:,WRN ," +
  "!! ,BUG: ,Exception (3),data abort,Stack overflow,Segmentation fault,invoked oom-killer,Resend:1," +
  "echo:Unknown command,[MSG:WARN,KeyError,errors=0,Failed,timed out,deprecated,panic,ok, ,°";

Deno.test("a search by level finds exactly the lines of that level, whatever the log is like", async () => {
  const piece = fc.constantFrom(...PIECES.split(","));
  const lines = [
    ...(await fc.sample(fc.array(piece, { maxLength: 3 }), { seed: 4, numRuns: 6000 }))
      .map((pieces) => pieces.join("")),
    ...CRASH_SAMPLES.flatMap(({ name }) => crashText(name).split(/\r?\n/)),
  ];
  for (const level of ["error", "warning"] as const) {
    for (const usual of ["I (5) app: running", "running"]) {
      assertFinds(
        () => new LineMatcher([/(?:)/], level),
        Array(10_000).fill(usual),
        lines,
        (text) => isAtLeast(levelOf(text), level),
      );
    }
  }
});
