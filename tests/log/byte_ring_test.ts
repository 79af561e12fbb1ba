import * as fc from "fast-check";
import assert from "node:assert/strict";
import { ByteRing } from "../../lib/log/capture/byte_ring.ts";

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
