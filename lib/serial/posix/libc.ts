import { offThread } from "../off_thread.ts";
import { requireFfi } from "../permissions.ts";

/** What a call gave: a count or descriptor, or the negated `errno`. */
export type Result = number;
type Argument = Uint8Array | Int32Array | Uint32Array | number;

/** The system calls that Linux and macOS share. Tests stand in for macOS here. */
export interface Libc {
  open(path: string, flags: number): Result;
  close(fd: number): Result;
  read(fd: number, into: Uint8Array): Result;
  write(fd: number, bytes: Uint8Array): Result;
  pipe(ends: Int32Array): Result;
  flock(fd: number, operation: number): Result;
  ioctl(fd: number, request: number, argument?: Argument): Result;
  /** These three are for calls that may wait for the device. */
  openOffThread(path: string, flags: number): Promise<Result>;
  closeOffThread(fd: number): Promise<unknown>;
  ioctlOffThread(fd: number, request: number, argument?: Argument): Promise<Result>;
  poll(entries: Int32Array): Promise<unknown>;
  select(count: number, readSet: Uint32Array, writeSet: Uint32Array): Promise<number>;
  realPath(path: string): string | undefined;
  describe(failure: Result): string;
}

/** The same on both systems. */
export const ERRNO = {
  PERM: 1,
  NOENT: 2,
  INTR: 4,
  IO: 5,
  ACCES: 13,
  BUSY: 16,
  INVAL: 22,
  NOTTY: 25,
};
export const PATH_MAX = 4096;

const SYSTEMS = {
  linux: { library: "libc.so.6", errno: "__errno_location", select: "select", everyLibrary: 0n },
  darwin: {
    library: "/usr/lib/libSystem.B.dylib",
    errno: "__error",
    // The plain one refuses descriptors from 1024 up.
    select: "select$DARWIN_EXTSN",
    everyLibrary: BigInt.asUintN(64, -2n),
  },
};
export const LIBC = SYSTEMS[Deno.build.os === "darwin" ? "darwin" : "linux"];

const SYMBOLS = {
  errno: { name: LIBC.errno, parameters: [], result: "pointer" },
  dlsym: { parameters: ["pointer", "buffer"], result: "pointer", optional: true },
  open: { parameters: ["buffer", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  openElsewhere: { name: "open", parameters: ["buffer", "i32"], result: "i32", nonblocking: true },
  closeElsewhere: { name: "close", parameters: ["i32"], result: "i32", nonblocking: true },
  // Counts stay far below 2^31, and 64-bit results would each allocate a BigInt.
  read: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  write: { parameters: ["i32", "buffer", "usize"], result: "i32" },
  pipe: { parameters: ["buffer"], result: "i32" },
  flock: { parameters: ["i32", "i32"], result: "i32" },
  ioctl: { type: "pointer" },
  poll: { parameters: ["buffer", "usize", "i32"], result: "i32", nonblocking: true },
  select: {
    name: LIBC.select,
    parameters: ["i32", "buffer", "buffer", "pointer", "pointer"],
    result: "i32",
    nonblocking: true,
  },
  realpath: { parameters: ["buffer", "buffer"], result: "pointer" },
  strerror: { parameters: ["i32"], result: "pointer" },
} as const;

/**
 * `ioctl` is variadic, and Apple silicon takes variadic arguments from the stack. Giving the
 * argument both third and ninth, past the eight registers, suits every calling convention.
 */
const IOCTL = {
  parameters: ["i32", "u64", "u64", "u64", "u64", "u64", "u64", "u64", "u64"],
  result: "i32",
} as const;

export function cString(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(`${text}\0`);
}

export function fromCString(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
}

/** Never unloaded: libc is part of the process anyway. */
export function loadLibc(): Libc {
  requireFfi();
  const c = Deno.dlopen(LIBC.library, SYMBOLS).symbols;
  // A view of this thread's errno, so that no other call comes between a failure and its cause.
  const errno = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(c.errno()!, 4));
  const checked = (result: number): Result => result < 0 ? -errno[0] : result;

  // The `ioctl` that the addon sees, which LD_PRELOAD may have replaced (virtual port drivers do).
  const preloaded = c.dlsym?.(Deno.UnsafePointer.create(LIBC.everyLibrary), cString("ioctl"));
  const address = (preloaded ?? c.ioctl) as Deno.PointerObject<never>;
  const here = new Deno.UnsafeFnPointer(address, IOCTL);
  const elsewhere = new Deno.UnsafeFnPointer(address, { ...IOCTL, nonblocking: true } as const);
  const ioctlArguments = (fd: number, request: number, argument: Argument = 0) => {
    const word = typeof argument === "number"
      ? BigInt(argument)
      : Deno.UnsafePointer.value(Deno.UnsafePointer.of(own(argument)));
    return [fd, BigInt(request), word, 0n, 0n, 0n, 0n, 0n, word] as const;
  };
  const ioctl: Libc["ioctl"] = (...call) => checked(here.call(...ioctlArguments(...call)));
  const open: Libc["open"] = (path, flags) => checked(c.open(cString(path), flags));
  const resolved = new Uint8Array(PATH_MAX);

  return {
    open,
    close: (fd) => checked(c.close(fd)),
    read: (fd, into) => checked(c.read(fd, own(into), BigInt(into.length))),
    write: (fd, bytes) => checked(c.write(fd, own(bytes), BigInt(bytes.length))),
    pipe: (ends) => checked(c.pipe(own(ends))),
    flock: (fd, operation) => checked(c.flock(fd, operation)),
    ioctl,
    openOffThread: (path, flags) =>
      offThread(() => c.openElsewhere(cString(path), flags), () => open(path, flags), -ERRNO.IO),
    closeOffThread: (fd) => c.closeElsewhere(fd),
    ioctlOffThread: (...call) =>
      offThread(() => elsewhere.call(...ioctlArguments(...call)), () => ioctl(...call), -ERRNO.IO),
    poll: (entries) => c.poll(own(entries), BigInt(entries.length / 2), -1),
    select: (count, readSet, writeSet) => c.select(count, own(readSet), own(writeSet), null, null),
    realPath(path): string | undefined {
      if (path.includes("\0")) return undefined;
      return c.realpath(cString(path), resolved) ? fromCString(resolved) : undefined;
    },
    describe: (failure) => Deno.UnsafePointerView.getCString(c.strerror(-failure)!),
  };
}

/** FFI's types refuse views that might be of shared memory. These never are. */
function own(view: ArrayBufferView): ArrayBufferView<ArrayBuffer> {
  return view as ArrayBufferView<ArrayBuffer>;
}
