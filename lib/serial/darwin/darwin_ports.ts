import { resolve } from "node:path/posix";
import { lazily } from "../../common/lazily.ts";
import type { Addon } from "../addon.ts";
import { expandGlob, matchesGlob } from "../glob.ts";
import type { LocalPorts } from "../local_ports.ts";
import {
  busyError,
  missingError,
  nameHolders,
  notAPortError,
  type Process,
} from "../open_errors.ts";
import type { Libc } from "../posix/libc.ts";
import { openTerminal } from "../posix/open_terminal.ts";
import { Poller } from "../posix/poller.ts";
import { PosixReader } from "../posix/posix_reader.ts";
import { Reading } from "../reader/reader_thread.ts";
import type { SerialPortInfo } from "../serial_like.ts";
import { DENO_FILES } from "../system_files.ts";
import { DARWIN } from "./darwin_dialect.ts";

const TERMINAL = /^\/dev\/(cu\.|tty\.|ttys\d)/;
const PSEUDO_TERMINAL = /^\/dev\/ttys\d/;

/** Each part of macOS that the driver uses, loaded when it is first needed. */
export interface Darwin {
  loadLibc(): Libc;
  loadAddon(): Promise<Addon>;
  loadListing(): () => SerialPortInfo[];
  loadHolderFinder(): (node: string) => Promise<Process[]>;
}

/** Each port has two nodes, and `tty.*` may wait for a carrier that no board sends. */
function normalize(path: string): string {
  return path.startsWith("/") ? resolve(path).replace(/^\/dev\/tty\./, "/dev/cu.") : path;
}

/** A stand-in for macOS exists only on its own thread, and so passes `onThread` as false. */
export function createDarwinPorts(
  { loadLibc, loadAddon, loadListing, loadHolderFinder }: Darwin,
  onThread: boolean = true,
): LocalPorts {
  const libc = lazily(loadLibc);
  const poller = lazily(() => new Poller(libc(), DARWIN));
  const reading = new Reading(() => new PosixReader(libc(), DARWIN), onThread);
  const prepare = (): Promise<[Addon, PosixReader]> => Promise.all([loadAddon(), reading.reader()]);
  const listing = lazily(loadListing);
  const list = (): Promise<SerialPortInfo[]> => Promise.try(() => listing()());
  const holderFinder = lazily(loadHolderFinder);
  // pyserial and avrdude take no lock. The far end of a pseudo-terminal may keep it open unused.
  const nameUsers = async (node: string | undefined): Promise<string | undefined> => {
    if (!node || PSEUDO_TERMINAL.test(node)) return undefined;
    const nodes = [node, node.replace(/^\/dev\/cu\./, "/dev/tty.")];
    const holders = await Promise.all(nodes.map((path) => holderFinder()(path)));
    return nameHolders(holders.flat()) || undefined;
  };
  const nodeOf = (path: string): string | undefined => {
    const node = libc().realPath(normalize(path));
    return node && normalize(node);
  };
  return {
    list,
    normalize,
    resolve: nodeOf,
    async expand(glob): Promise<string[]> {
      // The listing still works where Deno's sandbox hides /dev.
      const wanted = normalize(glob);
      const listed = (await list()).map(({ path }) => path).filter((p) => matchesGlob(wanted, p));
      return [...new Set([...expandGlob(DENO_FILES, wanted).map(normalize), ...listed])];
    },
    isTerminal: (path) => TERMINAL.test(nodeOf(path) ?? ""),
    holderOf: (path) => nameUsers(nodeOf(path)),
    connector: (path) => async (settings, inbox) => {
      const [addon, reader] = await prepare();
      const node = nodeOf(path);
      if (!node) throw missingError(path);
      if (!TERMINAL.test(node)) throw notAPortError(path);
      const users = await nameUsers(node);
      if (users) throw busyError(path, users);
      const terminal = {
        path: node,
        holder: `another program ("sudo lsof ${node}" names it)`,
        explainDenied: () => `No permission to open ${node}. See its owner with "ls -l ${node}".`,
      };
      const posix = { libc: libc(), dialect: DARWIN, poller: poller(), reader };
      return openTerminal(posix, addon, terminal, settings, inbox);
    },
    prepare,
    close: () => reading.close(),
  };
}
