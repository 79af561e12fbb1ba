import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { sendPlainly } from "../../../lib/protocol/transfer/plain_sender.ts";
import { memoryLink, sourceOf, transferOver } from "./harness.ts";

Deno.test("raw and base64 give one continuous stream at any chunk size", async () => {
  const cases = fc.tuple(
    fc.uint8Array({ maxLength: 2000, size: "max" }),
    fc.integer({ min: 1, max: 300 }),
    fc.boolean(),
  );
  const samples = await fc.sample(cases, { seed: 1 });
  await Promise.all(samples.map(async ([data, chunkBytes, base64]) => {
    const writes: Uint8Array[] = [];
    const transfer = transferOver(memoryLink((bytes) => writes.push(bytes)), { chunkBytes });
    assert.equal((await sendPlainly(transfer, sourceOf(data), base64)).verified, "no");
    assert.equal(writes.length, Math.ceil(data.length / chunkBytes));
    const wire = Buffer.concat(writes);
    if (!base64) return assert(wire.equals(data));
    assert.match(wire.toString(), /^(.{1,76}\n)*$/);
    assert.equal(wire.toString().replaceAll("\n", ""), Buffer.from(data).toString("base64"));
  }));
});
