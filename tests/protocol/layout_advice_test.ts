import assert from "node:assert/strict";
import { builtInLayout } from "../../lib/protocol/built_in_layouts.ts";
import { EXAMPLES } from "../../lib/protocol/layout_advice.ts";
import { parseLayout } from "../../lib/protocol/layout_parser.ts";

const EARLIER = ["count", "kind", "size"].map((name) => `{ name: ${name}, type: u8 }`).join(", ");
const layoutWith = (field) => parseLayout(`fields: [${EARLIER}, ${field}]`, "protocol");

const GUESSES = {
  repeat: ["type: u16, count: size", "type: array, of: u16", "type: u16, length: size"],
  bits: ["type: bits", "type: u8, bits: { a: 0 }", "type: u8, bits: [{ name: a, bits: 3 }]"],
  choice: ["type: choice, on: kind", "type: u8, if: kind", "switch: kind, cases: [1]"],
  group: ["type: struct"],
  endian: ["type: u16le"],
  enum: ["type: u8, enum: [idle, running]"],
  constant: ["type: u8, const: 1"],
  length: ["type: bytes, size: 2"],
};

Deno.test("A guessed spelling is answered with an example of the right one", () => {
  for (const [feature, guesses] of Object.entries(GUESSES)) {
    for (const guess of guesses) {
      const teaches = (error) => error.message.includes(EXAMPLES[feature]);
      assert.throws(() => layoutWith(`{ name: x, ${guess} }`), teaches, guess);
    }
  }
});

Deno.test("Every example is a valid field", () => {
  for (const [feature, example] of Object.entries(EXAMPLES)) {
    const [map] = /\{.*\}/.exec(example);
    const field = feature === "enum" ? `{ name: x, type: u8, enum: ${map} }` : map;
    assert.equal(layoutWith(field).fields.length, 4, feature);
  }
});

Deno.test("A built-in layout is found by its maker's name too", () => {
  assert.match(builtInLayout("u-blox"), /name: ubx/);
  assert.match(builtInLayout("Modbus"), /name: modbus_rtu/);
  assert.equal(builtInLayout("nope"), undefined);
});
