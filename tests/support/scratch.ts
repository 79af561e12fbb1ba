/** A temporary folder, for `using`. */
export function scratchFolder() {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "uartlens-" }));
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
