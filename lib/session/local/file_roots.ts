import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { requireFileAccess } from "../../config/file_access.ts";
import type { Settings } from "../../config/settings.ts";
import { parsePath } from "../../config/values.ts";
import { isGranted } from "../../serial/permissions.ts";

type Roots = Pick<Settings, "fileRoots" | "home" | "workingFolder">;

/** The real path of an existing regular file inside `SERIAL_FILE_ROOTS`. */
export async function existingFile(path: string, settings: Roots): Promise<string> {
  const real = await insideRoots(path, settings);
  requireFileAccess("A file argument", real, "read");
  const info = await Deno.stat(real).catch((error) => {
    const cause = error instanceof Deno.errors.NotFound ? "it does not exist" : messageOf(error);
    throw new Error(`Cannot read ${JSON.stringify(path)}: ${cause}.`, { cause: error });
  });
  if (info.isFile) return real;
  throw new Error(
    `${JSON.stringify(path)} is not a regular file. Name a file, not a folder, FIFO or device.`,
  );
}

/** The real path for a file that does not exist yet, in an existing folder inside the roots. */
export async function newFile(path: string, settings: Roots): Promise<string> {
  const real = await insideRoots(path, settings);
  requireFileAccess("Receiving a file", dirname(real), "read", "write");
  if (await Deno.lstat(real).catch(() => undefined)) {
    throw new Error(
      `${JSON.stringify(path)} exists, and receiving never overwrites. Choose another name.`,
    );
  }
  if ((await Deno.stat(dirname(real)).catch(() => undefined))?.isDirectory) return real;
  throw new Error(`The folder of ${JSON.stringify(path)} does not exist. Create it first.`);
}

/** A path that does not exist is judged by its folder, so a refusal tells nothing of the outside. */
async function insideRoots(
  path: string,
  { fileRoots, home, workingFolder }: Roots,
): Promise<string> {
  const given = path.startsWith("~") ? parsePath(path, home) : path;
  const roots = await Promise.all(fileRoots.map(realPathOf));
  const isInside = (file: string): boolean =>
    roots.some((root) => {
      const steps = relative(root, file);
      return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
    });
  // A relative path starts at the working folder or, if that leads outside, at the first root.
  for (const base of [workingFolder, ...fileRoots.slice(0, 1)]) {
    const real = await realPathOf(resolve(base, given));
    if (isInside(real)) return real;
  }
  const allowed = fileRoots.length > 0 ? fileRoots.join(", ") : "no folder";
  throw new Error(
    `${JSON.stringify(path)} lies outside SERIAL_FILE_ROOTS, which allows ${allowed}. ` +
      "Use a file there, or ask the person to change that setting.",
  );
}

async function realPathOf(path: string): Promise<string> {
  if (!isGranted({ name: "read", path })) return path;
  try {
    return await Deno.realPath(path);
  } catch {
    return dirname(path) === path ? path : join(await realPathOf(dirname(path)), basename(path));
  }
}
