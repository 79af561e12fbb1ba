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

Deno.test("a pasted dump gives its bytes, without its offsets and its text column", () => {
  const long = "01 03 00 6b 20 31 32 7c 00 00 00 00 00 00 00 00 31 32";
  const dumps = [
    ["00000000: 0103 006b", "01 03 00 6b"],
    ["00000000: 3132                                     12", "31 32"],
    ["0000   01 03 00 6b                                       ...k", "01 03 00 6b"],
    ["0010  01 03 00 6b", "01 03 00 6b"],
    ["40000004: 01 03 00 6b    ...k\r\n", "01 03 00 6b"],
    ["\t0x0000:  0103 006b 00", "01 03 00 6b 00"],
    ["00000000: 01 03 00 6b                   |...k             |", "01 03 00 6b"],
    ["0000 01 03 00 6b\n0004 ff", "01 03 00 6b ff"],
    ["0000000 01 03 00 6b 20 31 32 7c 00 00 00 00 00 00 00 00\n0000020 31 32\n0000022", long],
    [
      "00000000  01 03 00 6b 20 31 32 7c  00 00 00 00 00 00 00 00  |...k 12|........|\n" +
      "00000010  31 32                                             |12|\n00000012\n",
      long,
    ],
    ["0103 006b\n0003 7417", "01 03 00 6b 00 03 74 17"],
    ["0103 00 6b", "01 03 00 6b"],
    ["0103:006b", "01 03 00 6b"],
    ["0000 0001  0002", "00 00 00 01 00 02"],
  ];
  for (const [dump, bytes] of dumps) assert.equal(formatHex(parseHex(dump)), bytes, dump);
});

Deno.test("a dump that could be misread is refused with the cause", () => {
  assert.throws(() => parseHex("40000000: 6b000301 00000000"), /byte order/);
  assert.throws(() => parseHex("0000000 0301 6b00\n0000004"), /byte order/);
  assert.throws(() => parseHex("0000 01 03"), /may be an offset/);
  assert.throws(() => parseHex("0000: 01 02\n0010: 03"), /row is missing/);
  assert.throws(() => parseHex("00000000  00 00  |..|\n*\n00000020"), /row is missing/);
  assert.throws(() => parseHex("0000: 01 03  0g"), /Bad hex/);
});
