import { resolve } from "node:path/posix";
import { loadAddon } from "../addon.ts";
import { expandGlob } from "../glob.ts";
import { lazily, type LocalPorts } from "../local_ports.ts";
import { hasFfi } from "../permissions.ts";
import { loadLibc } from "../posix/libc.ts";
import { LINUX } from "./linux_dialect.ts";
import { openTerminal } from "../posix/open_terminal.ts";
import { Poller } from "../posix/poller.ts";
import { DENO_FILES } from "../system_files.ts";
import { isSerialTerminal } from "./device_nodes.ts";
import { diagnoseLinux } from "./diagnose.ts";
import { inspectTerminal } from "./inspect_terminal.ts";
import { loadLinuxFiles } from "./libc_files.ts";
import { listSysfsPorts } from "./sysfs_ports.ts";

export function createLinuxPorts(): LocalPorts {
  const libc = lazily(loadLibc);
  const files = lazily(() => loadLinuxFiles(libc()));
  const posix = lazily(() => ({ libc: libc(), dialect: LINUX, poller: new Poller(libc(), LINUX) }));
  return {
    list: () => Promise.resolve(listSysfsPorts(DENO_FILES)),
    normalize: (path) => path.startsWith("/") ? resolve(path) : path,
    resolve: (path) => libc().realPath(path),
    expand: (glob) => Promise.resolve(expandGlob(hasFfi() ? files() : DENO_FILES, glob)),
    isTerminal(path): boolean {
      const node = files().status(path);
      return typeof node === "object" && isSerialTerminal(files(), node);
    },
    diagnose: (path) => diagnoseLinux(files(), path),
    connector: (path) => async (settings, inbox) => {
      const addon = await loadAddon();
      const terminal = await inspectTerminal(libc(), files(), path);
      return openTerminal(posix(), addon, terminal, settings, inbox);
    },
  };
}
