import { isGranted, permissionError } from "../serial/permissions.ts";

/**
 * Throws an error that names the flags which Deno's sandbox lacks for a file or folder. Called
 * before a file is touched, since on a terminal Deno would otherwise prompt on stdin.
 */
export function requireFileAccess(
  purpose: string,
  path: string,
  ...kinds: ("read" | "write")[]
): void {
  const flags = kinds.filter((name) => !isGranted({ name, path }))
    .map((name) => `--allow-${name}=${path}`);
  if (flags.length > 0) throw permissionError(purpose, flags.join(" "));
}
