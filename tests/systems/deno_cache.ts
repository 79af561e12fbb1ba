import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { MAIN } from "../support/server.ts";
import { outputOf } from "../support/toolchain.ts";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));

/** A `DENO_DIR` for an emulated Deno, which shares this machine's npm packages. */
export async function makeDenoCache(folder: string) {
  const deno = Deno.execPath();
  const { npmCache } = JSON.parse(await outputOf(deno, ["info", "--json"]));
  Deno.mkdirSync(folder);
  Deno.symlinkSync(npmCache, join(folder, "npm"));
  await outputOf("env", [`DENO_DIR=${folder}`, deno, "cache", "--quiet", MAIN]);
  return { npmCache: npmCache as string };
}
