import type { App } from "../app.ts";
import { untilCalled } from "../common/deadline.ts";
import type { CommandLine } from "../config/command_line.ts";
import type { HostClient } from "../host/host_client.ts";

export async function view(app: App, _line: CommandLine, stopped: AbortSignal): Promise<void> {
  const { ownership, workshop: { settings } } = app;
  if (!settings.web.page) {
    throw new Error("SERIAL_WEB is off, so there is no viewer. Set it to a port.");
  }
  const claim = await ownership.claim(true);
  if ("owner" in claim) return printOwnersLink(claim.owner, settings.demo);
  console.log(ownership.viewerUrl);
  console.error("Capturing. Ctrl-C or Release frees the ports.");
  await untilCalled(stopped, (done) => ownership.onRelease(done)).catch(() => {});
}

function printOwnersLink({ name, busyMessage, info }: HostClient, demo: boolean): void {
  if (info.lending) throw new Error(busyMessage);
  if (!info.viewerUrl) {
    throw new Error(`The owner, ${name}, runs with SERIAL_WEB off. Use uartlens tail.`);
  }
  if (demo) console.error("For demo boards beside it, give --web a free port.");
  console.error(`The ports belong to ${name}. Its viewer:`);
  console.log(info.viewerUrl);
}
