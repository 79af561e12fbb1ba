import * as fc from "fast-check";
import { equal, ok } from "node:assert/strict";
import { literalFinder } from "../../lib/common/literal_finder.ts";
import { requiredText } from "../../lib/common/required_text.ts";

Deno.test("the required text of a regex is its longest certain run", () => {
  equal(requiredText(/Us(?:e|ing) nodenum 0x([0-9a-f]+)/), " nodenum 0x");
  equal(requiredText(/\[WiFi_Rx\]s?/), "[WiFi_Rx]");
  equal(requiredText(/ab\x41cd{0,2}/), "ab");
  equal(requiredText(/sent|received/), "");
});

Deno.test("whatever a regex matches contains its required text", () => {
  const pieces = String
    .raw`a a b b ab . \. \d [a)] [^\]] ( (?: (?! ) ) | * + ? {0,1} {2} { \x61 \1`;
  const source = fc.array(fc.constantFrom(...pieces.split(" ")), { maxLength: 7 });
  const text = fc.string({ unit: fc.constantFrom(..."aab.1{)") });
  return fc.assert(
    fc.property(source, fc.array(text, { minLength: 20 }), (parts, texts) => {
      let pattern;
      try {
        pattern = new RegExp(parts.join(""));
      } catch {
        return fc.pre(false);
      }
      for (const text of texts) ok(!pattern.test(text) || text.includes(requiredText(pattern)));
    }),
    { seed: 7, numRuns: 600 },
  );
});

Deno.test("a finder of short texts finds exactly the lines that hold one of its texts", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ae[(.\\XQ"), minLength: 1, maxLength: 3 });
  const texts = fc.array(text, { minLength: 1 });
  return fc.assert(
    fc.property(texts, texts, (wanted, parts) => {
      const line = parts.join("");
      equal(literalFinder(wanted)(line, 0) >= 0, wanted.some((part) => line.includes(part)));
    }),
    { seed: 7, numRuns: 300 },
  );
});
