import assert from "node:assert/strict";
import * as fc from "fast-check";
import { concatBytes } from "../../lib/protocol/bytes.ts";
import { cobs } from "../../lib/protocol/cobs.ts";
import type { Framing } from "../../lib/protocol/framing.ts";
import { formatHex, parseHex } from "../../lib/protocol/hex.ts";
import { modbusRtu } from "../../lib/protocol/modbus_rtu.ts";
import { slip } from "../../lib/protocol/slip.ts";

const context = { sent: new Uint8Array(), quiet: false };

/** All frames in `wire`, when it arrives in pieces of the given sizes. */
function framesIn(framing: Framing, wire: Uint8Array, sizes: number[]) {
  const frames = [];
  for (let start = 0, arrived = 0, turn = 0; arrived < wire.length; turn++) {
    arrived += sizes[turn % sizes.length];
    for (let frame; (frame = framing.find(wire.subarray(start, arrived), context));) {
      frames.push(frame);
      start += frame.end;
    }
  }
  return frames;
}

const chunkSizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
const payload = fc.oneof(
  fc.array(fc.constantFrom(0, 1, 0xc0, 0xdb, 0xdc, 0xdd, 0xff), { minLength: 1 })
    .map((bytes) => Uint8Array.from(bytes)),
  fc.uint8Array({ min: 1, minLength: 252, maxLength: 257 }),
  fc.uint8Array({ minLength: 1, maxLength: 800, size: "max" }),
);

for (const [name, framing] of Object.entries({ SLIP: slip, COBS: cobs })) {
  Deno.test(`${name} frames come back whole under any chunking`, async () => {
    await fc.assert(
      fc.property(fc.array(payload, { maxLength: 5 }), chunkSizes, (payloads, sizes) => {
        const frames = framesIn(framing, concatBytes(...payloads.map(framing.encode)), sizes);
        assert.deepEqual(frames.map((frame) => frame.problem ?? frame.bytes), payloads);
      }),
      { seed: 1 },
    );
  });
}

Deno.test("any bytes give the same frames however they are cut", async () => {
  await fc.assert(
    fc.property(
      fc.constantFrom(slip, cobs, modbusRtu),
      payload,
      chunkSizes,
      (kind, wire, sizes) => {
        assert.deepEqual(framesIn(kind, wire, sizes), framesIn(kind, wire, [wire.length]));
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("SLIP and COBS encode as their specifications say", () => {
  assert.equal(formatHex(slip.encode(parseHex("01 c0 db"))), "c0 01 db dc db dd c0");
  assert.equal(formatHex(cobs.encode(parseHex("00"))), "01 01 00");
  assert.equal(formatHex(cobs.encode(parseHex("11 22 00 33"))), "03 11 22 02 33 00");
  const run = "07".repeat(254);
  assert.deepEqual(cobs.encode(parseHex(run)), parseHex(`ff ${run} 00`));
  assert.deepEqual(cobs.encode(parseHex(`${run} 09`)), parseHex(`ff ${run} 02 09 00`));
  assert.deepEqual(cobs.encode(parseHex(`${run} 00`)), parseHex(`ff ${run} 01 01 00`));
});

Deno.test("a damaged frame is reported with the offset", () => {
  assert.match(slip.find(parseHex("c0 01 db 02 c0"), context)!.problem!, /db at offset 1/);
  assert.match(cobs.find(parseHex("02 11 05 22 00"), context)!.problem!, /offset 2 points past/);
});
