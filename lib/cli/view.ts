import { fstatSync } from "node:fs";
import type { App } from "../app.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { nextEvent } from "../common/waiting.ts";
import type { CommandLine } from "../config/command_line.ts";
import type { HostClient } from "../host/host_client.ts";

export async function view(
  app: App,
  { words: [, file] }: CommandLine,
  stopped: AbortSignal,
): Promise<void> {
  const { connection, settings } = app;
  if (!settings.web.page) {
    throw new Error("SERIAL_WEB is off, so there is no viewer. Set it to a port.");
  }
  if (file) return await (await import("./view_file.ts")).viewFile(app, file, stopped);
  // A program that reads the link from a pipe waits for this process to end.
  const stays = connection.watches = !isPiped();
  const { link, other } = await connection.join({ passive: !stays });
  // A tab obeys the sessions that have its port, and one that ends at once is not among them.
  const url = other && !settings.write
    ? other.info.viewerUrl
    : await link.personsLink(undefined, NO_CONTEXT);
  if (other) introduceHost(other, settings.demo);
  console.log(url);
  if (url !== other?.info.viewerUrl) {
    console.error("This link can type and approve. It works once, within two minutes.");
  }
  if (other && !stays) return;
  console.error("Capturing. Ctrl-C or Release frees the ports.");
  await nextEvent((wake) =>
    connection.onHostEnd(async ({ released }) => {
      if (released) return wake();
      const next = await connection.rejoined();
      if (next) console.error(`${next.other?.name ?? "This process"} holds the ports now.`);
    }), { signals: [stopped] });
}

function isPiped(): boolean {
  const stats = fstatSync(1);
  return !Deno.stdout.isTerminal() && !stats.isFile() && !stats.isCharacterDevice();
}

function introduceHost({ name, info }: HostClient, demo: boolean): void {
  if (!info.viewerUrl) {
    throw new Error(`The host, ${name}, runs with SERIAL_WEB off. Use uartlens tail.`);
  }
  if (demo) console.error("For demo boards beside it, give --web a free port.");
  console.error(`The ports belong to ${name}. Its viewer:`);
}
