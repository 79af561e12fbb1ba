import * as fc from "fast-check";
import assert from "node:assert/strict";
import {
  legibilityOf,
  looksLikeOtherEncoding,
  readsAsText,
} from "../../lib/analysis/legibility.ts";

const bytesOf = (text: string) => new TextEncoder().encode(text);

/** What a receiver at another rate makes of 8N1 frames, sampling each bit in its middle. */
function misread(sent: Uint8Array, sentAt: number, readAt: number) {
  const bits = [...sent].flatMap((byte) => [
    0,
    ...Array.from({ length: 8 }, (_, bit) => byte >> bit & 1),
    1,
  ]);
  const step = sentAt / readAt;
  const received = [];
  for (let edge = 0; edge < bits.length; edge++) {
    if (bits[edge] !== 0 || bits[edge - 1] === 0) continue;
    let byte = 0;
    for (let bit = 0; bit < 8; bit++) byte |= (bits[edge + (bit + 1.5) * step | 0] ?? 1) << bit;
    received.push(byte);
    edge = edge + 9.5 * step | 0;
  }
  return new Uint8Array(received);
}

const LOGS = [
  "I (5120) pump: flow 3.2 l/min\r\n",
  "\x1b[0;32m[00:00:05.120,300] <inf> pump: ready\x1b[0m\r\n",
  "$GPGGA,123519,4807.038,N,01131.000,E,1,08,0.9,545.4,M,46.9,M,,*47\r\n",
  "Grüße, 温度 21°C\n",
  "512\r\n513\r\n511\r\n",
];

Deno.test("a log reads as text at its own rate, and at no other", () => {
  const rates = [9600, 19200, 38400, 57600, 74880, 115200, 230400, 460800, 921600];
  for (const log of LOGS) {
    for (const sentAt of rates) {
      for (const readAt of rates) {
        const sample = misread(bytesOf(log.repeat(20)), sentAt, readAt).subarray(0, 96);
        assert.equal(readsAsText(sample), sentAt === readAt, `${log} ${sentAt} as ${readAt}`);
        assert.ok(!looksLikeOtherEncoding(sample), `${log} ${sentAt} as ${readAt}`);
        for (const encoding of sentAt === readAt ? [] : ["gbk", "windows-1251"]) {
          assert.ok(!readsAsText(sample, encoding), `${log} ${sentAt} as ${readAt} ${encoding}`);
        }
      }
    }
  }
});

Deno.test("a few bytes, or one byte repeated, are not text", () => {
  for (const text of ["", "ok\r\n", " ".repeat(40), "U".repeat(40)]) {
    assert.equal(readsAsText(bytesOf(text)), false);
  }
});

Deno.test("legibility is a share for any bytes", async () => {
  await fc.assert(
    fc.property(fc.uint8Array({ maxLength: 300 }), (bytes) => {
      assert.ok(legibilityOf(bytes) >= 0 && legibilityOf(bytes) <= 1);
    }),
    { seed: 18 },
  );
});
