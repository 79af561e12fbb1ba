import assert from "node:assert/strict";
import * as fc from "fast-check";
import { PortLog } from "../../lib/log/port_log.ts";
import { compileQuery } from "../../lib/web/line_rules.ts";
import { LogReader } from "../../lib/web/log_reader.ts";
import { LineReader } from "../../viewer/lines/line_reader.ts";
import { LineStore } from "../../viewer/lines/line_store.ts";
import { endOf, pagesBetween, startOf } from "../../viewer/lines/merge.ts";
import { shortNames } from "../../viewer/lines/port_names.ts";
import { RowWindow } from "../../viewer/log/row_window.ts";

const { signal } = new AbortController();
const owner = (run: string) => ({ client: "test", pid: 1, run });
const ports = ["a", "b"].map((id) => ({ id, path: id, label: id, state: "open", settings: "" }));
const offline = new LineReader(() => Promise.resolve(undefined), {} as never);

function batch(port: string, first: number, texts: string[], time = 1) {
  return { port, first, time, marker: false, lines: texts.map((text) => ({ text, shape: 0 })) };
}

function extent(last: number, runStart = 0) {
  return { oldest: 1, last, runStart };
}

async function textsOf(reader: LineReader, store: LineStore, options = {}) {
  const all = [...store.ports.values()];
  const pages = pagesBetween(reader, startOf(all), endOf(all), { limit: 7, signal, ...options });
  return (await Array.fromAsync(pages)).flatMap(({ lines }) => lines.map(({ text }) => text));
}

Deno.test("whichever lines the tab holds, each is read once and in order, either way", async () => {
  const line = fc.record({
    port: fc.nat(1),
    isHeld: fc.boolean(),
    word: fc.constantFrom("x", "y"),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(line, { maxLength: 300, size: "max" }), async (lines) => {
      let now = 0;
      const logs = ports.map(() =>
        new PortLog({ clock: () => now, bufferLines: 999, bufferBytes: 9 })
      );
      const batches = lines.flatMap(({ port, isHeld, word }, at) => {
        now = at + 1;
        logs[port].ingest(new TextEncoder().encode(`${word} ${at}\n`));
        return isHeld ? batch(ports[port].id, logs[port].last, [`${word} ${at}`], now) : [];
      });
      logs.forEach((log) => log.endStream());
      const store = new LineStore();
      const extents = { a: extent(logs[0].last), b: extent(logs[1].last) };
      store.apply({ owner: owner("1"), ports, extents, batches });
      const server = {
        read: (request) => new LogReader(logs["ab".indexOf(request.port)]).read(request, signal),
      };
      const reader = new LineReader((call) => call(server as never), {} as never);
      const all = lines.map(({ word }, at) => `${word} ${at}`);
      const filter = {
        query: { text: "X", regex: false, matchCase: false },
        chips: [],
        focus: false,
      };
      const hits = all.filter((text) => text.startsWith("x"));
      assert.deepEqual(await textsOf(reader, store), all);
      assert.deepEqual(await textsOf(reader, store, { backwards: true }), all.toReversed());
      assert.deepEqual(await textsOf(reader, store, { filter }), hits);
      assert.deepEqual(
        await textsOf(reader, store, { filter, backwards: true }),
        hits.toReversed(),
      );

      const without = await textsOf(offline, store);
      const counted = without.map((text) => Number(/^\[GAP\] (\d+)/.exec(text)?.[1] ?? 1));
      assert.equal(counted.reduce((sum, count) => sum + count, 0), all.length);
    }),
    { seed: 16, numRuns: 30 },
  );
});

Deno.test("lines that come again after a break are not doubled, and a hole is counted", async () => {
  const store = new LineStore();
  const first = { extents: { a: extent(2) }, batches: [batch("a", 1, ["one", "two"])] };
  store.apply({ owner: owner("1"), ports, ...first });
  const batches = [batch("a", 2, ["two", "three"]), batch("a", 9, ["nine"])];
  store.apply({ owner: owner("1"), extents: { a: extent(9) }, batches });
  assert.deepEqual(await textsOf(offline, store), [
    "one",
    "two",
    "three",
    "[GAP] 5 lines not in this tab, and the server is away",
    "nine",
  ]);
});

