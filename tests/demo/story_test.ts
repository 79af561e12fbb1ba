import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { outputOf } from "../support/toolchain.ts";

Deno.test("the demo runs to its end, and diagnoses the crash down to its source line", async () => {
  const story = fileURLToPath(new URL("./story.ts", import.meta.url));
  const output = await outputOf(Deno.execPath(), ["run", "-A", story]);
  assert.match(
    output,
    /ended: crash[^]*null pointer[^]*flow_sensor_set_scale at main\/flow_sensor.c:43/,
  );
  assert.match(output, /passed: 5[^]*MESH-A => MESH-C/);
  assert.match(output, /\d+ calls, \d+ bytes read/);
});
