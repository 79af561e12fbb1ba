import assert from "node:assert/strict";
import { getHeapSpaceStatistics } from "node:v8";
import { limitGarbage } from "../../lib/common/garbage.ts";
import { delay } from "../../lib/common/time.ts";

// This fails if a new V8 no longer collects when ArrayBuffers pile up. Left alone, it holds 18 MB.
Deno.test("lines that pass through a buffer leave only a few megabytes of young garbage", async () => {
  const buffer = new Array(10_000);
  const sizes: number[] = [];
  for (let step = 0, count = 0; step < 300; step++) {
    for (let n = 0; n < 250; n++) buffer[count++ % buffer.length] = [n, "x".repeat(999)].join();
    await delay(limitGarbage() ? 20 : 0);
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
    sizes.push(young!.space_used_size / 1e6);
  }
  const median = sizes.slice(100).sort((a, b) => a - b)[100];
  assert.ok(median < 8, `${median} MB`);
});
