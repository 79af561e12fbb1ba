import { cString, ERRNO, LIBC, type Libc, PATH_MAX } from "../posix/libc.ts";
import type { SystemFiles } from "../system_files.ts";

export interface NodeStatus {
  isCharacterDevice: boolean;
  permissions: number;
  groupId: number;
  major: number;
  minor: number;
}

export interface LinuxFiles extends SystemFiles {
  /** Links are followed. `denied` means that a folder on the way may not be entered. */
  status(path: string): NodeStatus | "denied" | undefined;
  mayReadAndWrite(path: string): boolean;
}

const AT_FDCWD = -100;
const STATX_BASIC_STATS = 0x7ff;
const READ_AND_WRITE = 4 | 2;
/** O_RDONLY, O_NONBLOCK and O_CLOEXEC. */
const READ_FLAGS = 0o4000 | 0o2000000;
const O_PATH = 0o10000000;
const MAX_TEXT_BYTES = 1024 * 1024;
const DIRENT_NAME_OFFSET = 19;

const SYMBOLS = {
  opendir: { parameters: ["buffer"], result: "pointer" },
  readdir: { parameters: ["pointer"], result: "pointer" },
  closedir: { parameters: ["pointer"], result: "i32" },
  readlink: { parameters: ["buffer", "buffer", "usize"], result: "i32" },
  access: { parameters: ["buffer", "i32"], result: "i32" },
  // Unlike `stat`, its structure is the same on every CPU.
  statx: { parameters: ["i32", "buffer", "i32", "u32", "buffer"], result: "i32" },
} as const;

/** Through libc, because Deno refuses `/dev` and `/proc` unless it has every permission. */
export function loadLinuxFiles(libc: Libc): LinuxFiles {
  const c = Deno.dlopen(LIBC.library, SYMBOLS).symbols;
  const scratch = new Uint8Array(PATH_MAX);
  const decoder = new TextDecoder();
  return {
    realPath: libc.realPath,
    mayReadAndWrite: (path) => c.access(cString(path), READ_AND_WRITE) === 0,

    list(folder): string[] {
      const stream = c.opendir(cString(folder));
      if (!stream) return [];
      const names: string[] = [];
      for (let entry; (entry = c.readdir(stream));) {
        names.push(Deno.UnsafePointerView.getCString(entry, DIRENT_NAME_OFFSET));
      }
      c.closedir(stream);
      return names.filter((name) => name !== "." && name !== "..");
    },

    readText(path): string | undefined {
      const fd = libc.open(path, READ_FLAGS);
      if (fd < 0) return undefined;
      let text = "";
      for (let count; text.length < MAX_TEXT_BYTES && (count = libc.read(fd, scratch)) > 0;) {
        text += decoder.decode(scratch.subarray(0, count), { stream: true });
      }
      libc.close(fd);
      return text + decoder.decode();
    },

    readLink(path): string | undefined {
      const length = c.readlink(cString(path), scratch, BigInt(scratch.length));
      return length < 0 ? undefined : decoder.decode(scratch.subarray(0, length));
    },

    status(path): NodeStatus | "denied" | undefined {
      if (path.includes("\0")) return undefined;
      // With O_PATH the device itself is not opened.
      const handle = libc.open(path, O_PATH | READ_FLAGS);
      if (handle < 0) return handle === -ERRNO.ACCES ? "denied" : undefined;
      libc.close(handle);
      if (c.statx(AT_FDCWD, cString(path), 0, STATX_BASIC_STATS, scratch) < 0) return undefined;
      const statx = new DataView(scratch.buffer);
      const mode = statx.getUint16(28, true);
      return {
        isCharacterDevice: (mode & 0o170000) === 0o020000,
        permissions: mode & 0o777,
        groupId: statx.getUint32(24, true),
        major: statx.getUint32(128, true),
        minor: statx.getUint32(132, true),
      };
    },
  };
}
