import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as crc from "crc";
import * as fc from "fast-check";
import { checksumBytes, CHECKSUMS } from "../../lib/protocol/checksums.ts";
import { parseHex } from "../../lib/protocol/hex.ts";

const text = (value: string) => new TextEncoder().encode(value);

Deno.test("checksums agree with the crc package", async () => {
  const oracles = [
    ["sum8", crc.crc1],
    ["crc8", crc.crc8],
    ["crc8-maxim", crc.crc81wire],
    ["crc16-arc", crc.crc16],
    ["crc16-modbus", crc.crc16modbus],
    ["crc16-xmodem", crc.crc16xmodem],
    ["crc16-ccitt-false", crc.crc16ccitt],
    ["crc16-kermit", crc.crc16kermit],
    ["crc24q", (bytes: Buffer) => crc.crc24(bytes, 0)],
    ["crc32", crc.crc32],
    ["crc32-mpeg2", crc.crc32mpeg2],
  ] as const;
  await fc.assert(
    fc.property(fc.uint8Array({ maxLength: 600, size: "max" }), (bytes) => {
      for (const [name, oracle] of oracles) {
        assert.equal(CHECKSUMS[name].compute(bytes), oracle(Buffer.from(bytes)), name);
      }
    }),
    { seed: 1 },
  );
});

Deno.test("the other checksums give their published check values", () => {
  assert.equal(CHECKSUMS["crc8-dvb-s2"].compute(text("123456789")), 0xbc);
  assert.equal(CHECKSUMS["crc16-x25"].compute(text("123456789")), 0x906e);
  assert.equal(CHECKSUMS.crc32c.compute(text("123456789")), 0xe3069283);
  assert.equal(CHECKSUMS["crc8-sensirion"].compute(parseHex("be ef")), 0x92);
  assert.equal(CHECKSUMS.fletcher16.compute(text("abcde")), 0xc8f0);
  assert.equal(CHECKSUMS.lrc.compute(parseHex("11 03 00 6b 00 03")), 0x7e);
  assert.equal(CHECKSUMS.xor8.compute(parseHex("0f f1")), 0xfe);
  assert.equal(CHECKSUMS.sum16.compute(parseHex("42 4d e1 00 00")), 0x170);
  assert.deepEqual(checksumBytes(CHECKSUMS.ubx, parseHex("0a 04 00 00")), parseHex("0e 34"));
});
