import { deepStrictEqual } from "node:assert/strict";
import { createMesh, MESH_PORTS } from "../../lib/demo/mesh.ts";
import { eventually } from "../support/eventually.ts";
import { meshBench } from "./bench.ts";
import { flowsOf } from "./samples.ts";

Deno.test("the demo's mesh is detected, and its ends talk through the router", async () => {
  const bench = await meshBench();
  const power = new AbortController();
  const firmware = createMesh();
  for (const { path, alias: port } of MESH_PORTS) {
    bench.setCapturing(port, true);
    const print = (data: string | Uint8Array) =>
      bench.print({ time: 0, port, text: String(data).replaceAll("\r", "").trimEnd() });
    firmware[path.replace("sim://", "")]({ print, signal: power.signal, restart() {} }, "power");
  }
  try {
    await eventually(async () => {
      const flows = flowsOf(await bench.reply(0)).slice(0, 2);
      deepStrictEqual(flows.map((flow) => flow.replace(/^\S+ \| |\(-\d+\)/g, "")), [
        "MESH-A => MESH-C | delivered | hops MESH-A>MESH-B MESH-B>MESH-C | relays MESH-B",
        "MESH-C => MESH-A | delivered | hops MESH-C>MESH-B MESH-B>MESH-A | relays MESH-B",
      ]);
    });
  } finally {
    power.abort();
  }
});
