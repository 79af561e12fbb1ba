import { type Kernel32, LAYOUT, structure, WIN32 } from "./kernel32.ts";

export interface Transfer {
  count: number;
  /** The Windows error code, if it failed. Some bytes may have moved all the same. */
  error?: number;
}

interface Pending {
  /** Held so that it is not collected while Windows uses it. */
  bytes: Uint8Array;
  finish(): void;
}

/**
 * Overlapped reads and writes of all ports. They report to one completion port, so one thread
 * waits for them all, and only while any is pending.
 */
export class CompletionPort {
  readonly #kernel: Kernel32;
  readonly #pending = new Map<bigint, Pending>();
  #port = 0n;
  #waiting = false;

  constructor(kernel: Kernel32) {
    this.#kernel = kernel;
  }

  attach(handle: bigint): boolean {
    const port = this.#kernel.CreateIoCompletionPort(handle, this.#port, 0n, 0);
    this.#port ||= port;
    return port !== 0n;
  }

  /** An abort cancels it. It still resolves only once Windows has let go of the memory. */
  transfer(
    call: "ReadFile" | "WriteFile",
    handle: bigint,
    bytes: Uint8Array<ArrayBuffer>,
    signal: AbortSignal,
  ): Promise<Transfer> {
    const kernel = this.#kernel;
    const overlapped = structure(LAYOUT.OVERLAPPED.size);
    if (!kernel[call](handle, bytes, bytes.length, null, overlapped)) {
      const error = kernel.GetLastError();
      // A code of 0 was overwritten on the way here, and waiting is then the safe guess.
      if (error && error !== WIN32.ERROR_IO_PENDING) return Promise.resolve({ count: 0, error });
    }
    // A call that succeeds at once reports to the completion port too.
    const { promise, resolve } = Promise.withResolvers<Transfer>();
    const cancel = (): void => void kernel.CancelIoEx(handle, overlapped);
    signal.addEventListener("abort", cancel);
    this.#pending.set(Deno.UnsafePointer.value(Deno.UnsafePointer.of(overlapped)), {
      bytes,
      finish(): void {
        const count = structure(4);
        const succeeded = kernel.GetOverlappedResult(handle, overlapped, count, 0);
        const error = succeeded ? undefined : kernel.GetLastError();
        signal.removeEventListener("abort", cancel);
        resolve({ count: count.getUint32(0, true), error });
      },
    });
    if (!this.#waiting) this.#wait();
    return promise;
  }

  async #wait(): Promise<void> {
    this.#waiting = true;
    const [count, key, overlapped] = [structure(4), structure(8), structure(8)];
    while (this.#pending.size > 0) {
      const { INFINITE } = WIN32;
      await this.#kernel.GetQueuedCompletionStatus(this.#port, count, key, overlapped, INFINITE);
      const address = overlapped.getBigUint64(0, true);
      // No packet means that the wait itself failed.
      if (address === 0n) break;
      this.#pending.get(address)?.finish();
      this.#pending.delete(address);
    }
    this.#waiting = false;
  }
}
