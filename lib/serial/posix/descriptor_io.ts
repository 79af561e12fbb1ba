import { untilCalled } from "../../common/waiting.ts";
import type { Dialect } from "./dialect.ts";
import { ERRNO, type Libc, type Result } from "./libc.ts";
import type { Poller } from "./poller.ts";

/** What all open ports of a process share. */
export interface Posix {
  libc: Libc;
  dialect: Dialect;
  poller: Poller;
}

const MAX_WRITE_BYTES = 64 * 1024;

function isRetry({ dialect }: Posix, result: Result): boolean {
  return result === -dialect.wouldBlock || result === -ERRNO.INTR;
}

/**
 * Takes all that is waiting into `scratch`, as far as it fits. A terminal gives 4 KB a read, so
 * a flood becomes few big chunks, while a single byte comes back at once.
 */
export function readWaiting(
  posix: Posix,
  fd: number,
  scratch: Uint8Array,
): { bytes: Uint8Array; hangUp?: string } {
  let filled = 0;
  let hangUp: string | undefined;
  while (filled < scratch.length) {
    const count = posix.libc.read(fd, scratch.subarray(filled));
    if (count <= 0) {
      if (!isRetry(posix, count)) hangUp = count === 0 ? "hang-up" : posix.libc.describe(count);
      break;
    }
    filled += count;
  }
  return { bytes: scratch.subarray(0, filled), hangUp };
}

/** Waits until the descriptor takes some of the bytes, or fails. */
export async function writeSome(
  posix: Posix,
  fd: number,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<Result> {
  const { libc, poller } = posix;
  const stopWatching = (): void => poller.watch(fd, { onWritable: undefined });
  for (;;) {
    signal.throwIfAborted();
    const count = libc.write(fd, bytes.subarray(0, MAX_WRITE_BYTES));
    if (count !== 0 && !isRetry(posix, count)) return count;
    try {
      await untilCalled(signal, (done) => poller.watch(fd, { onWritable: done }));
    } finally {
      stopWatching();
    }
  }
}
