import { busyError, missingError, nameHolders, notAPortError } from "../open_errors.ts";
import type { Libc } from "../posix/libc.ts";
import type { Terminal } from "../posix/open_terminal.ts";
import { SerialError } from "../serial_like.ts";
import { explainDenied, isPseudoTerminal, isSerialTerminal } from "./device_nodes.ts";
import { findHolders, type Holder } from "./holders.ts";
import type { LinuxFiles, NodeStatus } from "./libc_files.ts";
import { stopEcho } from "./linux_dialect.ts";

const TIOCGEXCL = 0x80045440;
const NO_DESCRIPTOR = -1;

/** Emulators and bridges keep a pseudo-terminal open without using it, so there only use counts. */
function usersAmong(holders: Holder[], node: NodeStatus): Holder[] {
  return holders.filter(({ locks, reads }) => locks || reads || !isPseudoTerminal(node));
}

export async function nameUsers(files: LinuxFiles, path: string): Promise<string | undefined> {
  const node = files.status(path);
  if (typeof node !== "object") return undefined;
  const holders = await findHolders(files, files.realPath(path) ?? path);
  return nameHolders(usersAmong(holders, node)) || undefined;
}

/**
 * Refuses a port that is missing, no port, or visibly held, without opening it: on Linux even a
 * second open raises DTR and RTS, in the middle of whatever its holder is doing.
 */
export async function inspectTerminal(
  libc: Libc,
  files: LinuxFiles,
  path: string,
): Promise<Terminal> {
  const node = files.status(path);
  if (node === undefined) throw missingError(path);
  if (node === "denied") throw new SerialError("denied", explainDenied(files, path));
  if (!isSerialTerminal(files, node)) throw notAPortError(path);

  const holders = await findHolders(files, files.realPath(path) ?? path);
  const users = usersAmong(holders, node);
  if (users.length > 0) throw busyError(path, nameHolders(users));

  const others = holders.filter(({ isFarEnd }) => !isFarEnd);
  const terminal: Terminal = {
    path,
    holder: nameHolders(others) || `another program ("sudo fuser -v ${path}" names it)`,
    explainDenied: () => explainDenied(files, path),
    isClaimed(fd): boolean {
      const exclusive = new Int32Array(1);
      libc.ioctl(fd, TIOCGEXCL, exclusive);
      // On a pseudo-terminal the flag outlives a holder that was killed.
      return exclusive[0] !== 0 && (others.length > 0 || !isPseudoTerminal(node));
    },
    // What a pseudo-terminal has echoed, it did before it was opened here.
    stopEcho: isPseudoTerminal(node) ? undefined : (fd) => stopEcho(libc, fd),
  };
  // These run between the open and the end of the echo. A dry run has them compiled by then.
  terminal.isClaimed!(NO_DESCRIPTOR);
  terminal.stopEcho?.(NO_DESCRIPTOR);
  return terminal;
}
