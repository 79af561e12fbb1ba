import { existsSync } from "node:fs";
import { createApp } from "../../../lib/app.ts";
import { NO_CONTEXT } from "../../../lib/common/rpc.ts";
import { readSettings } from "../../../lib/config/settings.ts";
import { eventually } from "../../support/eventually.ts";
import type { Pty } from "../../support/pty.ts";
import { scratchFolder } from "../../support/scratch.ts";
import type { TestServer } from "../../support/server.ts";

/** A program for `BROWSER` that only notes the links which it is given. */
export function recordingBrowser() {
  const folder = scratchFolder();
  const [path, file] = [`${folder.path}/my browser`, `${folder.path}/links`];
  Deno.writeTextFileSync(path, `#!/bin/sh\necho "$1" | tee -a "${file}" >&2\n`, { mode: 0o700 });
  const links = () => existsSync(file) ? Deno.readTextFileSync(file).split("\n").slice(0, -1) : [];
  return {
    path,
    links,
    link: async (index: number) => (await eventually(() => links().length > index), links()[index]),
    [Symbol.dispose]: () => folder[Symbol.dispose](),
  };
}

export function textOf(board: Pick<Pty, "received">): string {
  return new TextDecoder().decode(board.received());
}

/** A person's link to the server's viewer, as `uartlens view` gets one, without a new process. */
export async function personsLinkOf(
  server: Pick<TestServer, "env"> & { ok(tool: string): unknown },
) {
  await server.ok("get_serial_status");
  const app = await createApp(readSettings(server.env));
  const { link } = await app.connection.join({ passive: true });
  return (await link.personsLink(undefined, NO_CONTEXT).finally(() => app.close()))!;
}
