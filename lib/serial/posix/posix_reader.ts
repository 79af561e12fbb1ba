import type { RpcContext } from "../../common/rpc.ts";
import { nextEvent } from "../../common/waiting.ts";
import { Outlet, type PortReader, type ReadRequest, type Taken } from "../reader/port_reader.ts";
import { type Posix, readWaiting } from "./descriptor_io.ts";
import type { Dialect } from "./dialect.ts";
import type { Libc } from "./libc.ts";
import { Poller } from "./poller.ts";

const SINGLE_READ_BYTES = 64 * 1024;

export class PosixReader implements PortReader {
  readonly #posix: Posix;
  readonly #outlets = new Set<Outlet>();
  /** For the reads at the start and at the end, which no poll has asked for. */
  readonly #scratch = new Uint8Array(SINGLE_READ_BYTES);

  constructor(libc: Libc, dialect: Dialect) {
    this.#posix = { libc, dialect, poller: new Poller(libc, dialect) };
  }

  async start(): Promise<void> {}

  async read(
    { handle: fd, backlog }: ReadRequest,
    { signal, emit }: RpcContext<Taken>,
  ): Promise<string | undefined> {
    const { libc, dialect, poller } = this.#posix;
    using outlet = new Outlet(backlog, emit, this.#outlets);
    let counted = dialect.overruns?.(libc, fd);
    let lost: string | undefined;
    const take = (scratch: Uint8Array): void => {
      const { bytes, hangUp } = readWaiting(this.#posix, fd, scratch);
      const count = counted === undefined ? 0 : dialect.overruns?.(libc, fd) ?? counted;
      outlet.push(bytes, Math.max(0, count - (counted ?? 0)));
      if (counted !== undefined) counted = count;
      lost = hangUp;
    };
    take(this.#scratch);
    outlet.announce();
    while (!signal.aborted && !lost) {
      await nextEvent((pause) => {
        poller.watch(fd, {
          onReadable(scratch): void {
            take(scratch);
            if (lost || outlet.isFull) pause();
          },
        });
      }, { signals: [signal] });
      await poller.forget(fd);
      if (!lost) await outlet.room(signal);
    }
    if (lost) return lost;
    take(this.#scratch);
  }
}
