/** The real program, except that its USB ports are those of `fake_usb.ts`. */
import { dirname, join } from "node:path";
import { run } from "../../../lib/cli/run.ts";
import { delay } from "../../../lib/common/time.ts";
import type { SerialDriver } from "../../../lib/serial/serial_driver.ts";

const folder = Deno.env.get("FAKE_USB")!;

/** Root may open anything, so it gives up the two capabilities that override file modes. */
function obeyFileModes() {
  const call = { parameters: ["buffer", "buffer"], result: "i32" } as const;
  const { capget, capset } = Deno.dlopen("libc.so.6", { capget: call, capset: call }).symbols;
  const header = new Uint32Array([0x20080522, 0]);
  const sets = new Uint32Array(6);
  capget(header, sets);
  capset(header, sets.map((bits, index) => index < 3 ? bits & ~0b110 : bits));
}

function wrapDriver(driver: SerialDriver): SerialDriver {
  return {
    ...driver,
    list: () => Promise.resolve(JSON.parse(Deno.readTextFileSync(join(folder, "listing.json")))),
    // The links in this folder stand for device nodes.
    resolve(path) {
      const node = driver.resolve(path);
      if (!path.startsWith("/")) return node;
      if (!node || dirname(path) === folder) return node && path;
      const target = Deno.lstatSync(path).isSymlink ? Deno.readLinkSync(path) : node;
      return dirname(target) === folder ? target : node;
    },
    create(info) {
      Deno.writeTextFileSync(join(folder, "tries.log"), `${info.path}\n`, { append: true });
      return driver.create(info);
    },
  };
}

/** Notes what is still in use after a full collection. */
async function reportMemory() {
  // Buffers are freed some time after the collection that finds them dead.
  for (let round = 0; round < 3; round++) {
    (globalThis as unknown as { gc(): void }).gc();
    await delay(20);
  }
  const { heapUsed, external } = Deno.memoryUsage();
  Deno.writeTextFileSync(join(folder, "memory"), String(heapUsed + external));
}

Deno.addSignalListener("SIGUSR2", reportMemory);
if (Deno.uid() === 0) obeyFileModes();
Deno.exit(await run(Deno.args, { wrapDriver }));
