import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The full path of a program on PATH, or of a file given by its absolute path. */
export function findProgram(name: string): string | undefined {
  if (name.startsWith("/")) return existsSync(name) ? name : undefined;
  const folders = [...(Deno.env.get("PATH") ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/**
 * A test that needs Linux and some of Debian's programs. Without one it is skipped by name,
 * except in CI on Linux, where it fails. CI can install MicroPython only where it has micromamba.
 */
export function testWith(programs: string[], name: string, fn: Deno.TestDefinition["fn"]) {
  const onLinux = Deno.build.os === "linux";
  const missing = onLinux ? programs.filter((program) => !findProgram(program)) : ["Linux"];
  if (missing.length === 0) return Deno.test(name, fn);
  const isUnavailable = missing.includes("micropython") && !findProgram("micromamba");
  Deno.test({
    name: `${name} (needs ${missing.join(", ")})`,
    ignore: !onLinux || Deno.env.get("CI") !== "true" || isUnavailable,
    fn() {
      throw new Error(`Missing: ${missing.join(", ")}`);
    },
  });
}
