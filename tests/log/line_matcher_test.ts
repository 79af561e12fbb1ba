import * as fc from "fast-check";
import assert from "node:assert/strict";
import {
  linePrefix,
  midnightIn,
  segmentHeader,
  storedBlock,
} from "../../lib/log/store/history_format.ts";
import { blockOf, linesAt } from "../../lib/log/line_block.ts";
import { LineMatcher } from "../../lib/log/query/line_matcher.ts";

const token = fc.constantFrom(
  ...[
    "a",
    "b",
    "1",
    " ",
    "^",
    "$",
    ".",
    ".*",
    "\\d",
    "\\d+",
    "\\s",
    "\\s*",
    "\\S",
    "\\W",
    "\\b",
    "\\B",
    "\\|",
    "|",
    "a?",
  ],
  ...[
    "[^a]",
    "[^a]*",
    "[^-b]",
    "[a^]",
    "[\\s\\S]",
    "(?!a)",
    "(?!^)",
    "(?<=a)",
    "(?<! )",
    "(?=b$)",
    "(^|b)",
    "(a)\\1",
    "\\^",
    "[^]",
  ],
);
const line = fc.string({ unit: fc.constantFrom("a", "b", "1", " ", "|", "^"), maxLength: 5 });

Deno.test("scanning a block finds exactly the lines that match on their own, in memory and on disk", async () => {
  const sources = fc.array(fc.array(token, { maxLength: 4 }), { minLength: 1, maxLength: 2 });
  await fc.assert(
    fc.property(sources, fc.array(line, { minLength: 1 }), (tokens, lines) => {
      const patterns = tokens.map((source) => new RegExp(source.join("")));
      const batch = {
        first: 5,
        count: lines.length,
        time: 1e12,
        text: `${lines.join("\n")}\n`,
        marker: false,
      };
      const storedText = lines.map((text) =>
        `${linePrefix(batch)}${text}
`
      ).join("");
      const stored = storedBlock(
        storedText,
        5,
        lines.length,
        midnightIn(segmentHeader(batch.time))!,
      );
      const expected = lines.flatMap((text, at) =>
        patterns.some((pattern) => pattern.test(text))
          ? [{ number: at + 5, text, time: 1e12, marker: false }]
          : []
      );
      for (const block of [blockOf(batch), stored]) {
        assert.deepEqual(
          linesAt(block, [...new LineMatcher(patterns).scan(block)].flat()),
          expected,
        );
      }
    }),
    { seed: 11, numRuns: 5000 },
  );
});
