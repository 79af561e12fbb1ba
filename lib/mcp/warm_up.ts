import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { App } from "../app.ts";
import { isUrl } from "../serial/port_url.ts";

/**
 * Loads what the first call needs while the model is still thinking. It opens and binds nothing,
 * and leaves any failure for that call to report.
 */
export async function warmUp(app: App): Promise<void> {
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
    import("./rehearsal.ts").then(({ rehearse }) => rehearse(app)),
    import("../session/summary.ts"),
    import("../render/digest/summary.ts"),
  ]);
  freeLoadersMemory();
}

/** Loading grows V8's young generation by some 15 MB, which an idle process would keep. */
function freeLoadersMemory(): void {
  setFlagsFromString("--expose-gc");
  runInNewContext("globalThis.gc")?.({ type: "major", execution: "sync", flavor: "last-resort" });
}
