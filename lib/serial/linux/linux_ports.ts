import { resolve } from "node:path/posix";
import { lazily } from "../../common/lazily.ts";
import { type Addon, loadAddon } from "../addon.ts";
import { expandGlob } from "../glob.ts";
import type { LocalPorts } from "../local_ports.ts";
import { hasFfi } from "../permissions.ts";
import { loadLibc } from "../posix/libc.ts";
import { LINUX } from "./linux_dialect.ts";
import { openTerminal } from "../posix/open_terminal.ts";
import { Poller } from "../posix/poller.ts";
import { PosixReader } from "../posix/posix_reader.ts";
import { Reading } from "../reader/reader_thread.ts";
import { SerialError } from "../serial_like.ts";
import { DENO_FILES, isRefused } from "../system_files.ts";
import { isSerialTerminal } from "./device_nodes.ts";
import { diagnoseLinux } from "./diagnose.ts";
import { inspectTerminal, nameUsers } from "./inspect_terminal.ts";
import { loadLinuxFiles } from "./libc_files.ts";
import { listSysfsPorts } from "./sysfs_ports.ts";

const NO_SYSFS = "Listing ports reads /sys, which Deno allows only with -A. " +
  "Start the server with -A, or name the ports in SERIAL_PORT.";

export function createLinuxPorts(): LocalPorts {
  const maySeeSysfs = lazily(() => !isRefused("/sys/class"));
  const libc = lazily(loadLibc);
  const files = lazily(() => loadLinuxFiles(libc()));
  const posix = lazily(() => ({ libc: libc(), dialect: LINUX, poller: new Poller(libc(), LINUX) }));
  const reading = new Reading(() => new PosixReader(libc(), LINUX));
  const prepare = (): Promise<[Addon, PosixReader]> => Promise.all([loadAddon(), reading.reader()]);
  return {
    list: () =>
      maySeeSysfs()
        ? Promise.resolve(listSysfsPorts(DENO_FILES))
        : Promise.reject(new SerialError("denied", NO_SYSFS)),
    normalize: (path) => path.startsWith("/") ? resolve(path) : path,
    resolve: (path) => libc().realPath(path),
    expand: (glob) => Promise.resolve(expandGlob(hasFfi() ? files() : DENO_FILES, glob)),
    isTerminal(path): boolean {
      const node = files().status(path);
      return typeof node === "object" && isSerialTerminal(files(), node);
    },
    holderOf: (path) => nameUsers(files(), path),
    diagnose: (path) => diagnoseLinux(files(), path),
    connector: (path) => async (settings, inbox) => {
      const [addon, reader] = await prepare();
      const terminal = await inspectTerminal(libc(), files(), path);
      return openTerminal({ ...posix(), reader }, addon, terminal, settings, inbox);
    },
    prepare: () => prepare().then(() => [posix(), files(), maySeeSysfs()]),
    close: () => reading.close(),
  };
}
