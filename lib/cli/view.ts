import type { App } from "../app.ts";
import { nextEvent } from "../common/waiting.ts";
import type { CommandLine } from "../config/command_line.ts";
import type { HostClient } from "../host/host_client.ts";

export async function view(
  { connection, settings }: App,
  _line: CommandLine,
  stopped: AbortSignal,
): Promise<void> {
  if (!settings.web.page) {
    throw new Error("SERIAL_WEB is off, so there is no viewer. Set it to a port.");
  }
  const { other } = await connection.join({ passive: true });
  if (other) return printHostsLink(other, settings.demo);
  console.log(connection.viewerUrl);
  console.error("Capturing. Ctrl-C or Release frees the ports.");
  await nextEvent((wake) => connection.onHostEnd(wake), { signals: [stopped] });
}

function printHostsLink({ name, info }: HostClient, demo: boolean): void {
  if (!info.viewerUrl) {
    throw new Error(`The host, ${name}, runs with SERIAL_WEB off. Use uartlens tail.`);
  }
  if (demo) console.error("For demo boards beside it, give --web a free port.");
  console.error(`The ports belong to ${name}. Its viewer:`);
  console.log(info.viewerUrl);
}
