import assert from "node:assert/strict";
import * as fc from "fast-check";
import { findEntities, findJson } from "../../lib/analysis/line_details.ts";

const entities = (text: string) =>
  findEntities(text).map(({ kind, start, end }) => `${kind} ${text.slice(start, end)}`);

Deno.test("addresses, URLs and UUIDs are found without the punctuation around them", () => {
  assert.deepEqual(
    entities(
      "mac:24:6F:28:3a:91:c4, (192.168.4.1:80) fe80::1 see https://a.example/x?y=1. " +
        "123e4567-e89b-12d3-a456-426614174000",
    ),
    [
      "mac 24:6F:28:3a:91:c4",
      "ip 192.168.4.1:80",
      "ip fe80::1",
      "url https://a.example/x?y=1",
      "uuid 123e4567-e89b-12d3-a456-426614174000",
    ],
  );
});

Deno.test("times, versions, byte dumps, C++ names and script links are no entities", () => {
  const texts = [
    "12:30:45.123",
    "v1.2.3.4",
    "1.2.3.4.5",
    "300.1.1.1",
    "01:02:03:04:05:06:07:08:09:0a",
    "Pump::add",
    "javascript://x",
  ];
  for (const text of texts) assert.deepEqual(entities(text), [], text);
});

Deno.test("JSON is found after other braces, with the keys that tie messages together", () => {
  const text = '{task} {"cut": rx {"msgId":18446744073709551615,"valid":1,"a":{"seq":"}"}} end';
  const json = findJson(text)!;
  assert.equal(text.slice(json.end), " end");
  assert.equal(json.size, 3);
  assert.deepEqual(json.links, [
    { key: "msgId", value: "18446744073709551615" },
    { key: "seq", value: '"}"' },
  ]);
});

Deno.test("JSON that is cut short or malformed is left as text", () => {
  for (const text of ['{"a":1', '{"a" 1}', '{"a":1,}', '{"a":[1}]', '{"'.repeat(8000)]) {
    assert.equal(findJson(text), undefined);
  }
});

Deno.test("the tokens of any object spell that object", async () => {
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue(), { minKeys: 1 }), (value) => {
      const text = `rx: ${JSON.stringify(value)} ok`;
      const { tokens, size } = findJson(text)!;
      const spelled = tokens.map(({ start, end }) => text.slice(start, end)).join("");
      assert.equal(spelled, JSON.stringify(value));
      assert.equal(size, Object.keys(value).length);
    }),
    { seed: 2 },
  );
});

Deno.test("whatever is found in any text lies inside it", async () => {
  const unit = fc.constantFrom(...'{}[]":,\\ 01af.-', "http://", "true");
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 200, size: "max" }), (text) => {
      for (const range of [...findEntities(text), ...findJson(text)?.tokens ?? []]) {
        assert.ok(range.start < range.end && range.end <= text.length && range.kind);
      }
    }),
    { seed: 3, numRuns: 500 },
  );
});
