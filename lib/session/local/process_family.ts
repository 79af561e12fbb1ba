/**
 * Stops a program and all that it started, such as `esptool` under `make`. A process group would
 * need a new session, whose leader can get the board's port as its terminal and die at an unplug.
 */
import { settlesWithin } from "../../common/waiting.ts";
import { isGranted } from "../../serial/permissions.ts";
import { DENO_FILES } from "../../serial/system_files.ts";

/** How long they get to end after SIGTERM. */
const KILL_AFTER_MS = 300;

/** `ended` settles once they all seem gone, which saves the rest of the wait. */
export async function stopFamily(child: Deno.ChildProcess, ended: Promise<unknown>): Promise<void> {
  // A narrowed --allow-run reaches only the program itself.
  const reachesOthers = isGranted({ name: "run" });
  if (reachesOthers && Deno.build.os === "windows") {
    await outputOf("taskkill", ["/T", "/F", "/PID", String(child.pid)]);
  }
  let descendants: number[] = [];
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    if (reachesOthers) descendants = await descendantsOf(child.pid, descendants);
    unlessGone(() => child.kill(signal));
    for (const pid of descendants) unlessGone(() => Deno.kill(pid, signal));
    await settlesWithin(KILL_AFTER_MS, ended);
  }
}

/** `known` are kept, since those whose parent has died no longer hang below the root. */
async function descendantsOf(root: number, known: number[]): Promise<number[]> {
  const processes = await processesWithParents();
  const family = new Set([root, ...known]);
  for (const member of family) {
    for (const [pid, parent] of processes) if (parent === member) family.add(pid);
  }
  return [...family].slice(1);
}

async function processesWithParents(): Promise<number[][]> {
  if (Deno.build.os === "windows") return [];
  const rows = Deno.build.os === "linux"
    // A row is `pid (name) state parent …`, and the name may hold anything.
    ? DENO_FILES.list("/proc").filter(Number).map((pid) =>
      DENO_FILES.readText(`/proc/${pid}/stat`)?.replace(/\(.*\) \S/s, "") ?? ""
    )
    : (await outputOf("ps", ["-A", "-o", "pid=", "-o", "ppid="])).split("\n");
  return rows.map((row) => row.trim().split(/\s+/, 2).map(Number));
}

async function outputOf(program: string, args: string[]): Promise<string> {
  try {
    return new TextDecoder().decode((await new Deno.Command(program, { args }).output()).stdout);
  } catch {
    return "";
  }
}

function unlessGone(kill: () => void): void {
  try {
    kill();
  } catch {
    // It has ended already.
  }
}
