import type { AddonPort } from "../addon.ts";
import {
  type Connection,
  inputSignalsOf,
  type LineSettings,
  lostError,
  noLinesError,
  settingsError,
} from "../connection.ts";
import type { Inbox } from "../inbox.ts";
import type { PortReader } from "../reader/port_reader.ts";
import { SerialError, type SerialInputSignals, type SerialOutputSignals } from "../serial_like.ts";
import { type Posix, writeSome } from "./descriptor_io.ts";
import { ERRNO, type Result } from "./libc.ts";

/** The `TIOCM_` bits, which are the same on Linux and macOS. */
const OUTPUT_BITS = [["dataTerminalReady", 0x2], ["requestToSend", 0x4]] as const;
const INPUT_BITS = {
  clearToSend: 0x20,
  dataCarrierDetect: 0x40,
  ringIndicator: 0x80,
  dataSetReady: 0x100,
};
export const LOCK = { TRY_EXCLUSIVE: 2 | 4, RELEASE: 8 };

/** A terminal that the addon has opened and locked. Bytes and lines go through libc. */
export class PosixConnection implements Connection {
  readonly #posix: Posix;
  readonly #reader: PortReader;
  readonly #path: string;
  readonly #port: AddonPort;
  readonly #fd: number;
  readonly #inbox: Inbox;
  readonly #closing = new AbortController();
  #reading: Promise<void> | undefined;
  #inBreak = false;

  constructor(
    { reader, ...posix }: Posix & { reader: PortReader },
    path: string,
    port: AddonPort,
    inbox: Inbox,
  ) {
    this.#posix = posix;
    this.#reader = reader;
    this.#path = path;
    this.#port = port;
    this.#fd = port.fd!;
    this.#inbox = inbox;
  }

  async start(settings: LineSettings): Promise<void> {
    // The addon's lock is advisory: without this, a plain `cat` could still take bytes.
    this.#posix.libc.ioctl(this.#fd, this.#posix.dialect.requests.TIOCEXCL);
    await this.reconfigure(settings);
    this.#reading =
      (await this.#inbox.fillFrom(this.#reader, this.#fd, this.#path, this.#closing.signal)).ended;
    // Opening has raised both already, unless a program left the port hung up or a line down.
    await this.setSignals({ dataTerminalReady: true, requestToSend: true }).catch(() => {});
  }

  async write(bytes: Uint8Array, signal: AbortSignal): Promise<number> {
    const count = await writeSome(this.#posix, this.#fd, bytes, signal);
    if (count < 0) throw lostError(this.#path, this.#posix.libc.describe(count));
    return count;
  }

  unsentBytes(): number {
    const count = new Int32Array(1);
    this.#posix.libc.ioctl(this.#fd, this.#posix.dialect.requests.TIOCOUTQ, count);
    return count[0];
  }

  discardOutput(): void {
    this.#posix.dialect.discardOutput(this.#posix.libc, this.#fd);
  }

  /** Not the addon's `set`, which always sends a break request too: that resets DAPLink targets. */
  async setSignals(signals: SerialOutputSignals): Promise<void> {
    const { TIOCMSET, TIOCSBRK, TIOCCBRK } = this.#posix.dialect.requests;
    const named = OUTPUT_BITS.filter(([line]) => signals[line] !== undefined);
    if (named.length > 0) {
      const lines = await this.#readLines();
      for (const [line, bit] of named) lines[0] = signals[line] ? lines[0] | bit : lines[0] & ~bit;
      await this.#control(TIOCMSET, lines);
    }
    if (signals.break === undefined) return;
    await this.#control(signals.break ? TIOCSBRK : TIOCCBRK);
    this.#inBreak = signals.break;
  }

  async getSignals(): Promise<SerialInputSignals> {
    return inputSignalsOf((await this.#readLines())[0], INPUT_BITS);
  }

  async reconfigure(settings: LineSettings): Promise<void> {
    const { libc, dialect } = this.#posix;
    const result = await dialect.configure(libc, this.#fd, settings);
    if (result === -ERRNO.IO) throw lostError(this.#path, libc.describe(result));
    if (result < 0) throw settingsError(this.#path, settings, libc.describe(result));
  }

  async close(): Promise<void> {
    const { libc, dialect, poller } = this.#posix;
    this.#closing.abort();
    await Promise.all([this.#reading, poller.forget(this.#fd)]);
    if (this.#inBreak) await libc.ioctlOffThread(this.#fd, dialect.requests.TIOCCBRK);
    libc.ioctl(this.#fd, dialect.requests.TIOCNXCL);
    // A child process that is between fork and exec shares the lock, and would keep it.
    libc.flock(this.#fd, LOCK.RELEASE);
    await this.#port.close();
  }

  async #readLines(): Promise<Int32Array> {
    const lines = new Int32Array(1);
    await this.#control(this.#posix.dialect.requests.TIOCMGET, lines);
    return lines;
  }

  async #control(request: number, argument?: Int32Array): Promise<void> {
    const result = await this.#posix.libc.ioctlOffThread(this.#fd, request, argument);
    if (result < 0) throw this.#controlError(result);
  }

  #controlError(failure: Result): SerialError {
    const { libc, dialect } = this.#posix;
    if (failure === -ERRNO.NOTTY || failure === -ERRNO.INVAL) {
      return noLinesError(this.#path);
    }
    const cause = libc.describe(failure);
    const hungUp = libc.ioctl(this.#fd, dialect.requests.TIOCOUTQ, new Int32Array(1)) < 0;
    if (hungUp) return lostError(this.#path, cause);
    return new SerialError("unsupported", `${this.#path} refused a line request (${cause}).`);
  }
}
