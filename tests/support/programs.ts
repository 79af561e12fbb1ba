import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The full path of a program on PATH, or of a file given by its absolute path. */
export function findProgram(name: string): string | undefined {
  if (name.startsWith("/")) return existsSync(name) ? name : undefined;
  const folders = [...(Deno.env.get("PATH") ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** Downloads that are kept from run to run. */
export const DOWNLOADS = join(
  Deno.env.get("XDG_CACHE_HOME") || join(Deno.env.get("HOME") ?? "/tmp", ".cache"),
  "uartlens-tests",
);

/**
 * A test that needs Linux and some programs. Without one it is skipped by name. In CI on Linux a
 * missing Debian program fails it instead; MicroPython and downloads may be out of reach there too.
 */
export function testWith(programs: string[], name: string, fn: Deno.TestDefinition["fn"]) {
  const onLinux = Deno.build.os === "linux";
  const missing = onLinux ? programs.filter((program) => !findProgram(program)) : ["Linux"];
  if (missing.length === 0) return Deno.test(name, fn);
  const isUnavailable = missing.every((name) =>
    name === "micropython" || name.startsWith(DOWNLOADS)
  );
  Deno.test({
    name: `${name} (needs ${missing.join(", ")})`,
    ignore: !onLinux || Deno.env.get("CI") !== "true" || isUnavailable,
    fn() {
      throw new Error(`Missing: ${missing.join(", ")}`);
    },
  });
}
