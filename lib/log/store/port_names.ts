/** What a port was last called, so that its stored log can be found while it is unplugged. */
import { join } from "node:path";
import { isGranted } from "../../serial/permissions.ts";

export const NAMES_FILE = "names.json";

export interface PortNames {
  path: string;
  alias?: string;
  serialNumber?: string;
}

/** Never rejects: the log can still be found by the name of its folder. */
export async function writeNames(folder: string, names: PortNames): Promise<void> {
  await Deno.writeTextFile(join(folder, NAMES_FILE), JSON.stringify(names), { mode: 0o600 })
    .catch(() => {});
}

export async function readNames(folder: string): Promise<Partial<PortNames>> {
  const path = join(folder, NAMES_FILE);
  if (!isGranted({ name: "read", path })) return {};
  const saved = await Deno.readTextFile(path).then(JSON.parse).catch(() => undefined);
  return Object.fromEntries(
    Object.entries(saved ?? {}).filter(([, value]) => typeof value === "string"),
  );
}
