import type { App } from "../app.ts";
import type { CommandLine } from "../config/command_line.ts";

export async function view(app: App, _line: CommandLine, stopped: AbortSignal): Promise<void> {
  const { ownership, workshop } = app;
  if (!workshop.settings.web.page) {
    throw new Error("SERIAL_WEB is off, so there is no viewer. Set it to a port.");
  }
  const claim = await ownership.claim(true);
  if ("owner" in claim) {
    const { viewerUrl } = claim.owner.info;
    if (!viewerUrl) {
      throw new Error(
        `The owner, ${claim.owner.name}, runs with SERIAL_WEB off. Use uartlens tail.`,
      );
    }
    console.error(`The ports belong to ${claim.owner.name}. Its viewer:`);
    return console.log(viewerUrl);
  }
  console.log(ownership.viewerUrl);
  console.error("Capturing. Ctrl-C or Release frees the ports.");
  await untilReleased(app, stopped);
}

/** Resolves when the person stops this process, or takes the ports from it. */
export function untilReleased({ ownership }: App, stopped: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (stopped.aborted) resolve();
    stopped.addEventListener("abort", () => resolve());
    ownership.onRelease(resolve);
  });
}
