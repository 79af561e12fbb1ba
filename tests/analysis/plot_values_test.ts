import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isBookkeeping, plotValuesOf } from "../../lib/analysis/plot_values.ts";

const values = (text: string) =>
  Object.fromEntries(plotValuesOf(text).map(({ name, value }) => [name, value]));

Deno.test("named numbers are read in the usual spellings", () => {
  assert.deepEqual(values("I (1413) pump: temp=21.5C flow: -3 v = 1.5e-3"), {
    temp: 21.5,
    flow: -3,
    v: 0.0015,
  });
  assert.deepEqual(values("ax:1,ay:2\taz:.5"), { ax: 1, ay: 2, az: 0.5 });
  assert.deepEqual(values("a0:512,a1:17 dc:3"), { a0: 512, a1: 17, dc: 3 });
  assert.deepEqual(values('{"rpm":1443,"on":true}'), { rpm: 1443 });
  assert.deepEqual(values(">speed:7"), { speed: 7 });
});

Deno.test("bare columns are named as Arduino's plotter names them", () => {
  for (const text of ["1.5 -2", "1.5,-2", "1.5\t-2", " 1.5, -2,"]) {
    assert.deepEqual(values(text), { "value 1": 1.5, "value 2": -2 });
  }
});

Deno.test("addresses, times, versions and hex are no values", () => {
  const texts = [
    "ip=192.168.4.1",
    "mac: 24:6f:28:3a:91:c4",
    "bssid=a4:12:28:3a:91:04",
    "at: 12:30:45",
    "version: 1.4.2",
    "pc=0x400d6a3a pc=0xdeadbeef",
    "sum:9e37",
    "date=2030-01-02",
    "http://host:8080",
    "----",
  ];
  for (const text of texts) assert.deepEqual(values(text), {}, text);
});

Deno.test("counters and lengths are bookkeeping, measurements are not", () => {
  assert.deepEqual(["msg_id", "LEN", "humid", "temp"].map(isBookkeeping), [
    true,
    true,
    false,
    false,
  ]);
});

Deno.test("any text gives a few finite values", async () => {
  const unit = fc.constantFrom(..."ax=: ,.-+e0199", "e+999");
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 300, size: "max" }), (text) => {
      const found = plotValuesOf(text);
      assert.ok(found.length <= 16 && found.every(({ value }) => Number.isFinite(value)));
    }),
    { seed: 4, numRuns: 500 },
  );
});
