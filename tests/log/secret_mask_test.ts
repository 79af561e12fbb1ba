import * as fc from "fast-check";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { SecretMask } from "../../lib/log/capture/secret_mask.ts";
import { masked } from "../../lib/log/capture/secrets.ts";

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
  mask.add(secret);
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

Deno.test("a PIN or a short word inside another number or word is left as it was", () => {
  const others = {
    1234: [
      "PC: 0x400d1234 0x12340000",
      "t=0.1234 v=1234.5 n=51234",
      "I (1234) app: up",
      "12\r\n34",
    ],
    admin: ["administrator sysadmin"],
  };
  for (const [secret, texts] of Object.entries(others)) {
    for (const chunkSize of [1, 3, 100]) {
      for (const text of texts) {
        assert.equal(through(known(secret), `${text}\r\n`, chunkSize), `${text}\r\n`);
        assert.equal(masked(text, [secret]), text);
      }
      for (const form of ["pin=X", "X", '"X".', "\x1b[1mX\x1b[0m", "密码：X", "my_X", "pin=X\0"]) {
        const [text, shown] = [secret, "*".repeat(secret.length)].map((x) => form.replace("X", x));
        assert.equal(through(known(secret), text, chunkSize), shown);
      }
    }
  }
});

Deno.test("the bytes of a PIN in a binary frame are left as they were", () => {
  for (const hex of ["01030431323334c53a", "aa5531323334ff", "3132333400"]) {
    const mask = known("1234");
    const output = Buffer.concat([mask.push(Buffer.from(hex, "hex")), mask.flush()]);
    assert.equal(output.toString("hex"), hex);
    assert.ok(!mask.hasMasked(0, 99));
  }
});

Deno.test("the number of secrets has no limit", () => {
  const mask = new SecretMask();
  for (let count = 0; count < 500; count++) mask.add(`key-${count}-x`);
  assert.equal(through(mask, "a key-0-x key-499-x\n", 7), "a ******* *********\n");
});

/** Types a line on a board that prints `output(key, index)` for each key. */
function typed(lead: string, secret: string, output: (key: string, at: number) => string) {
  const mask = known(secret);
  const echo = mask.expectEcho("> ", lead + secret, [secret])!;
  const pieces = [...lead + secret].map((key, at) => mask.push(Buffer.from(output(key, at))));
  echo.sent();
  return { mask, text: Buffer.concat(pieces).toString() + through(mask, "\r\nok\r\n> ", 100) };
}

Deno.test("log lines anywhere in an echo show no character of the secret, and lose none", () => {
  const logs = ["", "", "I (5) a: b\r\n", "\r\n[1.5] a\r\n", "a: b\r\n"];
  fc.assert(
    fc.property(
      fc.constantFrom("", "go "),
      fc.string({ unit: fc.constantFrom(..."xyzQ789"), minLength: 2, maxLength: 12 }),
      fc.array(fc.constantFrom(...logs), { minLength: 15, maxLength: 15 }),
      fc.boolean(),
      (lead, secret, between, redraws) => {
        const printing = (line: string) => (key: string, at: number) =>
          key + between[at] + (redraws && between[at] ? `> ${line.slice(0, at + 1)}` : "");
        const shown = lead + "*".repeat(secret.length);
        assert.equal(
          typed(lead, secret, printing(lead + secret)).text,
          `${[...shown].map(printing(shown)).join("")}\r\nok\r\n> `,
        );
      },
    ),
    { seed: 16, numRuns: 2000 },
  );
});

Deno.test("what follows a secret's echo, or comes in place of one, is left as it was", () => {
  for (const output of [(key: string) => key, () => "", () => "*"]) {
    const { mask } = typed("", "secret-tu", output);
    assert.equal(
      [..."status\r\nstarting\r\n"].map((key) => through(mask, key, 1)).join(""),
      "status\r\nstarting\r\n",
    );
  }
  for (const answer of ["success\r\n", "\r\nsecure\r\ns\r\n"]) {
    const mask = known("secret-tu");
    mask.expectEcho("Password: ", "secret-tu", mask.lasting)!.sent();
    for (const chunkSize of [1, 100]) assert.equal(through(mask, answer, chunkSize), answer);
  }
});

Deno.test("a late echo whose first character runs into a log line is masked too", () => {
  const mask = known("hunter2");
  mask.expectEcho("> ", "hunter2", mask.lasting)!.sent();
  assert.equal(through(mask, "htick 5\r\nunter2\r\n", 1), "*tick 5\r\n******\r\n");
});
