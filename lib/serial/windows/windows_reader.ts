import type { RpcContext } from "../../common/rpc.ts";
import { delay } from "../../common/time.ts";
import { Outlet, type PortReader, type ReadRequest, type Taken } from "../reader/port_reader.ts";
import { commStatus } from "./comm_structures.ts";
import { CompletionPort, type Transfer } from "./completion_port.ts";
import { type Kernel32, structure, WIN32 } from "./kernel32.ts";

const READ_BYTES = 64 * 1024;
/** Keeps a driver that ends reads at once, with nothing, from spinning. */
const EMPTY_READ_PAUSE_MS = 5;

/** A handle reports to one completion port only, so its writes go through here too. */
export interface WindowsIo extends PortReader {
  /** Resolves with the Windows error code, if it fails. */
  attach(handle: number, context: RpcContext): Promise<number | undefined>;
  write(write: { handle: number; bytes: Uint8Array }, context: RpcContext): Promise<Transfer>;
}

export class WindowsReader implements WindowsIo {
  readonly #kernel: Kernel32;
  readonly #completions: CompletionPort;
  readonly #outlets = new Set<Outlet>();

  constructor(kernel: Kernel32) {
    this.#kernel = kernel;
    this.#completions = new CompletionPort(kernel);
  }

  async start(): Promise<void> {}

  attach(handle: number): Promise<number | undefined> {
    const isAttached = this.#completions.attach(BigInt(handle));
    return Promise.resolve(isAttached ? undefined : this.#kernel.GetLastError());
  }

  write(
    { handle, bytes }: { handle: number; bytes: Uint8Array },
    { signal }: RpcContext,
  ): Promise<Transfer> {
    const piece = new Uint8Array(structure(bytes.length).buffer);
    piece.set(bytes);
    return this.#completions.transfer("WriteFile", BigInt(handle), piece, signal);
  }

  async read(
    request: ReadRequest,
    { signal, emit }: RpcContext<Taken>,
  ): Promise<string | undefined> {
    const handle = BigInt(request.handle);
    const scratch = new Uint8Array(READ_BYTES);
    using outlet = new Outlet(request.backlog, emit, this.#outlets);
    // Opening a COM port empties it.
    outlet.announce();
    while (!signal.aborted) {
      const { count, error } = await this.#completions.transfer(
        "ReadFile",
        handle,
        scratch,
        signal,
      );
      const status = commStatus(this.#kernel, handle);
      const statusError = status ? undefined : this.#kernel.GetLastError();
      outlet.push(scratch.subarray(0, count), status?.overruns);
      if (signal.aborted) break;
      // A line error aborts a read just as an unplug does. Only a live port still has a status.
      const failed = error !== undefined && error !== WIN32.ERROR_OPERATION_ABORTED;
      if (failed || (count === 0 && !status)) return `Windows error ${error ?? statusError}`;
      if (count === 0) await delay(EMPTY_READ_PAUSE_MS);
      await outlet.room(signal);
    }
  }
}
