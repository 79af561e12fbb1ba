import { SerialError } from "../serial_like.ts";
import type { Dialect, Interest } from "./dialect.ts";
import type { Libc } from "./libc.ts";

/** V8 frees strings of this size cheaply. Larger ones add 50 MB to the memory of a flood. */
const MAX_CHUNK_BYTES = 120 * 1024;
const MIN_CHUNK_BYTES = 16 * 1024;
/** Shared by the ports that are ready together, so that a round stays short however many flood. */
const ROUND_BYTES = 512 * 1024;

export interface Watcher {
  /** `scratch` is for reading into, and is reused as soon as the call returns. */
  onReadable?: (scratch: Uint8Array) => void;
  onWritable?: () => void;
}

/**
 * Waits on all descriptors in one call, because each pending call holds a thread of a small pool.
 * A pipe wakes it when the set changes. With nothing to watch it holds no thread and no pipe.
 */
export class Poller {
  readonly #libc: Libc;
  readonly #dialect: Dialect;
  readonly #watchers = new Map<number, Watcher>();
  readonly #scratch = new Uint8Array(MAX_CHUNK_BYTES);
  #pipe?: Int32Array;
  #waiting = false;
  #woken = false;
  #round?: Promise<void>;

  constructor(libc: Libc, dialect: Dialect) {
    this.#libc = libc;
    this.#dialect = dialect;
  }

  /** Sets the callbacks named, each of which is called in every round that finds `fd` ready. */
  watch(fd: number, change: Watcher): void {
    const watcher = { ...this.#watchers.get(fd), ...change };
    const wanted = watcher.onReadable || watcher.onWritable;
    const starts = wanted && !this.#pipe;
    if (starts) this.#pipe = this.#openPipe();
    if (wanted) this.#watchers.set(fd, watcher);
    else this.#watchers.delete(fd);
    if (starts) this.#run(this.#pipe!);
    else this.#wake();
  }

  /** Resolves once no wait holds `fd`. Until then, closing it would not free the port. */
  async forget(fd: number): Promise<void> {
    this.watch(fd, { onReadable: undefined, onWritable: undefined });
    await this.#round;
  }

  #openPipe(): Int32Array {
    const ends = new Int32Array(2);
    const result = this.#libc.pipe(ends);
    if (result < 0) {
      const cause = this.#libc.describe(result);
      throw new SerialError("unsupported", `Cannot watch ports (${cause}). Raise "ulimit -n".`);
    }
    for (const end of ends) this.#libc.ioctl(end, this.#dialect.requests.FIOCLEX);
    return ends;
  }

  #wake(): void {
    if (!this.#waiting || this.#woken) return;
    this.#woken = true;
    this.#libc.write(this.#pipe![1], this.#scratch.subarray(0, 1));
  }

  async #run(pipe: Int32Array): Promise<void> {
    while (this.#watchers.size > 0) await (this.#round = this.#waitAndDispatch(pipe[0]));
    this.#pipe = undefined;
    for (const end of pipe) this.#libc.close(end);
  }

  async #waitAndDispatch(wakeFd: number): Promise<void> {
    const interests: Interest[] = [{ fd: wakeFd, read: true, write: false }];
    for (const [fd, { onReadable, onWritable }] of this.#watchers) {
      interests.push({ fd, read: onReadable !== undefined, write: onWritable !== undefined });
    }
    this.#waiting = true;
    const results = await this.#dialect.wait(this.#libc, interests);
    if (this.#woken) this.#libc.read(wakeFd, this.#scratch.subarray(0, 1));
    this.#waiting = this.#woken = false;

    const ready = results.filter(({ read, write }) => read || write);
    const share = Math.max(MIN_CHUNK_BYTES, Math.floor(ROUND_BYTES / ready.length));
    const scratch = this.#scratch.subarray(0, share);
    for (const { fd, read, write } of ready) {
      if (read) this.#watchers.get(fd)?.onReadable?.(scratch);
      if (write) this.#watchers.get(fd)?.onWritable?.();
    }
  }
}
