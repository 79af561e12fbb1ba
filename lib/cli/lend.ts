import { resolve } from "node:path";
import type { App } from "../app.ts";
import type { Workshop } from "../ports/port_registry.ts";
import { spawn, withPort } from "../session/flasher.ts";
import { PortPolicy } from "../ports/port_policy.ts";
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
  // The owner has another working folder.
  const port = /^\.\.?\//.test(name) ? resolve(name) : name;
  // With no owner this process holds the lock, so that no server opens the port meanwhile.
  const owner = await app.ownership.takeLock();
  // Another lender holds only the lock, and no port.
  const loan = owner && !owner.info.lending ? await borrow(owner, port, app) : undefined;
  try {
    const command = withPort(rest, loan?.path ?? await pathOf(port, app.workshop));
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

async function borrow(owner: HostClient, port: string, app: App): Promise<Loan> {
  const query = new URLSearchParams({ port });
  // A device that the owner does not watch can be lent too. A mistyped alias cannot.
  if (app.workshop.driver.resolve(port) !== undefined) query.set("device", "");
  const response = await owner.request("POST", `/api/lend?${query}`);
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  const { value: path = port } = await reader.read();
  let ended = false;
  // If the owner goes in mid-flash, the lock keeps the next server off the port.
  const takeOver = (): unknown => ended || app.ownership.takeLock();
  reader.read().then(takeOver, takeOver).catch(() => {});
  return {
    path: path.trim(),
    async end(): Promise<void> {
      ended = true;
      await reader.cancel().catch(() => {});
    },
  };
}

async function pathOf(port: string, { settings, driver }: Workshop): Promise<string> {
  const listing = await driver.list().catch(() => []);
  return (await new PortPolicy(settings, driver).lookUp(port, listing))?.path ?? port;
}
