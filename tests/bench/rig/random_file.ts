import { randomBytes } from "node:crypto";
import { join } from "node:path";

/** A new file in `folder` that no compression can shorten. */
export function randomFile(folder: string, bytes: number) {
  const content = randomBytes(bytes);
  const name = `${content.toString("hex", 0, 4)}.bin`;
  const path = join(folder, name);
  Deno.writeFileSync(path, content);
  return { name, path, content };
}
