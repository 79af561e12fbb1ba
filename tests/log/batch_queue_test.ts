import assert from "node:assert/strict";
import * as fc from "fast-check";
import { linesOf } from "../../lib/analysis/line.ts";
import { BatchQueue } from "../../lib/log/batch_queue.ts";

function fill(queue: BatchQueue, counts: number[]) {
  let first = 1;
  for (const count of counts) {
    const text = Array.from({ length: count }, (_, at) => `line ${first + at}\n`).join("");
    const styled = text.replaceAll("line", "\x1b[1mline");
    queue.push({ first, count, time: 0, text, styled, marker: false });
    first += count;
  }
  return first - 1;
}

function drain(queue: BatchQueue, characters: number) {
  const batches = [];
  while (queue.head) batches.push(queue.take(characters));
  return batches;
}

Deno.test("pieces of any size keep every line with its number and its colours", async () => {
  const counts = fc.array(fc.integer({ min: 1, max: 30 }));
  await fc.assert(
    fc.property(counts, fc.nat(200), (counts, characters) => {
      const queue = new BatchQueue(Infinity);
      const total = fill(queue, counts);
      const batches = drain(queue, characters);
      assert.deepEqual(
        batches.flatMap(linesOf).map(({ number, text }) => [number, text]),
        Array.from({ length: total }, (_, at) => [at + 1, `line ${at + 1}`]),
      );
      for (const { text, styled } of batches) assert.equal(styled!.replaceAll("\x1b[1m", ""), text);
    }),
    { seed: 6 },
  );
});

Deno.test("a full queue drops its oldest lines", () => {
  const queue = new BatchQueue(10_000);
  const total = fill(queue, Array(1000).fill(10));
  const lines = drain(queue, 1000).flatMap(linesOf);
  assert.ok(lines.length < 500);
  assert.equal(lines.at(-1)?.number, total);
});
