import { resolve } from "node:path";
import type { App } from "../app.ts";
import { withPort } from "../operations/flash.ts";
import { spawn } from "../session/local/spawn.ts";
import { isAny, PortPolicy } from "../ports/port_policy.ts";
import type { CommandLine } from "../config/command_line.ts";
import type { HostClient } from "../host/host_client.ts";

interface Loan {
  path: string;
  end(): Promise<void>;
}

export async function lend(
  app: App,
  { words: [, name], rest }: CommandLine,
  stopped: AbortSignal,
): Promise<number> {
  if (!name || rest.length === 0) {
    throw new Error("Name a port and a command: uartlens lend PORT -- COMMAND...");
  }
  // The host has another working folder, and another project may use the same name there.
  const { boards } = await app.connection.project.read();
  const isOurs = boards.some(({ alias, port }) => port && isAny([alias], name));
  const port = isOurs ? await pathOf(name, app) : /^\.\.?\//.test(name) ? resolve(name) : name;
  // With no host this process holds the lock, so that no server opens the port meanwhile.
  const host = await app.connection.holdLock();
  // Another lender holds only the lock, and no port.
  const loan = host && !host.info.lending ? await borrow(host, port, app) : undefined;
  try {
    const command = withPort(rest, loan?.path ?? await pathOf(port, app));
    stopped.throwIfAborted();
    const child = spawn(command, { stdin: "inherit", stdout: "inherit", stderr: "inherit" });
    const stop = (): void => child.kill("SIGTERM");
    stopped.addEventListener("abort", stop);
    const { code } = await child.status;
    stopped.removeEventListener("abort", stop);
    return code;
  } finally {
    await loan?.end();
  }
}

async function borrow(host: HostClient, port: string, app: App): Promise<Loan> {
  const query = new URLSearchParams({ port });
  // A device that the host does not watch can be lent too. A mistyped alias cannot.
  if (app.driver.resolve(port) !== undefined) query.set("device", "");
  const response = await host.request("POST", `/api/lend?${query}`);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  const { value: path = port } = await reader.read();
  let ended = false;
  // If the host goes in mid-flash, the lock keeps the next server off the port.
  const takeOver = (): unknown => ended || app.connection.holdLock();
  reader.read().then(takeOver, takeOver).catch(() => {});
  return {
    path: path.trim(),
    async end(): Promise<void> {
      ended = true;
      await reader.cancel().catch(() => {});
    },
  };
}

async function pathOf(port: string, { settings, driver, connection }: App): Promise<string> {
  const listing = await driver.list().catch(() => []);
  const policy = new PortPolicy(settings, driver);
  policy.project = (await connection.project.read()).boards;
  return (await policy.lookUp(port, listing))?.path ?? policy.entryCalled(port)?.port ?? port;
}
