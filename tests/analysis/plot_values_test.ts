import assert from "node:assert/strict";
import * as fc from "fast-check";
import { columnNamesOf, isBookkeeping, plotValuesOf } from "../../lib/analysis/plot_values.ts";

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

Deno.test("a name keeps its words, its marks, its letters and its path", () => {
  const cases = {
    "Temp(C):24.5": { "Temp(C)": 24.5 },
    "Temp (°C): 24.5, Humidity [%]: 40": { "Temp (°C)": 24.5, "Humidity [%]": 40 },
    "accel-x:4 accel-y:-5": { "accel-x": 4, "accel-y": -5 },
    "Sensor 1:4,Sensor 2:5": { "Sensor 1": 4, "Sensor 2": 5 },
    "Sensor 10:4\tSensor 11:55": { "Sensor 10": 4, "Sensor 11": 55 },
    "温度:4 Höhe:5": { "温度": 4, "Höhe": 5 },
    "Left speed: 4 Right speed: 5": { "Left speed": 4, "Right speed": 5 },
    "left speed=4 right speed=5": { "left speed": 4, "right speed": 5 },
    "I (1413) motor: Left speed: 4 rpm Right speed: 5 rpm": { "Left speed": 4, "Right speed": 5 },
    "[12.5] state=idle temp: 4": { temp: 4 },
    "step 12 temp=4 now flow=5": { temp: 4, flow: 5 },
    "sample 1234 temp: 4": { temp: 4 },
    "Sensor 2 temp: 4": { "Sensor 2 temp": 4 },
    "a:nan b:2": { b: 2 },
    "a:1;b:2|c:3": { a: 1, b: 2, c: 3 },
    'n=1 {"accel":{"x":1},"gyro":{"x":2},"v":[3]}': { n: 1, "accel.x": 1, "gyro.x": 2, "v[0]": 3 },
    '{ "accel": { "x": 1 }, "gyro": { "x": 2 } }': { "accel.x": 1, "gyro.x": 2 },
    "freq=433920125 count=00123": { freq: 433920125, count: 123 },
    "24.5 nan 4": { "value 1": 24.5, "value 3": 4 },
    "1e5,2.": { "value 1": 100000, "value 2": 2 },
  };
  for (const [text, expected] of Object.entries(cases)) {
    assert.deepEqual(values(text), expected, text);
  }
  assert.deepEqual(columnNamesOf("Left:, Right:"), ["Left", "Right"]);
  assert.equal(columnNamesOf("Registers:"), undefined);
});

Deno.test("Teleplot's lines are read with their times, points, units and flags", () => {
  assert.deepEqual(plotValuesOf(">wheel speed:1627551892437:7.5§km/h"), [
    { name: "wheel speed", value: 7.5, unit: "km/h", stamp: 1627551892437 },
  ]);
  assert.deepEqual(plotValuesOf(">v:10:1;11:2").map(({ value }) => value), [1, 2]);
  assert.deepEqual(values(">path:3:4|xy"), { "path.x": 3, "path.y": 4 });
  assert.deepEqual(values(">a:1,b:2"), { a: 1, b: 2 });
  for (const text of [">state:5|t", ">count:5|np"]) assert.deepEqual(values(text), {});
});

Deno.test("a unit is read where it touches the number or is well known", () => {
  const units = plotValuesOf("t=950us u: 1.2 ms v=3 V x:1 y:2 A:3").map(({ unit }) => unit);
  assert.deepEqual(units, ["us", "ms", "V", "", "", ""]);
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
    "paddr=00010020 vaddr=40080000 size=08364h",
    "Time 12:30",
    "Started at 12:30:45",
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
      assert.ok(found.length <= 64 && found.every(({ value }) => Number.isFinite(value)));
    }),
    { seed: 4, numRuns: 500 },
  );
});
