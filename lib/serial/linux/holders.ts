import { setImmediate } from "node:timers/promises";
import { escapeControls } from "../../common/text.ts";
import type { Process } from "../open_errors.ts";
import type { SystemFiles } from "../system_files.ts";

export interface Holder extends Process {
  /** It has an advisory lock on the port. */
  locks: boolean;
  /** It is waiting in `read` on the port right now. */
  reads: boolean;
  /** It is the board's end of a pseudo-terminal, which often keeps our end open too. */
  isFarEnd: boolean;
}

const SLICE_MS = 4;
const READ_SYSCALL = Deno.build.arch === "aarch64" ? 63 : 0;

export function processIds(files: SystemFiles): number[] {
  return files.list("/proc").map(Number).filter(Number.isInteger);
}

export function processName(files: SystemFiles, pid: number): string {
  return escapeControls(files.readText(`/proc/${pid}/comm`)?.trim() ?? "a process");
}

interface Descriptor {
  pid: number;
  fd: number;
  target: string;
}

/** Reading /proc is slow, so those who ask before a scan has begun share it. */
const upcomingScans = new WeakMap<SystemFiles, Promise<Descriptor[]>>();

function openFiles(files: SystemFiles): Promise<Descriptor[]> {
  const scan = upcomingScans.get(files) ?? setImmediate().then(() => {
    upcomingScans.delete(files);
    return scanDescriptors(files);
  });
  upcomingScans.set(files, scan);
  return scan;
}

async function scanDescriptors(files: SystemFiles): Promise<Descriptor[]> {
  const descriptors: Descriptor[] = [];
  let sliceEnd = performance.now() + SLICE_MS;
  for (const pid of processIds(files)) {
    for (const fd of files.list(`/proc/${pid}/fd`)) {
      const target = files.readLink(`/proc/${pid}/fd/${fd}`);
      if (target?.startsWith("/")) descriptors.push({ pid, fd: Number(fd), target });
    }
    if (performance.now() < sliceEnd) continue;
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
  return descriptors;
}

/** The processes that have a node open. Those of other users are only visible to root. */
export async function findHolders(files: SystemFiles, node: string): Promise<Holder[]> {
  const ptyIndex = /^\/dev\/pts\/(\d+)$/.exec(node)?.[1];
  const all = await openFiles(files);
  const descriptors = all.filter(({ target }) => target === node);
  const isMaster = ({ pid, fd, target }: Descriptor): boolean =>
    target.endsWith("/ptmx") && descriptors.some((holder) => holder.pid === pid) &&
    !!files.readText(`/proc/${pid}/fdinfo/${fd}`)?.includes(`tty-index:\t${ptyIndex}\n`);
  const masters = new Set(ptyIndex ? all.filter(isMaster).map(({ pid }) => pid) : []);
  // A child of the far end that inherited the descriptor has it under the same number.
  const farEndFds = descriptors.filter(({ pid }) => masters.has(pid)).map(({ fd }) => fd);
  return descriptors.map(({ pid, fd }) => {
    const syscall = files.readText(`/proc/${pid}/syscall`) ?? "";
    return {
      pid,
      name: processName(files, pid),
      locks: /^lock:/m.test(files.readText(`/proc/${pid}/fdinfo/${fd}`) ?? ""),
      reads: syscall.startsWith(`${READ_SYSCALL} 0x${fd.toString(16)} `),
      isFarEnd: masters.has(pid) || farEndFds.includes(fd),
    };
  });
}
