import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/common/errors.ts";
import { DOWNLOADS } from "../support/programs.ts";
import { outputOf } from "../support/toolchain.ts";

/**
 * Fills a folder once, by running a command in it, and returns its path. If the command fails the
 * folder does not exist, so a test that lists it among its needs is skipped.
 */
export async function download(name: string, program: string, args: string[]) {
  const folder = join(DOWNLOADS, name);
  if (Deno.build.os !== "linux" || existsSync(folder)) return folder;
  Deno.mkdirSync(DOWNLOADS, { recursive: true });
  const partial = Deno.makeTempDirSync({ dir: DOWNLOADS });
  try {
    await outputOf(program, args, partial);
    Deno.renameSync(partial, folder);
  } catch (error) {
    console.warn(`Could not download ${name}: ${messageOf(error)}`);
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}
