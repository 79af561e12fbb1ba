import type { SystemFiles } from "../system_files.ts";
import type { LinuxFiles, NodeStatus } from "./libc_files.ts";

/** A row of `/proc/tty/drivers`: name, node, major, minors and type. */
const DRIVER_ROW = /(\d+) +(\d+)(?:-(\d+))? +(\S+)$/gm;
/** `/dev/tty`, `/dev/ptmx` and the screen's consoles are terminals, but no board is behind them. */
const NOT_A_PORT = /^(system|console|pty:master)/;

export function isPseudoTerminal({ major }: NodeStatus): boolean {
  return major >= 136 && major <= 143;
}

/** Asks the kernel's table, because merely opening some devices acts: a watchdog starts to count. */
export function isSerialTerminal(files: SystemFiles, node: NodeStatus): boolean {
  if (!node.isCharacterDevice) return false;
  if (isPseudoTerminal(node)) return true;
  const drivers = files.readText("/proc/tty/drivers");
  if (drivers === undefined) {
    return files.readLink(`/sys/dev/char/${node.major}:${node.minor}/subsystem`)
      ?.endsWith("/tty") ?? false;
  }
  return drivers.matchAll(DRIVER_ROW).some(([, major, first, last = first, type]) =>
    Number(major) === node.major && Number(first) <= node.minor && node.minor <= Number(last) &&
    !NOT_A_PORT.test(type)
  );
}

/** Why this process may not open a node, and the one step that mends it. */
export function explainDenied(files: LinuxFiles, path: string): string {
  const start = `No permission to open ${path}`;
  const node = files.status(path);
  if (typeof node !== "object") return `${start}: this user may not enter a folder above it.`;
  if (files.mayReadAndWrite(path)) {
    return `${start}: a container or sandbox blocks it. Pass the device in (docker --device).`;
  }
  const group = (files.readText("/etc/group") ?? "").split("\n").map((row) => row.split(":"))
    .find((fields) => fields[2] === String(node.groupId))?.[0] ?? String(node.groupId);
  const mode = node.permissions.toString(8).padStart(3, "0");
  const facts = `${start} (group ${group}, mode ${mode})`;
  if ((node.permissions & 0o060) !== 0o060 || node.groupId === 0) {
    return `${facts}. Give it to a group of yours with a udev rule: GROUP="dialout", MODE="0660".`;
  }
  return `${facts}. Run "sudo usermod -aG ${group} $USER", then log out and in again.`;
}
