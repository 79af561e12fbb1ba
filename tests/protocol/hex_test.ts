import assert from "node:assert/strict";
import * as fc from "fast-check";
import { formatHex, parseHex } from "../../lib/protocol/hex.ts";

Deno.test("every pasted form of hex gives the same bytes", () => {
  const forms = [
    "01 03 ff",
    "0103FF",
    "0x01,0x03,0xff",
    "{ 0x1, 0X3, 0xFF }",
    "0x010x030xff",
    "0x0103ff",
    "01:03:ff",
    "01-03-FF",
    "\\x01\\x03\\xff",
    "\ufeff 01\t03\r\nff\r\n",
  ];
  for (const form of forms) assert.deepEqual(parseHex(form), Uint8Array.of(1, 3, 255), form);
});

Deno.test("bad hex is refused with the group at fault", () => {
  assert.throws(() => parseHex("01 0g"), /"0g" is not made of hex digits/);
  assert.throws(() => parseHex("010"), /"010" has an odd number/);
  assert.throws(() => parseHex("1 3"), /"1" has an odd number/);
  assert.throws(() => parseHex("01 0x"), /"0x"/);
  assert.throws(() => parseHex("01\\"), /Bad hex/);
});

Deno.test("formatted bytes read back, and any text gives bytes or a hex error", async () => {
  await fc.assert(
    fc.property(fc.uint8Array(), fc.string(), (bytes, text) => {
      assert.deepEqual(parseHex(formatHex(bytes)), bytes);
      try {
        parseHex(text);
      } catch (error) {
        assert.match(String(error), /Bad hex/);
      }
    }),
    { seed: 1 },
  );
});
