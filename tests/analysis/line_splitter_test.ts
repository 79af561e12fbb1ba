import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LineSplitter } from "../../lib/analysis/line_splitter.ts";
import { splitValues } from "../../lib/analysis/similar_lines.ts";

const PIECES = "#|##|####|#x#f|#X|ch#|-#|#.#|##:##:##|:##| ##|a#|e|f#| |=|-|°|温|😀".split("|");
/** Mostly digits, and the signs that are most like them in ASCII. */
const FILLINGS = "0001234567890123456789:;?/ ";

Deno.test("Lines that differ in digits are split as each would be on its own", async () => {
  const form = fc.array(fc.constantFrom(...PIECES), { maxLength: 7 }).map((all) => all.join(""));
  const fillings = fc.array(fc.constantFrom(...FILLINGS), { minLength: 61, maxLength: 61 });
  await fc.assert(
    fc.property(fc.array(form, { minLength: 1, maxLength: 2 }), fillings, (forms, fillings) => {
      const splitter = new LineSplitter();
      const first = forms.map((form) => form.replaceAll("#", "0"));
      let used = 0;
      const later = Array.from(
        { length: 20 },
        (_, n) => forms[n % forms.length].replace(/#/g, () => fillings[used++ % fillings.length]),
      );
      for (const lines of [[...first, ...first], later]) {
        splitter.begin(`${lines.join("\n")}\n`);
        assert.deepEqual(
          lines.map((line) => splitter.next(line, 20)),
          lines.map((line) => line.length > 20 ? undefined : splitValues(line)),
        );
      }
    }),
    { seed: 7, numRuns: 600 },
  );
});
