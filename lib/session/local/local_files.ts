import { dirname, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { CheckedFile, Files } from "../../operations/transfer_files.ts";
import { existingFile, newFile } from "./file_roots.ts";

/** The line stands idle while the disk is read, so that happens once for many blocks. */
const READ_BYTES = 64 * 1024;

interface OpenFile {
  file: Deno.FsFile;
  path: string;
  /** Where a received file grows until it is whole. */
  temporary?: string;
}

/** The files of this process's transfers. */
export class LocalFiles implements Files {
  readonly #open = new Map<number, OpenFile>();
  #lastHandle = 0;

  constructor(protected readonly settings: Settings) {}

  async checkFile(file: { path: string; exists: boolean }): Promise<CheckedFile> {
    if (!file.exists) return { path: await newFile(file.path, this.settings) };
    const path = await existingFile(file.path, this.settings);
    const { size, mtime } = await Deno.stat(path);
    return { path, size, modified: mtime?.getTime() };
  }

  async openFile({ path, size }: CheckedFile): Promise<number> {
    const temporary = size === undefined
      ? join(dirname(path), `.uartlens-${crypto.randomUUID().slice(0, 8)}.part`)
      : undefined;
    const file =
      await (temporary ? Deno.open(temporary, { write: true, createNew: true }) : Deno.open(path));
    this.#open.set(++this.#lastHandle, { file, path, temporary });
    return this.#lastHandle;
  }

  async readFile(handle: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(READ_BYTES);
    return bytes.subarray(0, await this.#open.get(handle)!.file.read(bytes) ?? 0);
  }

  async writeFile({ handle, bytes }: { handle: number; bytes: Uint8Array }): Promise<void> {
    const { file } = this.#open.get(handle)!;
    for (let written = 0; written < bytes.length;) {
      written += await file.write(bytes.subarray(written));
    }
  }

  async closeFile({ handle, keep }: { handle: number; keep: boolean }): Promise<void> {
    const { file, path, temporary } = this.#open.get(handle) ?? {};
    this.#open.delete(handle);
    try {
      if (!keep || !temporary || !path) return;
      await file?.syncData();
      // A rename would replace a file that appeared meanwhile, so the name is claimed first.
      Deno.openSync(path, { write: true, createNew: true }).close();
      Deno.renameSync(temporary, path);
    } finally {
      file?.close();
      if (temporary) await Deno.remove(temporary).catch(() => {});
    }
  }

  /** Drops what a host that has gone left open. */
  async closeAll(): Promise<void> {
    for (const handle of this.#open.keys()) await this.closeFile({ handle, keep: false });
  }
}
