import { isGranted } from "./permissions.ts";

/** Reads of `/dev`, `/sys` and `/proc`, where entries vanish at any time. None of them throws. */
export interface SystemFiles {
  list(folder: string): string[];
  readText(path: string): string | undefined;
  readLink(path: string): string | undefined;
  realPath(path: string): string | undefined;
}

function attempt<Result>(path: string, read: (path: string) => Result): Result | undefined {
  try {
    return isGranted({ name: "read", path }) ? read(path) : undefined;
  } catch {
    return undefined;
  }
}

/** Deno may refuse a system folder although it reports the permission to read it as granted. */
export function isRefused(folder: string): boolean {
  if (!isGranted({ name: "read", path: folder })) return true;
  try {
    Array.from(Deno.readDirSync(folder));
    return false;
  } catch (error) {
    return error instanceof Deno.errors.NotCapable;
  }
}

/** Through Deno's own calls. What its sandbox refuses looks absent. */
export const DENO_FILES: SystemFiles = {
  list: (folder) =>
    attempt(folder, () => Array.from(Deno.readDirSync(folder), ({ name }) => name)) ?? [],
  readText: (path) => attempt(path, Deno.readTextFileSync),
  readLink: (path) => attempt(path, Deno.readLinkSync),
  realPath: (path) => attempt(path, Deno.realPathSync),
};
