import { type Dialect, termiosFlags } from "../posix/dialect.ts";
import type { Libc } from "../posix/libc.ts";

const FIONREAD = 0x541b;
const TCFLSH = 0x540b;
const TCOFLUSH = 1;
const TCGETS2 = 0x802c542a;
const TCSETS2 = 0x402c542b;
const TIOCGICOUNT = 0x545d;
/** `struct serial_icounter_struct` in words: its size, and where the two counts of losses are. */
const COUNTERS = { words: 20, overrun: 7, bufOverrun: 10 };
const POLLIN = 1;
const POLLOUT = 4;
const BOTHER = 0o10000;
const FLAGS = {
  IXON: 0o2000,
  IXOFF: 0o10000,
  CS6: 0o20,
  CSTOPB: 0o100,
  CREAD: 0o200,
  PARENB: 0o400,
  PARODD: 0o1000,
  CLOCAL: 0o4000,
  CRTSCTS: 0o20000000000,
};
const ECHO = 0o10;
/** `struct termios2` in words, and two of them. */
const TERMIOS_WORDS = 11;
const IFLAG = 0;
const LFLAG = 3;
/** Byte offsets in it. */
const VTIME = 22;
const VMIN = 23;

// deno-fmt-ignore
const NAMED_RATES = [
  50, 75, 110, 134, 150, 200, 300, 600, 1200, 1800, 2400, 4800, 9600, 19200, 38400,
  57600, 115200, 230400, 460800, 500000, 576000, 921600, 1000000, 1152000, 1500000, 2000000,
  2500000, 3000000, 3500000, 4000000,
];

/** The `Bnnn` constant of a rate. They count from 1 to 15, and again above `BOTHER`. */
function rateCode(baudRate: number): number {
  const index = NAMED_RATES.indexOf(baudRate);
  if (index < 0) return BOTHER;
  return index < 15 ? index + 1 : BOTHER + index - 14;
}

/**
 * A fresh terminal echoes from inside `open` on, and no program can change that beforehand. This
 * does the least that ends the echo, and says how many bytes came until then.
 */
export function stopEcho(libc: Libc, fd: number): number {
  const termios = new Uint32Array(TERMIOS_WORDS);
  if (libc.ioctl(fd, TCGETS2, termios) < 0 || !(termios[LFLAG] & ECHO)) return 0;
  termios[IFLAG] = termios[LFLAG] = 0;
  libc.ioctl(fd, TCSETS2, termios);
  // On a UART some of the echo has not left yet.
  LINUX.discardOutput(libc, fd);
  const waiting = new Int32Array(1);
  libc.ioctl(fd, FIONREAD, waiting);
  return waiting[0];
}

/** The constants are those of x86-64 and arm64, the two that Deno runs on. */
export const LINUX = {
  wouldBlock: 11,
  startsWithEcho: true,
  openFlags: 0o2 | 0o400 | 0o4000 | 0o2000000,
  requests: {
    FIOCLEX: 0x5451,
    TIOCEXCL: 0x540c,
    TIOCNXCL: 0x540d,
    TIOCOUTQ: 0x5411,
    TIOCMGET: 0x5415,
    TIOCMSET: 0x5418,
    TIOCSBRK: 0x5427,
    TIOCCBRK: 0x5428,
  },

  async wait(libc, interests) {
    // Each `struct pollfd` is two words: the descriptor, then `events` below `revents`.
    const entries = new Int32Array(new ArrayBuffer(interests.length * 8));
    interests.forEach(({ fd, read, write }, index) => {
      entries[index * 2] = fd;
      entries[index * 2 + 1] = (read ? POLLIN : 0) | (write ? POLLOUT : 0);
    });
    await libc.poll(entries);
    return interests.map(({ fd }, index) => {
      const events = entries[index * 2 + 1] >>> 16;
      return { fd, read: (events & ~POLLOUT) !== 0, write: (events & ~POLLIN) !== 0 };
    });
  },

  configure(libc, fd, settings) {
    const termios = new Uint32Array(TERMIOS_WORDS);
    const result = libc.ioctl(fd, TCGETS2, termios);
    if (result < 0) return result;
    const { input, control } = termiosFlags(settings, FLAGS);
    termios.set([input, 0, control | rateCode(settings.baudRate), 0]);
    termios.fill(settings.baudRate, 9);
    const bytes = new Uint8Array(termios.buffer);
    bytes[VTIME] = 0;
    // With 0, an idle read would look like a hang-up.
    bytes[VMIN] = 1;
    return libc.ioctl(fd, TCSETS2, termios);
  },

  discardOutput: (libc, fd) => void libc.ioctl(fd, TCFLSH, TCOFLUSH),

  overruns(libc, fd) {
    const counts = new Int32Array(new ArrayBuffer(COUNTERS.words * 4));
    if (libc.ioctl(fd, TIOCGICOUNT, counts) < 0) return undefined;
    return counts[COUNTERS.overrun] + counts[COUNTERS.bufOverrun];
  },

  // The addon flushes waiting input at a named rate, and not at the odd one beside it.
  addonBaudRate: (baudRate) => NAMED_RATES.includes(baudRate) ? baudRate + 1 : baudRate,
} satisfies Dialect;
