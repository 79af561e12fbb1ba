import type { LinkSession } from "./link_session.ts";

const MAX_TRANSFER_BYTES = 256 * 1024 * 1024;

export const VERIFIED_BY_HASH = "SHA-256 on the board";

export interface FileSource {
  /** Without its folder. */
  name: string;
  size: number;
  /** The next `count` bytes; fewer only at the end. */
  read(count: number): Promise<Uint8Array>;
  /** Of all that was read so far. */
  sha256(): string;
}

export interface FileSink {
  write(bytes: Uint8Array): Promise<void>;
  /** Of all that was written so far. */
  sha256(): string;
}

/** What the user can tune. Each protocol has its own default for `chunkBytes`. */
export interface Pacing {
  chunkBytes: number;
  gapMs: number;
}

export interface Transfer extends Pacing {
  session: LinkSession;
  remotePath?: string;
  /** How long the other side may take to start. */
  startMs: number;
  /** Counts bytes of the file. A sender on the board does not always tell the total. */
  onProgress(done: number, total?: number): void;
}

export interface TransferResult {
  /** What was checked, in a few words; `no` if nothing was. */
  verified: string;
  retries: number;
  notes: string[];
}

export function checkTransferSize(size: number): void {
  if (size > MAX_TRANSFER_BYTES) throw new Error("The file is over the limit of 256 MiB.");
}
