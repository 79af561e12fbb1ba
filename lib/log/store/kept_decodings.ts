import { dirname } from "node:path";
import type { Decoding } from "../../analysis/crashes/decode_crash.ts";
import { byteLength } from "../../common/text.ts";
import { isGranted } from "../../serial/permissions.ts";

const FORMAT = 1;
const MAX_BYTES = 512 * 1024;
const MAX_FLASHES = 50;

export interface KeptDecoding {
  decoding: Decoding;
  /** The file that gave it, and whether a call named that file. */
  elf: string;
  byArgument: boolean;
}

interface DecodingsFile {
  format: number;
  flashes: number[];
  /** Repeats of a crash share one entry. */
  entries: { keys: string[]; kept: KeptDecoding }[];
}

/**
 * What a port's crashes decoded to while their ELF was at hand, and when it was flashed. A rebuild
 * overwrites the ELF, so this cannot be worked out again. The oldest go when the room is used up.
 */
export class KeptDecodings {
  /** Oldest first. The values are JSON, which repeats share. */
  #entries = new Map<string, string>();
  #flashes: number[] = [];
  #loading: Promise<void> | undefined;
  #saving: Promise<void> = Promise.resolve();
  #isDirty = false;

  /** Without a file they last for this run. */
  constructor(private readonly file?: { path: string; maxBytes: number }) {}

  async get(key: string): Promise<KeptDecoding | undefined> {
    await this.#loaded();
    return JSON.parse(this.#entries.get(key) ?? "null") ?? undefined;
  }

  async keep(keys: readonly string[], kept: KeptDecoding): Promise<void> {
    await this.#loaded();
    for (const key of keys) this.#entries.set(key, JSON.stringify(kept));
    this.#saveSoon();
  }

  async noteFlash(time: number): Promise<void> {
    await this.#loaded();
    this.#flashes = [...this.#flashes, time].slice(-MAX_FLASHES);
    this.#saveSoon();
  }

  async lastFlashBefore(time: number): Promise<number | undefined> {
    await this.#loaded();
    return this.#flashes.findLast((flash) => flash <= time);
  }

  async flush(): Promise<void> {
    await this.#loading;
    await this.#saving;
  }

  #loaded(): Promise<void> {
    // A file that is missing or damaged holds nothing.
    return this.#loading ??= this.#load().catch(() => {});
  }

  async #load(): Promise<void> {
    const path = this.file?.path;
    if (!path || !isGranted({ name: "read", path })) return;
    const saved: DecodingsFile = JSON.parse(await Deno.readTextFile(path));
    if (saved.format !== FORMAT) return;
    for (const { keys, kept } of saved.entries) {
      const json = JSON.stringify(kept);
      for (const key of keys) this.#entries.set(key, json);
    }
    this.#flashes = [...saved.flashes];
  }

  #saveSoon(): void {
    if (this.#isDirty) return;
    this.#isDirty = true;
    // A full disk must not cost the answer. They still last for this run.
    this.#saving = this.#saving.then(() => this.#save()).catch(() => {});
  }

  async #save(): Promise<void> {
    this.#isDirty = false;
    const entries = [...this.#trim()].map(([json, keys]) => ({ keys, kept: JSON.parse(json) }));
    const path = this.file?.path;
    if (!path || !isGranted({ name: "write", path })) return;
    const saved: DecodingsFile = { format: FORMAT, flashes: this.#flashes, entries };
    await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await Deno.writeTextFile(`${path}.new`, JSON.stringify(saved), { mode: 0o600 });
    await Deno.rename(`${path}.new`, path);
  }

  /** Drops the oldest entries that do not fit, and returns the keys of the others by their JSON. */
  #trim(): Map<string, string[]> {
    let room = Math.min(MAX_BYTES, this.file?.maxBytes ?? Infinity);
    const groups = new Map<string, string[]>();
    for (const [key, json] of [...this.#entries].reverse()) {
      room -= key.length + (groups.has(json) ? 3 : byteLength(json) + 24);
      if (room < 0) this.#entries.delete(key);
      else groups.getOrInsert(json, []).push(key);
    }
    for (const [json, keys] of groups) {
      for (const key of keys.reverse()) this.#entries.set(key, json);
    }
    return new Map([...groups].reverse());
  }
}
