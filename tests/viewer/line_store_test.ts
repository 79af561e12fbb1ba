import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LineStore } from "../../viewer/log/line_store.ts";
import { RowBuilder } from "../../viewer/log/rows.ts";

const owner = (run: string) => ({ client: "test", pid: 1, run });
const ports = ["a", "b"].map((id) => ({ id, path: id, label: id, state: "open", settings: "" }));

function batch(port: string, first: number, texts: string[], marker = false) {
  return { port, first, time: 0, marker, lines: texts.map((text) => ({ text, shape: 0 })) };
}

function storeWith(...batches: ReturnType<typeof batch>[]) {
  const store = new LineStore();
  store.apply({ owner: owner("1"), ports, batches });
  return store;
}

function rowsOf(store: LineStore, passes = (_text: string) => true) {
  const query = { text: "", regex: false, matchCase: false };
  const filter = { query, chips: [], focus: false };
  const builder = new RowBuilder({ filter, fold: "exact", marked: new Set(), opened: new Set() });
  for (const line of store.lines) builder.add(line, passes(line.text));
  return builder.rows;
}

Deno.test("lines that come again after a break are not doubled, and a hole is counted", () => {
  const store = storeWith(batch("a", 1, ["one", "two"]));
  store.apply({
    owner: owner("1"),
    batches: [batch("a", 2, ["two", "three"]), batch("a", 9, ["nine"])],
  });
  assert.deepEqual(store.lines.map(({ text }) => text), ["one", "two", "three", "nine"]);
  assert.equal(store.lines[3].missed, 5);
});

Deno.test("a new server may number from the start again", () => {
  const store = storeWith(batch("a", 1, ["old", "older"]));
  store.apply({ owner: owner("2"), ports, batches: [batch("a", 1, ["new"])] });
  assert.equal(store.find("a", 1)?.text, "new");
  assert.equal(store.find("a", 2), undefined);
  assert.ok(store.lines[2].restart);
});

Deno.test("a flood keeps over 100,000 lines, no more than a bound, and a quiet port's", () => {
  const store = storeWith(batch("b", 1, ["quiet"]));
  const texts = Array(5000).fill("x".repeat(100));
  for (let first = 1; first < 400_000; first += texts.length) {
    store.apply({ batches: [batch("a", first, texts)] });
  }
  assert.ok(store.lines.length > 100_000 && store.lines.length < 150_000);
  assert.equal(store.lines[0].text, "quiet");
  assert.equal(store.lines.at(-1)?.number, 400_000);
});

Deno.test("very long lines are bounded by their size", () => {
  const store = storeWith(batch("a", 1, Array(10_000).fill("x".repeat(16_000))));

  assert.ok(store.lines.length < 2000);
});

Deno.test("a fold crosses neither a hidden marker, nor a hole, nor ports", () => {
  const store = storeWith(
    batch("a", 1, ["on", "on"]),
    batch("a", 3, ["[TX] off"], true),
    batch("a", 4, ["on"]),
    batch("a", 9, ["on"]),
    batch("b", 1, ["on"]),
  );
  assert.deepEqual(rowsOf(store, (text) => text === "on").map(({ count }) => count), [2, 1, 1, 1]);
});

Deno.test("unfolding the rows gives back the lines, in order", async () => {
  await fc.assert(
    fc.property(fc.array(fc.constantFrom("ON", "OFF", "")), (texts) => {
      const rows = rowsOf(storeWith(batch("a", 1, texts)));
      assert.deepEqual(rows.flatMap(({ line, count }) => Array(count).fill(line.text)), texts);
    }),
    { seed: 5 },
  );
});
