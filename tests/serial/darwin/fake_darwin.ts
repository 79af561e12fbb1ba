import assert from "node:assert/strict";
import type { Addon } from "../../../lib/serial/addon.ts";
import { createDarwinPorts, type Darwin } from "../../../lib/serial/darwin/darwin_ports.ts";
import { LINUX } from "../../../lib/serial/linux/linux_dialect.ts";
import type { Libc } from "../../../lib/serial/posix/libc.ts";
import { openPty, sharedPosix } from "../../support/pty.ts";
import { plainDriver } from "../helpers.ts";

export const NODE = "/dev/cu.usbmodem7";
export const HELD_NODE = "/dev/cu.usbserial-130";
const [VOID, OUT, IN] = [0x20000000, 0x40000000, 0x80000000];
const request = (direction: number, group: string, number: number, size = 0) =>
  (direction | size << 16 | group.charCodeAt(0) << 8 | number) >>> 0;

/**
 * macOS's system calls over a Linux pseudo-terminal. Request numbers are built as `sys/ioccom.h`
 * builds them. `select` is the real one, since `fd_set` is laid out alike; `poll` is refused.
 */
export function fakeDarwin(parts: Partial<Darwin> = {}) {
  const { libc: real } = sharedPosix();
  const pty = openPty();
  const state = {
    termios: new Uint8Array(72),
    speed: 0,
    lines: 0x6,
    unsent: 0,
    calls: [] as string[],
  };
  const speedOf = (bytes: Uint8Array, at: number) =>
    Number(new DataView(bytes.buffer).getBigUint64(at, true));
  const requests: [number, string, (bytes: Uint8Array, words: Int32Array) => unknown][] = [
    [request(VOID, "f", 1), "FIOCLEX", () => {}],
    [request(VOID, "t", 13), "TIOCEXCL", () => {}],
    [request(VOID, "t", 14), "TIOCNXCL", () => {}],
    [request(VOID, "t", 122), "TIOCCBRK", () => {}],
    [request(VOID, "t", 123), "TIOCSBRK", () => {}],
    [request(IN, "t", 16, 4), "TIOCFLUSH", (_, [queues]) => queues === 2 && (state.unsent = 0)],
    [request(OUT, "t", 19, 72), "TIOCGETA", (bytes) => bytes.set(state.termios)],
    [request(IN, "t", 20, 72), "TIOCSETA", (bytes) => {
      state.termios.set(bytes);
      state.speed = speedOf(bytes, 64);
      assert.equal(115200 * 2 % state.speed, 0, "termios takes only the named rates");
    }],
    [request(IN, "T", 2, 8), "IOSSIOSPEED", (bytes) => state.speed = speedOf(bytes, 0)],
    [request(OUT, "t", 106, 4), "TIOCMGET", (_, words) => words[0] = state.lines | 0x100],
    [request(IN, "t", 109, 4), "TIOCMSET", (_, [lines]) => state.lines = lines & 0x6],
    [request(OUT, "t", 115, 4), "TIOCOUTQ", (_, words) => words[0] = state.unsent],
  ];
  const ioctl: Libc["ioctl"] = (_fd, number, argument) => {
    const [, name, handle] = requests.find(([known]) => known === number)!;
    const buffer = typeof argument === "object" ? argument.buffer : new ArrayBuffer(0);
    assert.equal(buffer.byteLength, number >>> 16 & 0x1fff, name);
    state.calls.push(name);
    handle(new Uint8Array(buffer), new Int32Array(buffer));
    return 0;
  };
  const translated = (result: number) => result === -LINUX.wouldBlock ? -35 : result;
  const libc: Libc = {
    ...real,
    open: () => assert.fail("an open may wait 2 s, so it belongs on another thread"),
    openOffThread(path, flags) {
      assert.deepEqual([path, flags], [NODE, 0x1020006]);
      return real.openOffThread(pty.path, LINUX.openFlags);
    },
    read: (fd, into) => translated(real.read(fd, into)),
    write: (fd, bytes) => translated(real.write(fd, bytes)),
    flock: (fd, operation) => translated(real.flock(fd, operation)),
    ioctl(fd, number, argument) {
      const result = ioctl(fd, number, argument);
      assert.doesNotMatch(state.calls.at(-1)!, /SET|SPEED|BRK/, "it waits for the device");
      return result;
    },
    ioctlOffThread: (...call) => Promise.resolve(ioctl(...call)),
    poll: () => assert.fail("poll does not support devices"),
    realPath: (path) => [NODE, HELD_NODE, "/dev/null"].includes(path) ? path : undefined,
  };
  const addon: Addon = {
    list: () => assert.fail("the addon's listing leaks"),
    open() {
      const fd = real.open(pty.path, LINUX.openFlags);
      assert.equal(real.flock(fd, 2 | 4), 0);
      return Promise.resolve({ fd, close: () => Promise.resolve(void real.close(fd)) });
    },
  };
  const driver = plainDriver(createDarwinPorts({
    loadLibc: () => libc,
    loadAddon: () => Promise.resolve(addon),
    loadListing: () => () => [{ path: NODE }],
    loadHolderFinder: () => () => Promise.resolve([]),
    ...parts,
  }, false));
  return { driver, pty, state, [Symbol.asyncDispose]: pty.close };
}
