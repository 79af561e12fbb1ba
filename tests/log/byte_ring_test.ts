import * as fc from "fast-check";
import assert from "node:assert/strict";
import { ByteRing } from "../../lib/log/capture/byte_ring.ts";
import { seeded } from "../support/seeded.ts";

Deno.test("the ring holds exactly the newest bytes, at their offsets", async () => {
  const chunks = fc.array(fc.uint8Array({ maxLength: 40, size: "max" }));
  await fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 64 }),
      chunks,
      fc.nat(200),
      fc.nat(200),
      (capacity, pushed, from, to) => {
        const ring = new ByteRing(capacity);
        for (const chunk of pushed) ring.push(chunk);
        const all = pushed.flatMap((chunk) => [...chunk]);
        assert.deepEqual([ring.start, ring.end], [Math.max(0, all.length - capacity), all.length]);
        assert.deepEqual([...ring.slice(from, to)], all.slice(Math.max(from, ring.start), to));
      },
    ),
    { seed: 3, numRuns: 500 },
  );
});

Deno.test("the raw ring gives back its newest bytes, packed or not", () => {
  const random = seeded(7);
  const all = Uint8Array.from({ length: 400_000 }, () => random(random(256) + 1));
  for (const capacity of [1, 100, 16_384, 70_000]) {
    let now = 0;
    const ring = new ByteRing(capacity, () => now);
    while (ring.end < all.length) {
      now += random(3) * 1500;
      ring.push(all.subarray(ring.end, ring.end + random(2 ** random(17) + 1)));
      const from = ring.end - random(2 * capacity);
      const to = from + random(2 * capacity);
      const start = Math.max(0, from, ring.end - capacity);
      assert.deepEqual(
        ring.slice(from, to),
        all.slice(start, Math.max(start, Math.min(to, ring.end))),
      );
    }
  }
});
