import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PROJECT_FILE } from "../config/project.ts";
import type { Settings } from "../config/settings.ts";
import { SETTINGS } from "../config/settings_table.ts";
import { isGranted } from "../serial/permissions.ts";
import type { Peer } from "./peer.ts";

/**
 * A server that was started in `/` or the home folder has no file roots, so it takes them and its
 * project file from the client's `roots`. The function that it returns resolves once it has.
 */
export function followRoots(peer: Peer, settings: Settings): () => Promise<void> {
  const { given, fileRoots, project } = settings;
  if (given.includes("fileRoots") || fileRoots.length > 0) return () => Promise.resolve();
  let taken: Promise<void> | undefined;
  peer.onRootsChanged = () => taken = undefined;
  const take = async (): Promise<void> => {
    // The same folders are too wide as for the working folder.
    const roots = (await peer.roots()).flatMap((uri) =>
      SETTINGS.fileRoots.parse("", { ...settings, workingFolder: fileURLToPath(uri) })
    );
    settings.fileRoots = roots;
    if (given.includes("project") || roots.length === 0) return;
    const files = roots.map((root) => join(root, PROJECT_FILE));
    const exists = (path = ""): boolean => isGranted({ name: "read", path }) && existsSync(path);
    settings.project = [...files, project].find(exists) ?? files[0];
  };
  return () => taken ??= take().catch(() => {});
}
