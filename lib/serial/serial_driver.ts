import type { SerialLike, SerialPortInfo } from "./serial_like.ts";

/** The machine's serial ports. Tests pass their own to stand in for USB. */
export interface SerialDriver {
  /** Opens nothing, and is cheap enough to call many times a second. Rejects if it may not look. */
  list(): Promise<SerialPortInfo[]>;
  /** One spelling per port (`com12` and `\\.\COM12`, `tty.*` and `cu.*`). Links are kept. */
  normalize(path: string): string;
  /** The node that a path names now, links followed, or undefined if there is none. */
  resolve(path: string): string | undefined;
  /** The paths that a glob such as `/dev/ttyUSB*` matches now. */
  expand(glob: string): Promise<string[]>;
  /** Whether a path is a terminal device. Does not open it. */
  isTerminal(path: string): boolean;
  /** A closed port, for a device path or a `tcp://`, `socket://`, `rfc2217://` or `sim://` URL. */
  create(info: SerialPortInfo): SerialLike;
  /** The programs that keep a port from being opened, where that shows without opening it. */
  holderOf(path: string): Promise<string | undefined>;
  /** What on this machine may keep a port (or, with no path, any port) from working. */
  diagnose(path?: string): Promise<string[]>;
  /** Loads what opening a local port needs, and opens none. */
  prepare?(): Promise<unknown>;
  /** Frees what the ports shared, once they are all closed. */
  close(): Promise<void>;
}
