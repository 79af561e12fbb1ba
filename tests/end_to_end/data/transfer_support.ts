import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../support/scratch.ts";

export const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

/** A folder for one end of a transfer. */
export function fileFolder() {
  const folder = scratchFolder();
  return {
    ...folder,
    /** The setting that lets a server use it. */
    env: { SERIAL_FILE_ROOTS: folder.path },
    names: () => readdirSync(folder.path).sort(),
    read: (name: string) => readFileSync(join(folder.path, name)),
    /** Its last byte is never XMODEM's padding. */
    random(name: string, size: number) {
      const bytes = randomBytes(size).fill(1, Math.max(0, size - 1));
      Deno.writeFileSync(join(folder.path, name), bytes);
      return bytes;
    },
  };
}

export function assertArrived(copy: Uint8Array, original: Uint8Array, protocol: string) {
  const size = protocol === "xmodem" ? Math.ceil(original.length / 128) * 128 : original.length;
  const padded = new Uint8Array(size).fill(0x1a);
  padded.set(original);
  assert.deepEqual([copy.length, sha256(copy)], [size, sha256(padded)]);
}
