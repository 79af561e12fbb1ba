import type { Firmware } from "./firmware.ts";
import { messageOf } from "../common/errors.ts";
import { requireFileAccess } from "../config/file_access.ts";

const MAX_MIB = 512;
const MAX_CACHED = 4;
const PIECE_BYTES = 2 ** 20;

/** `built` is when the file was last written, in milliseconds since 1970. */
export type LoadedFirmware = { firmware: Firmware; built?: number } | { problem: string };

/** Reads ELF files, and keeps the last few until they change on disk. */
export class FirmwareFiles {
  readonly #cache = new Map<string, { version: string; loading: Promise<Firmware> }>();

  constructor(private readonly maxMib: number = MAX_MIB) {}

  /** Never rejects. A problem is one sentence that names the file. */
  async load(path: string): Promise<LoadedFirmware> {
    try {
      const { version, built } = await inspect(path, this.maxMib);
      return { firmware: await this.#cached(path, version), built };
    } catch (error) {
      this.#cache.delete(path);
      return { problem: `Cannot use the ELF file ${JSON.stringify(path)}: ${reasonOf(error)}.` };
    }
  }

  #cached(path: string, version: string): Promise<Firmware> {
    const known = this.#cache.get(path);
    const entry = known?.version === version ? known : { version, loading: read(path) };
    // A Map keeps insertion order, so its first key is the one used longest ago.
    this.#cache.delete(path);
    this.#cache.set(path, entry);
    if (this.#cache.size > MAX_CACHED) this.#cache.delete([...this.#cache.keys()][0]);
    return entry.loading;
  }
}

/** Checked before the file is opened, since opening a pipe or a serial port has effects. */
async function inspect(path: string, maxMib: number): Promise<{ version: string; built?: number }> {
  requireFileAccess("Reading it", path, "read");
  const { isFile, size, ino, mtime, ctime } = await Deno.stat(path);
  if (!isFile) throw new Error("it is not a regular file; name the .elf in the build folder");
  if (size > maxMib * 2 ** 20) throw new Error(`it is over the limit of ${maxMib} MiB`);
  const built = mtime?.getTime();
  return { version: [size, ino, built, ctime?.getTime()].join(), built };
}

async function read(path: string): Promise<Firmware> {
  const [bytes, { parseFirmware }] = await Promise.all([
    readInPieces(path),
    import("./parse_firmware.ts"),
  ]);
  return parseFirmware(bytes);
}

/** `Deno.readFile` makes a second copy of the whole file, whose memory the process then keeps. */
async function readInPieces(path: string): Promise<Uint8Array> {
  using file = await Deno.open(path);
  const bytes = new Uint8Array((await file.stat()).size);
  let length = 0;
  while (length < bytes.length) {
    const count = await file.read(bytes.subarray(length, length + PIECE_BYTES));
    if (!count) break;
    length += count;
  }
  return bytes.subarray(0, length);
}

function reasonOf(error: unknown): string {
  return error instanceof Deno.errors.NotFound
    ? "it does not exist; build the firmware, or correct the path"
    : messageOf(error);
}
