import type { LineSettings } from "../connection.ts";
import type { Libc, Result } from "./libc.ts";

export interface Interest {
  fd: number;
  read: boolean;
  write: boolean;
}

/** All that differs between Linux and macOS on an open terminal. */
export interface Dialect {
  /** EAGAIN. */
  wouldBlock: number;
  /** O_RDWR, O_NOCTTY, O_NONBLOCK and O_CLOEXEC. */
  openFlags: number;
  requests: Record<
    | "FIOCLEX"
    | "TIOCEXCL"
    | "TIOCNXCL"
    | "TIOCOUTQ"
    | "TIOCMGET"
    | "TIOCMSET"
    | "TIOCSBRK"
    | "TIOCCBRK",
    number
  >;
  /** Whether a fresh terminal sends back what it receives, until `configure` makes it raw. */
  startsWithEcho: boolean;
  /** Waits off the main thread, and says what each descriptor is ready for. A hang-up is both. */
  wait(libc: Libc, interests: Interest[]): Promise<Interest[]>;
  /** Raw mode with these settings and without HUPCL, so that DTR stays up. Flushes nothing. */
  configure(libc: Libc, fd: number, settings: LineSettings): Result | Promise<Result>;
  discardOutput(libc: Libc, fd: number): void;
  /** How often the UART or the driver has dropped input, if the driver counts that. */
  overruns?(libc: Libc, fd: number): number | undefined;
  /** The rate at which the addon opens the port before `configure` sets the real one. */
  addonBaudRate(baudRate: number): number;
}

type Flag = "IXON" | "IXOFF" | "CS6" | "CSTOPB" | "CREAD" | "PARENB" | "PARODD" | "CLOCAL";
const IGNPAR = 4;

/** The `c_iflag` and `c_cflag` of raw mode, from one system's constants. */
export function termiosFlags(
  { dataBits, stopBits, parity, flowControl }: LineSettings,
  bits: Record<Flag | "CRTSCTS", number>,
): { input: number; control: number } {
  const control = bits.CREAD | bits.CLOCAL | (dataBits - 5) * bits.CS6 |
    (stopBits === 2 ? bits.CSTOPB : 0) |
    (parity === "none" ? 0 : bits.PARENB) |
    (parity === "odd" ? bits.PARODD : 0) |
    (flowControl === "hardware" ? bits.CRTSCTS : 0);
  const input = IGNPAR | (flowControl === "software" ? bits.IXON | bits.IXOFF : 0);
  return { input, control: control >>> 0 };
}
