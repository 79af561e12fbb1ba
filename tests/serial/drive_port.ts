/** For tests that need other permissions, another user or a preloaded library than their own. */
import { loadAddon } from "../../lib/serial/addon.ts";
import { plainDriver, take, textOf } from "./helpers.ts";

const [path, steps] = Deno.args;
const driver = plainDriver();
const port = driver.create({ path });
const actions: Record<string, (argument: never) => unknown> = {
  open: (options) => port.open(options),
  close: () => port.close(),
  setSignals: (signals) => port.setSignals(signals),
  getSignals: () => port.getSignals(),
  reconfigure: (options) => port.reconfigure(options),
  take: async (count) => textOf(await take(port, count)),
  list: () => driver.list(),
  resolve: () => driver.resolve(path),
  expand: (glob) => driver.expand(glob),
  isTerminal: () => driver.isTerminal(path),
  diagnose: () => driver.diagnose(path),
  /** Root may open anything, so it becomes `nobody` once its own files are loaded. */
  async leaveRoot() {
    await loadAddon();
    const symbols = { setuid: { parameters: ["u32"], result: "i32" } } as const;
    if (Deno.uid() === 0) Deno.dlopen("libc.so.6", symbols).symbols.setuid(65534);
  },
};

const results = [];
for (const [name, argument] of JSON.parse(steps)) {
  try {
    results.push(await actions[name](argument as never) ?? null);
  } catch (error) {
    const { fault, message } = error as { fault?: string; message: string };
    results.push(`${fault}: ${message}`);
  }
}
await port.close();
console.log(JSON.stringify(results));
