import { createHash, type Hash } from "node:crypto";
import { basename } from "node:path";
import type { RpcContext } from "../common/rpc.ts";
import { concatBytes } from "../protocol/bytes.ts";
import {
  checkTransferSize,
  type FileSink,
  type FileSource,
} from "../protocol/transfer/transfer.ts";

/** A file is closed also after a cancel, but a suspended session must not keep the port. */
const CLOSE_LIMIT_MS = 10_000;

/** Files inside a session's roots, opened by the session's own process. */
export interface Files {
  /** The real path, with the size of a file that must exist, or without for one that must not. */
  checkFile(file: { path: string; exists: boolean }, context: RpcContext): Promise<CheckedFile>;
  /** Returns a handle. A new file has a temporary name until it is closed with `keep`. */
  openFile(file: CheckedFile, context: RpcContext): Promise<number>;
  /** The next bytes; none at the end. */
  readFile(handle: number, context: RpcContext): Promise<Uint8Array>;
  writeFile(write: { handle: number; bytes: Uint8Array }, context: RpcContext): Promise<void>;
  closeFile(close: { handle: number; keep: boolean }, context: RpcContext): Promise<void>;
}

export interface CheckedFile {
  path: string;
  size?: number;
  /** When it was last written. A rebuilt image often has the same size. */
  modified?: number;
}

/** A file on its way to or from a board, hashed as it passes. */
export class TransferFile implements FileSource, FileSink, AsyncDisposable {
  readonly name: string;
  /** What the user approved for sending, or what has been received so far. */
  size: number;
  readonly #hash: Hash = createHash("sha256");
  #left: number;
  #ahead: Uint8Array = new Uint8Array();
  #isClosed = false;

  static async open(files: Files, file: CheckedFile, context: RpcContext): Promise<TransferFile> {
    return new TransferFile(files, await files.openFile(file, context), file, context);
  }

  private constructor(
    private readonly files: Files,
    private readonly handle: number,
    { path, size = 0 }: CheckedFile,
    private readonly context: RpcContext,
  ) {
    this.name = basename(path);
    this.size = this.#left = size;
  }

  sha256(): string {
    return this.#hash.copy().digest("hex");
  }

  async read(count: number): Promise<Uint8Array> {
    const wanted = Math.min(count, this.#left);
    while (this.#ahead.length < wanted) {
      const more = await this.files.readFile(this.handle, this.context);
      if (more.length === 0) throw new Error("The file shrank while it was being sent.");
      this.#ahead = concatBytes(this.#ahead, more);
    }
    const bytes = this.#ahead.subarray(0, wanted);
    this.#ahead = this.#ahead.subarray(wanted);
    this.#left -= bytes.length;
    this.#hash.update(bytes);
    return bytes;
  }

  async write(bytes: Uint8Array): Promise<void> {
    checkTransferSize(this.size += bytes.length);
    await this.files.writeFile({ handle: this.handle, bytes }, this.context);
    this.#hash.update(bytes);
  }

  /** Gives a received file its name. */
  keep(): Promise<void> {
    return this.#close(true);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#isClosed) await this.#close(false).catch(() => {});
  }

  #close(keep: boolean): Promise<void> {
    this.#isClosed = true;
    const context = { ...this.context, signal: AbortSignal.timeout(CLOSE_LIMIT_MS) };
    return this.files.closeFile({ handle: this.handle, keep }, context);
  }
}
