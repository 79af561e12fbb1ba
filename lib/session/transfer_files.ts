import { createHash, type Hash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { concatBytes } from "../protocol/bytes.ts";
import {
  checkTransferSize,
  type FileSink,
  type FileSource,
} from "../protocol/transfer/transfer.ts";

/** The line stands idle while the disk is read, so that happens once for many blocks. */
const READ_AHEAD_BYTES = 64 * 1024;

abstract class HashedFile {
  protected readonly hash: Hash = createHash("sha256");

  sha256(): string {
    return this.hash.copy().digest("hex");
  }
}

/** A file on its way to a board, read a chunk at a time. */
export class OutgoingFile extends HashedFile implements FileSource, Disposable {
  readonly name: string;
  readonly #file: Deno.FsFile;
  #left: number;
  #ahead: Uint8Array = new Uint8Array();

  /** `size` is what the user approved. */
  constructor(path: string, readonly size: number) {
    super();
    this.name = basename(path);
    this.#file = Deno.openSync(path);
    this.#left = size;
  }

  async read(count: number): Promise<Uint8Array> {
    const wanted = Math.min(count, this.#left);
    while (this.#ahead.length < wanted) {
      const more = new Uint8Array(READ_AHEAD_BYTES);
      const read = await this.#file.read(more);
      if (read === null) throw new Error("The file shrank while it was being sent.");
      this.#ahead = concatBytes(this.#ahead, more.subarray(0, read));
    }
    const bytes = this.#ahead.subarray(0, wanted);
    this.#ahead = this.#ahead.subarray(wanted);
    this.#left -= bytes.length;
    this.hash.update(bytes);
    return bytes;
  }

  [Symbol.dispose](): void {
    this.#file.close();
  }
}

/** A file on its way from a board. It has a temporary name until `keep`. */
export class IncomingFile extends HashedFile implements FileSink, Disposable {
  size = 0;
  readonly #path: string;
  readonly #temporary: string;
  readonly #file: Deno.FsFile;
  #kept = false;

  constructor(path: string) {
    super();
    this.#path = path;
    this.#temporary = join(dirname(path), `.uartlens-${crypto.randomUUID().slice(0, 8)}.part`);
    this.#file = Deno.openSync(this.#temporary, { write: true, createNew: true });
  }

  async write(bytes: Uint8Array): Promise<void> {
    checkTransferSize(this.size += bytes.length);
    for (let written = 0; written < bytes.length;) {
      written += await this.#file.write(bytes.subarray(written));
    }
    this.hash.update(bytes);
  }

  async keep(): Promise<void> {
    await this.#file.syncData();
    // A rename would replace a file that appeared meanwhile, so the name is claimed first.
    Deno.openSync(this.#path, { write: true, createNew: true }).close();
    Deno.renameSync(this.#temporary, this.#path);
    this.#kept = true;
  }

  [Symbol.dispose](): void {
    this.#file.close();
    if (!this.#kept) Deno.removeSync(this.#temporary);
  }
}
