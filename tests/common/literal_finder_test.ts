import assert from "node:assert/strict";
import * as fc from "fast-check";
import { BANNERS } from "../../lib/analysis/boots/banners.ts";
import { CRASH_FORMATS } from "../../lib/analysis/crashes/formats.ts";
import { literalFinder } from "../../lib/common/literal_finder.ts";
import { countLines } from "../../lib/analysis/line.ts";

const HINTS = [...BANNERS, ...CRASH_FORMATS.flatMap((format) => format.headlines)]
  .flatMap((row) => row.hints);

Deno.test("No hint is so short that it slows capture", () => {
  assert.deepEqual(HINTS.filter((hint) => hint.length < 6), []);
});

Deno.test("The finder gives the first line with a hint, as a plain search does", async () => {
  const find = literalFinder(HINTS);
  const hint = fc.constantFrom(...HINTS);
  const piece = fc.oneof(
    hint,
    hint.map((text) => text.slice(1)),
    hint.map((text) => text.slice(0, -1)),
    fc.string({ unit: "binary" }),
    fc.constant("\n"),
  );
  await fc.assert(
    fc.property(fc.array(piece), fc.nat(20), (pieces, from) => {
      const text = pieces.join("");
      const starts = HINTS.map((each) => text.indexOf(each, from)).filter((at) => at >= 0);
      const found = find(text, from);
      if (starts.length === 0) assert.equal(found, -1);
      else {assert.equal(
          found < 0 ? -1 : countLines(text, 0, found),
          countLines(text, 0, Math.min(...starts)),
        );}
    }),
    { seed: 6, numRuns: 2000 },
  );
});
