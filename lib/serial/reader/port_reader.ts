import type { RpcContext } from "../../common/rpc.ts";
import { delay } from "../../common/time.ts";
import { FULL_BYTES } from "../inbox.ts";

/** While the other thread is behind, bytes are gathered for this long, or up to this size. */
const GATHER = { ms: 2, bytes: 112 * 1024 };
/** The other thread is not behind for an echo or two, and the answer after them must not wait. */
const BEHIND_BYTES = 256;
/** With many ports each may queue less, so that a flood on all of them stays within this. */
const ALL_PORTS_BYTES = 16 * 1024 * 1024;
const MIN_PORT_BYTES = 256 * 1024;

/** Bytes as they were taken from the driver. */
export interface Taken {
  bytes: Uint8Array;
  time: number;
  overruns: number;
}

export interface ReadRequest {
  /** A descriptor, or on Windows a HANDLE. */
  handle: number;
  /** `Inbox.backlog`. */
  backlog: Int32Array;
}

/** Takes the bytes of open ports. It runs on a thread of its own, which no call can stall. */
export interface PortReader {
  /** Does nothing. Its answer shows that the thread is running. */
  start(args: undefined, context: RpcContext): Promise<void>;
  /**
   * Emits bytes until it is cancelled, or resolves with the cause of the port's loss. Its first
   * event comes at once, with whatever was waiting.
   */
  read(request: ReadRequest, context: RpcContext<Taken>): Promise<string | undefined>;
}

/** Passes one port's bytes on with their time, and says when too many are waiting. */
export class Outlet implements Disposable {
  /** It grows to what is gathered at a time, and is used again. */
  #gathered = new Uint8Array();
  #size = 0;
  #time = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** `outlets` are all that this thread has. */
  constructor(
    private readonly backlog: Int32Array,
    private readonly emit: (taken: Taken) => void,
    private readonly outlets: Set<Outlet>,
  ) {
    outlets.add(this);
  }

  /** A port with flow control can then be held back. On any other the driver's buffer fills. */
  get isFull(): boolean {
    const share = Math.max(MIN_PORT_BYTES, ALL_PORTS_BYTES / this.outlets.size);
    return Atomics.load(this.backlog, 0) >= Math.min(FULL_BYTES, share);
  }

  async room(signal: AbortSignal): Promise<void> {
    while (this.isFull && !signal.aborted) await delay(GATHER.ms);
  }

  /** Copies the bytes. */
  push(bytes: Uint8Array, overruns: number = 0): void {
    if (bytes.length === 0 && overruns === 0) return;
    if (this.#size + bytes.length > GATHER.bytes) this.#flush();
    if (this.#size === 0) this.#time = Date.now();
    const size = this.#size + bytes.length;
    if (size > this.#gathered.length) {
      this.#gathered = new Uint8Array(this.#gathered.buffer.transfer(size));
    }
    this.#gathered.set(bytes, this.#size);
    this.#size = size;
    if (overruns > 0 || Atomics.load(this.backlog, 0) < BEHIND_BYTES) this.#flush(overruns);
    else this.#timer ??= setTimeout(() => this.#flush(), GATHER.ms);
  }

  /** Ends the first read, also one that found nothing. */
  announce(): void {
    if (this.#time === 0) this.emit({ bytes: new Uint8Array(), time: Date.now(), overruns: 0 });
  }

  [Symbol.dispose](): void {
    this.#flush();
    this.outlets.delete(this);
  }

  #flush(overruns: number = 0): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#size === 0 && overruns === 0) return;
    const bytes = this.#gathered.slice(0, this.#size);
    this.#size = 0;
    Atomics.add(this.backlog, 0, bytes.length);
    this.emit({ bytes, time: this.#time, overruns });
  }
}
