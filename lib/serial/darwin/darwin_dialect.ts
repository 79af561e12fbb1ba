import { type Dialect, termiosFlags } from "../posix/dialect.ts";

const TIOCGETA = 0x40487413;
const TIOCSETA = 0x80487414;
const TIOCFLUSH = 0x80047410;
const IOSSIOSPEED = 0x80085402;
const FWRITE = 2;
const FLAGS = {
  IXON: 0x200,
  IXOFF: 0x400,
  CS6: 0x100,
  CSTOPB: 0x400,
  CREAD: 0x800,
  PARENB: 0x1000,
  PARODD: 0x2000,
  CLOCAL: 0x8000,
  CRTSCTS: 0x30000,
};
/** `struct termios` in 32-bit words: four 64-bit flags, `c_cc`, then two 64-bit speeds. */
const TERMIOS_WORDS = 18;
const SPEEDS_WORD = 14;
const VMIN_BYTE = 32 + 16;
/** Drivers refuse other rates in `termios`, and take them through `IOSSIOSPEED`. */
const NAMED_RATES = [300, 600, 1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200, 230400];

export const DARWIN: Dialect = {
  wouldBlock: 35,
  startsWithEcho: false,
  openFlags: 0x2 | 0x20000 | 0x4 | 0x1000000,
  requests: {
    FIOCLEX: 0x20006601,
    TIOCEXCL: 0x2000740d,
    TIOCNXCL: 0x2000740e,
    TIOCOUTQ: 0x40047473,
    TIOCMGET: 0x4004746a,
    TIOCMSET: 0x8004746d,
    TIOCSBRK: 0x2000747b,
    TIOCCBRK: 0x2000747a,
  },

  // Not `poll`, which does not support devices on macOS.
  async wait(libc, interests) {
    const count = Math.max(...interests.map(({ fd }) => fd)) + 1;
    const newSet = () => new Uint32Array(new ArrayBuffer(Math.ceil(count / 64) * 8));
    const [readSet, writeSet] = [newSet(), newSet()];
    for (const { fd, read, write } of interests) {
      if (read) readSet[fd >> 5] |= 1 << fd % 32;
      if (write) writeSet[fd >> 5] |= 1 << fd % 32;
    }
    // After a failure every port is tried, and its own read or write tells if it is gone.
    if (await libc.select(count, readSet, writeSet) < 0) return interests;
    const has = (set: Uint32Array, fd: number): boolean => (set[fd >> 5] & 1 << fd % 32) !== 0;
    return interests.map(({ fd }) => ({ fd, read: has(readSet, fd), write: has(writeSet, fd) }));
  },

  async configure(libc, fd, settings) {
    const termios = new Uint32Array(new ArrayBuffer(TERMIOS_WORDS * 4));
    const got = libc.ioctl(fd, TIOCGETA, termios);
    if (got < 0) return got;
    const { input, control } = termiosFlags(settings, FLAGS);
    const isNamed = NAMED_RATES.includes(settings.baudRate);
    const speed = isNamed ? settings.baudRate : 9600;
    termios.set([input, 0, 0, 0, control, 0, 0, 0]);
    termios.set([speed, 0, speed, 0], SPEEDS_WORD);
    new Uint8Array(termios.buffer).set([1, 0], VMIN_BYTE);
    const set = await libc.ioctlOffThread(fd, TIOCSETA, termios);
    if (set < 0 || isNamed) return set;
    return await libc.ioctlOffThread(fd, IOSSIOSPEED, Uint32Array.of(settings.baudRate, 0));
  },

  discardOutput: (libc, fd) => void libc.ioctl(fd, TIOCFLUSH, Int32Array.of(FWRITE)),

  // Here the addon flushes at every rate.
  addonBaudRate: (baudRate) => baudRate,
};
