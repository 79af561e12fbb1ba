import { Buffer } from "node:buffer";
import { lazily } from "../../lib/common/lazily.ts";
import { delay } from "../../lib/common/time.ts";
import { readWaiting, writeSome } from "../../lib/serial/posix/descriptor_io.ts";
import { loadLibc } from "../../lib/serial/posix/libc.ts";
import { LINUX } from "../../lib/serial/linux/linux_dialect.ts";
import { Poller } from "../../lib/serial/posix/poller.ts";

const TIOCGPTN = 0x80045430;
const TIOCSPTLCK = 0x40045431;
const FIONREAD = 0x541b;
const RAW = {
  baudRate: 38400,
  dataBits: 8,
  stopBits: 1,
  parity: "none",
  flowControl: "none",
} as const;

/** One wait for all pseudo-terminals of a process, or a few of them would use up Deno's threads. */
export const sharedPosix = lazily(() => {
  const libc = loadLibc();
  return { libc, dialect: LINUX, poller: new Poller(libc, LINUX) };
});

export type Pty = ReturnType<typeof openPty>;

/** The board's end of a new pseudo-terminal. `path` is the link if one is asked for. Linux only. */
export function openPty({ link }: { link?: string } = {}) {
  const posix = sharedPosix();
  const { libc, poller } = posix;
  const checked = (result: number) => {
    if (result < 0) throw new Error(`Pseudo-terminal: ${libc.describe(result)}`);
    return result;
  };
  const master = checked(libc.open("/dev/ptmx", LINUX.openFlags));
  const word = new Int32Array(1);
  checked(libc.ioctl(master, TIOCSPTLCK, word));
  checked(libc.ioctl(master, TIOCGPTN, word));
  const node = `/dev/pts/${word[0]}`;
  // Kept open, so that the host's close is no hang-up and output waits for its next open.
  const slave = checked(libc.open(node, LINUX.openFlags));
  checked(LINUX.configure(libc, slave, RAW));
  if (link) Deno.symlinkSync(node, link);

  const chunks: Uint8Array[] = [];
  const handlers: ((bytes: Uint8Array) => void)[] = [];
  const unplugged = new AbortController();
  let lastWrite = Promise.resolve();
  let closing: Promise<void> | undefined;
  poller.watch(master, {
    onReadable(scratch) {
      const bytes = readWaiting(posix, master, scratch).bytes.slice();
      if (bytes.length === 0) return;
      chunks.push(bytes);
      for (const handler of handlers) queueMicrotask(() => handler(bytes));
    },
  });

  async function writeAll(bytes: Uint8Array) {
    try {
      while (bytes.length > 0) {
        bytes = bytes.subarray(checked(await writeSome(posix, master, bytes, unplugged.signal)));
      }
    } catch (error) {
      if (!unplugged.signal.aborted) throw error;
    }
  }

  async function unplug() {
    if (link) Deno.removeSync(link);
    unplugged.abort();
    await lastWrite;
    await poller.forget(master);
    // The kernel drops unread input at a hang-up, so a host that is reading gets a moment.
    for (let tries = 0; tries < 50; tries++) {
      await delay(2);
      if (libc.ioctl(slave, FIONREAD, word) < 0 || word[0] === 0) break;
    }
    libc.close(slave);
    libc.close(master);
  }

  const close = () => closing ??= unplug();
  return {
    path: link ?? node,
    /** Resolves when the kernel has all of it, or the terminal is closed. Writes keep their order. */
    write(data: string | Uint8Array) {
      const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
      return lastWrite = lastWrite.then(() => writeAll(bytes));
    },
    /** Keeps this thread busy until the kernel has all of it. Throws if nobody reads for 10 s. */
    writeBlocking(bytes: Uint8Array) {
      for (const deadline = performance.now() + 10_000; bytes.length > 0;) {
        bytes = bytes.subarray(Math.max(0, libc.write(master, bytes)));
        if (performance.now() > deadline) throw new Error("Nobody reads the pseudo-terminal.");
      }
    },
    onData(handler: (bytes: Uint8Array) => void) {
      handlers.push(handler);
    },
    /** All that the host has written. */
    received: () => new Uint8Array(Buffer.concat(chunks)),
    stopReading: () => poller.watch(master, { onReadable: undefined }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
