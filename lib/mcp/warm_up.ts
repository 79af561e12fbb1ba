import process from "node:process";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { App } from "../app.ts";
import { delay } from "../common/time.ts";
import { isUrl } from "../serial/port_url.ts";
import { existingFile } from "../session/local/file_roots.ts";

/**
 * Loads what the first call needs while the model is still thinking. It opens and binds nothing,
 * and leaves any failure for that call to report. `signal` stops the rehearsals, which would hold up
 * a real call or the exit.
 */
export async function warmUp(app: App, signal: AbortSignal): Promise<void> {
  const { driver, settings: { ports } } = app;
  const needsDriver = ports.length === 0 || ports.some(({ path }) => !isUrl(path));
  await import("../tools/all_tools.ts");
  await Promise.allSettled([
    needsDriver && driver.prepare?.(),
    import("../host/host_server.ts"),
    // Deno loads the code behind these at their first mention.
    Deno.serve,
    Response,
    import("../host/host_client.ts"),
    import("../session/summary.ts"),
    import("../render/digest/summary.ts"),
  ]);
  await rehearseAll(app, signal).catch(() => {});
  if (!process.stdin.readableEnded) freeLoadersMemory();
}

async function rehearseAll(app: App, signal: AbortSignal): Promise<void> {
  await delay(0, signal);
  await (await import("./rehearsal.ts")).rehearse(app, signal);
  await delay(0, signal);
  await rehearseWithElf(app);
}

/** A server with no ELF loads nothing for one. */
async function rehearseWithElf({ settings, connection }: App): Promise<void> {
  const { elf: [given], given: names } = settings;
  const boards = names.includes("elf") ? [] : (await connection.project.read()).boards;
  const ofProject = boards.find(({ elf }) => elf)?.elf;
  const path = given?.path ?? (ofProject && await existingFile(ofProject, settings));
  if (path) await (await import("./crash_rehearsal.ts")).rehearseCrash(path);
}

/** Loading grows V8's young generation by some 15 MB, which an idle process would keep. */
function freeLoadersMemory(): void {
  setFlagsFromString("--expose-gc");
  runInNewContext("globalThis.gc")?.();
}
