/**
 * Prints the folders that `deno task lab` allows, for `read` or for `write`. They differ between
 * users, and a task cannot work them out.
 */
import { dirname } from "node:path";
import { readSettings } from "../config/settings.ts";
import { pathsReadByLoader } from "../serial/addon.ts";
import { pathsReadByWorker } from "../serial/reader/reader_thread.ts";

function labFolders(access: string): string[] {
  const { stateFolder, logDir, tee, fileRoots, elf, topology, project } = readSettings(
    Deno.env.toObject(),
  );
  const both = [stateFolder, logDir, ...fileRoots];
  const rulesFile = topology && /[./\\]/.test(topology) ? topology : undefined;
  const paths = access === "write" ? [...both, tee && dirname(tee)] : [
    ...both,
    ...elf.map(({ path }) => path),
    rulesFile,
    project,
    ...pathsReadByLoader(),
    ...pathsReadByWorker(),
  ];
  // Deno would split a path at its comma, and allow the wrong folders.
  return [...new Set(paths)].flatMap((path) => path && !path.includes(",") ? [path] : []);
}

let folders: string[] = [];
try {
  folders = labFolders(Deno.args[0]);
} catch {
  // The server stops at the same bad setting, and names it.
}
// Deno takes no empty list.
console.log(folders.join(",") || "none");
