import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { SecretMask } from "../../lib/log/capture/secret_mask.ts";

function through(mask: SecretMask, text: string, chunkSize: number) {
  const bytes = Buffer.from(text);
  const output = [];
  for (let at = 0; at < bytes.length; at += chunkSize) {
    output.push(mask.push(bytes.subarray(at, at + chunkSize)));
  }
  return Buffer.concat([...output, mask.flush()]).toString();
}

function known(secret: string) {
  const mask = new SecretMask();
  mask.add(secret).echoed();
  return mask;
}

Deno.test("a secret is masked across any chunks and wraps, and nothing else changes", async () => {
  const secret = fc.string({ unit: fc.constantFrom(..."abcé"), minLength: 4, maxLength: 12 });
  const wraps = fc.array(fc.constantFrom("", "", "\r\r\n", " \r", "\x1b[0m"), {
    minLength: 12,
    maxLength: 12,
  });
  await fc.assert(
    fc.property(secret, wraps, fc.integer({ min: 1, max: 9 }), (text, between, chunkSize) => {
      const wrapped = (show: (key: string) => string) =>
        `key=${[...text].map((key, at) => show(key) + between[at]).join("")};\n`;
      assert.equal(
        through(
          known(text),
          wrapped((key) => key),
          chunkSize,
        ),
        wrapped((key) => "*".repeat(Buffer.byteLength(key))),
      );
    }),
    { seed: 5, numRuns: 500 },
  );
});

Deno.test("text that only resembles a secret is left as it was", () => {
  const text = "password accepted\r\nword123\r\n> p";
  for (const chunkSize of [1, 100]) {
    assert.equal(through(known("password123"), text, chunkSize), text);
  }
});

Deno.test("a secret that is cut by a pause is never stored whole", () => {
  for (let cut = 1; cut < 11; cut++) {
    const mask = known("password123");
    const stored = through(mask, "password123".slice(0, cut), 100) +
      through(mask, `${"password123".slice(cut)}\n`, 100);
    assert.match(stored, /^(?:p|pa|pas)?\*+\n$/);
  }
});

Deno.test("a secret of three characters stays masked, and a shorter one only in its echo", () => {
  assert.equal(through(known("k9z"), "pin=k9z;\n", 100), "pin=***;\n");
  assert.equal(through(known("42"), "adc=42;\n", 100), "adc=42;\n");
});
