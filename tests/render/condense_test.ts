import * as fc from "fast-check";
import assert from "node:assert/strict";
import { byteLength } from "../../lib/common/text.ts";
import { Condenser } from "../../lib/render/condense.ts";
import { foldRepeats } from "../../lib/log/query/repeats.ts";

const linesOf = (texts: string[]) =>
  texts.map((text, at) => ({ number: at + 1, time: 0, text, marker: text.startsWith("[TX]") }));
const text = fc.oneof(
  fc.constantFrom("ON", "OFF", "[TX] go", "E (1) i2c: stuck", "é".repeat(700)),
  fc.nat(999).map((value) => `adc=${value}`),
  fc.string({ unit: fc.constantFrom(..."ghijk"), minLength: 1 }),
);
const texts = fc.array(text, { minLength: 1, maxLength: 600, size: "max" });

Deno.test("a condensed reply keeps to its size, accounts for every line, and ends in the newest", async () => {
  await fc.assert(
    fc.property(texts, fc.integer({ min: 200, max: 4000 }), (said, maxBytes) => {
      const condenser = new Condenser(maxBytes, { numbers: true }, () => false);
      condenser.add(linesOf(said).map((line) => ({ line, count: 1 })));
      const { lines, leftOut } = condenser.finish();
      assert.ok(byteLength(lines.join("\n")) <= maxBytes);
      const shown = lines.reduce(
        (sum, line) => sum + Number(/^\d+ ×(\d+)/.exec(line)?.[1] ?? 1),
        0,
      );
      assert.equal(shown + leftOut, said.length);
      assert.ok(lines.at(-1)!.startsWith(`${said.length} `));
    }),
    { seed: 4, numRuns: 200 },
  );
});

Deno.test("a rare error outlives a flood of distinct lines, and is not folded into its harmless twin", () => {
  const condenser = new Condenser(2000, {}, () => false);
  const distinct = Array.from(
    { length: 50_000 },
    (_, at) => at.toString(20).replace(/\d/g, (digit) => "qrstuvwxyz"[+digit]),
  );
  condenser.add(
    linesOf(["link errors=0", "link errors=7", "link errors=0", ...distinct]).map((line) => ({
      line,
      count: 1,
    })),
  );
  assert.ok(condenser.finish().lines.includes("| link errors=7"));
});

Deno.test("folded repeats keep every count, and the order in which lines were last said", async () => {
  await fc.assert(
    fc.property(texts, fc.nat(6), (said, window) => {
      const entries = foldRepeats(linesOf(said), window);
      assert.equal(entries.reduce((sum, { count }) => sum + count, 0), said.length);
      const numbers = entries.map(({ line }) => line.number);
      assert.deepEqual(numbers, numbers.toSorted((a, b) => a - b));
      assert.equal(numbers.at(-1), said.length);
    }),
    { seed: 4, numRuns: 100 },
  );
});