Deno.test("what a killed server had not stored stays, though its numbers are used again", async () => {
  const store = new LineStore();
  store.apply({
    owner: owner("1"),
    ports,
    extents: { a: extent(2) },
    batches: [batch("a", 1, ["stored", "unstored"])],
    unfinished: { a: { text: "hung", time: 1 } },
  });
  const next = { extents: { a: extent(2, 1) }, batches: [batch("a", 2, ["new"])] };
  store.apply({ owner: owner("2"), ports, ...next });
  const expected = ["stored", "unstored", "hung", "new"];
  assert.deepEqual(await textsOf(offline, store), expected);
  assert.deepEqual(await textsOf(offline, store, { backwards: true }), expected.toReversed());
});

Deno.test("a flood keeps over 100,000 lines, no more than a bound, and a quiet port's", () => {
  const store = new LineStore();
  store.apply({ owner: owner("1"), ports, batches: [batch("b", 1, ["quiet"])] });
  const texts = Array(5000).fill("x".repeat(100));
  for (let first = 1; first < 200_000; first += texts.length) {
    store.apply({ batches: [batch("a", first, texts)] });
  }
  const [flooded, quiet] = store.ports.values().map(({ lines }) => lines.length);
  assert.ok(flooded > 100_000 && flooded < 150_000);
  assert.equal(quiet, 1);
});

Deno.test("a window that moves both ways holds unbroken lines, however they fold", async () => {
  const texts = Array.from({ length: 30_000 }, (_, at) => String(at - at % 3 % 2));
  const store = new LineStore();
  const extents = { a: extent(texts.length) };
  store.apply({ owner: owner("1"), ports, extents, batches: [batch("a", 1, texts)] });
  const scope = {
    ports: [store.ports.get("a")!],
    fold: "exact" as const,
    standsAlone: () => false,
  };
  const window = new RowWindow(offline, scope, endOf(scope.ports));
  for (const side of ["before", "after"] as const) {
    while (window.hasMore(side)) {
      await window.grow(side);
      const { rows } = window;
      const unfolded = rows.flatMap(({ line, count }) => Array(count).fill(line.text));
      assert.ok(rows.length <= 6000);
      assert.deepEqual(unfolded, texts.slice(rows[0].first.number - 1, rows.at(-1)!.line.number));
    }
  }
  assert.equal(window.rows.at(-1)!.line.number, texts.length);
});

Deno.test("a regex finds the same lines without its leading wildcards", async () => {
  const piece = fc.constantFrom(
    ".*",
    ".+",
    ".*?",
    "^",
    "a",
    "b",
    "|",
    "(a|.*b)",
    "[|.*]",
    "\\|",
    "$",
  );
  const text = fc.string({ unit: fc.constantFrom(..."ab|") });
  await fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 5 }), text, (pieces, line) => {
      const source = pieces.join("");
      const pattern = compileQuery({ text: source, regex: true, matchCase: true });
      assert.equal(pattern.test(line), new RegExp(source).test(line));
    }),
    { seed: 16, numRuns: 500 },
  );
});

Deno.test("ports with long paths get short names that differ", () => {
  const byId = (name: string) => `/dev/serial/by-id/usb-${name}`;
  const paths = [
    byId("FTDI_FT232R_USB_UART_A50285BI-if00-port0"),
    byId("FTDI_FT232R_USB_UART_A50285BJ-if00-port0"),
    byId("Left_USB_to_UART_Bridge_Controller_0001-if00-port0"),
    byId("Right_USB_to_UART_Bridge_Controller_0001-if00-port0"),
    "/dev/ttyUSB0",
    "/one/tty",
    "/two/tty",
  ];
  const names = ["…UART_A50285BI", "…UART_A50285BJ", "Left", "Right", "ttyUSB0", "one", "two"];
  assert.deepEqual(shortNames(paths), names);
});
