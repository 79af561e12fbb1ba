import { basename } from "node:path";
import type { App } from "../app.ts";
import { nextEvent } from "../common/waiting.ts";
import { requireFileAccess } from "../config/file_access.ts";
import { patternsOf } from "../config/project.ts";
import { ShownFile } from "../log/file/shown_file.ts";
import { openLogFile } from "../session/local/log_files.ts";

/** Serves the viewer on one file, beside any host, and opens no port. */
export async function viewFile(
  { connection, settings }: App,
  path: string,
  stopped: AbortSignal,
): Promise<void> {
  requireFileAccess("Viewing a file", path, "read");
  const info = await Deno.stat(path).catch(() => undefined);
  if (!info?.isFile) throw new Error(`There is no file ${JSON.stringify(path)}.`);
  const patterns = patternsOf((await connection.project.read()).boards);
  const log = await ShownFile.of(await openLogFile(path, info, settings, patterns));
  await connection.join({ passive: "always" });
  const { host } = connection;
  if (!host) throw new Error(`Port ${settings.web.port} belongs to a host. Leave --web out.`);
  const board = host.registry.add({ path: basename(path) }, [], host.sessionsFor()[0], log);
  await board.retire("It is a saved file.");
  console.log(host.viewerUrl);
  console.error("Ctrl-C ends it.");
  await nextEvent((wake) => connection.onHostEnd(wake), { signals: [stopped] });
}
