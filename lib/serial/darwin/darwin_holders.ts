import { escapeControls } from "../../common/text.ts";
import { requireFfi } from "../permissions.ts";
import { cString, fromCString, LIBC } from "../posix/libc.ts";
import type { Process } from "../open_errors.ts";

const SYMBOLS = {
  // It walks the open files of every process, which takes tens of milliseconds.
  proc_listpidspath: {
    parameters: ["u32", "u32", "buffer", "u32", "buffer", "i32"],
    result: "i32",
    nonblocking: true,
  },
  proc_name: { parameters: ["i32", "buffer", "u32"], result: "i32" },
} as const;
const PROC_ALL_PIDS = 1;
/** Leaves out those that only watch the file for changes. */
const EXCLUDE_EVTONLY = 2;
const MOST_HOLDERS = 64;
const NAME_BYTES = 256;

/** Finds the processes that have a node open. Those of other users are only visible to root. */
export function loadHolderFinder(library = LIBC.library): (node: string) => Promise<Process[]> {
  requireFfi();
  const c = Deno.dlopen(library, SYMBOLS).symbols;
  return async (node) => {
    const pids = new Int32Array(MOST_HOLDERS);
    const path = cString(node);
    const size = pids.byteLength;
    const bytes = await c.proc_listpidspath(PROC_ALL_PIDS, 0, path, EXCLUDE_EVTONLY, pids, size);
    return [...pids.subarray(0, Math.max(0, bytes) / pids.BYTES_PER_ELEMENT)].map((pid) => {
      const name = new Uint8Array(NAME_BYTES);
      c.proc_name(pid, name, NAME_BYTES);
      return { pid, name: escapeControls(fromCString(name)) || "a process" };
    });
  };
}
