import assert from "node:assert/strict";
import type { LogLine } from "../../viewer/lines/line_store.ts";
import { SeriesTable } from "../../viewer/panels/series.ts";

const NOON = Date.UTC(2026, 0, 1, 12);

/** Takes lines with their milliseconds after noon, and gives those of the points. */
function timesOf(...lines: [number, string][]) {
  const table = new SeriesTable();
  for (const [position, [ms, text]] of lines.entries()) {
    table.add([{ port: { id: "a" }, position, time: NOON + ms, text } as LogLine], "after");
  }
  return table.all[0].points.map(({ time }) => Math.round(time * 1000 - NOON));
}

Deno.test("Teleplot's timestamps space the points that arrive together", () => {
  assert.deepEqual(timesOf([900, ">v:10:1;20:2;50:3"]), [860, 870, 900]);
  assert.deepEqual(timesOf([900, ">v:0:1"], [900, ">v:500:2"]), [400, 900]);
  assert.deepEqual(timesOf([900, ">p:1:1:100;2:2:300|xy"]), [700, 900]);
  assert.equal(
    timesOf([900, `>v:${Array.from({ length: 200 }, (_, n) => `${n}:1`).join(";")}`]).length,
    200,
  );
});

Deno.test("a board's clock that starts again or is set moves no earlier point", () => {
  assert.deepEqual(timesOf([0, ">v:9000:1"], [700, ">v:5:2"]), [0, 700]);
  assert.deepEqual(timesOf([0, ">v:9000:1"], [700, ">v:1767268800000:2"]), [0, 700]);
});
