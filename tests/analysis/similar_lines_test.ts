import assert from "node:assert/strict";
import * as fc from "fast-check";
import { SimilarLines, templateOf } from "../../lib/analysis/similar_lines.ts";

function fold([first, ...rest]) {
  const similar = new SimilarLines(first);
  for (const line of rest) {
    assert.equal(templateOf(line), templateOf(first), line);
    similar.add(line);
  }
  return similar;
}

Deno.test("Values that differ are shown as a range, and those that do not as they are", () => {
  const cases = {
    "adc: ch0={12..4095}": ["adc: ch0=100", "adc: ch0=4095", "adc: ch0=12"],
    "rssi={-71..3} errors=0": ["rssi=-40 errors=0", "rssi=3 errors=0", "rssi=-71 errors=0"],
    "[    {9.5..10.25}] t={2..21.5}C": ["[    9.5] t=21.5C", "[  10.25] t=2C"],
    "at {0xff..0x3ffb0000}": ["at 0x3ffb0000", "at 0xff"],
    "{09:59:59.900..10:00:00.100} tick": ["09:59:59.900 tick", "10:00:00.100 tick"],
    "{00:11:22:33:44:55..aa:bb:cc:dd:ee:ff}": ["aa:bb:cc:dd:ee:ff", "00:11:22:33:44:55"],
    "from {10.0.0.200..10.0.1.3}": ["from 10.0.1.3", "from 10.0.0.200"],
    "id {00123456..deadbeef}": ["id 7c1e09ab", "id deadbeef", "id 00123456"],
    "rx {01 03 a0 ff..ab cd ef 00}": ["rx ab cd ef 00", "rx 01 03 a0 ff"],
    "v {9..10} {5..20} 30 40": ["v 10 20 30 40", "v 9 5 30 40"],
    "n={9007199254740992..9007199254740993}": ["n=9007199254740993", "n=9007199254740992"],
    "same 7": ["same 7", "same 7"],
  };
  for (const [described, lines] of Object.entries(cases)) {
    const similar = fold(lines);
    assert.deepEqual([similar.describe(), similar.count], [described, lines.length]);
  }
});

Deno.test("Words, and names that end in a digit, keep lines apart", () => {
  const pairs = [["led ON", "led OFF"], ["face added", "face faded"], ["ch0=1", "ch1=1"], [
    "#",
    "5",
  ]];
  for (const [a, b] of pairs) assert.notEqual(templateOf(a), templateOf(b));
});

Deno.test("The range of any numbers is their least and their greatest", async () => {
  const number = fc.tuple(fc.integer(), fc.constantFrom(1, 10, 1000)).map(([a, b]) => a / b);
  await fc.assert(
    fc.property(fc.uniqueArray(number, { minLength: 2 }), (values) => {
      assert.equal(
        fold(values.map((value) => `v=${value} mV`)).describe(),
        `v={${Math.min(...values)}..${Math.max(...values)}} mV`,
      );
    }),
    { seed: 2 },
  );
});

Deno.test("Any line that repeats unchanged is described as itself", async () => {
  const unit = fc.constantFrom(..."019afxzE :.-,");
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 100, size: "max" }), (text) => {
      assert.equal(fold([text, text]).describe(), text);
    }),
    { seed: 4, numRuns: 500 },
  );
});
