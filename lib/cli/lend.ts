import type { App } from "../app.ts";
import { spawn, withPort } from "../board/flasher.ts";
import { PortPolicy } from "../board/port_policy.ts";
import type { CommandLine } from "../config/command_line.ts";
import type { OwnerClient } from "../web/owner_client.ts";

const NOT_WATCHED = 404;

export async function lend(
  app: App,
  { words: [, port], rest }: CommandLine,
  stopped: AbortSignal,
): Promise<number> {
  if (!port || rest.length === 0) {
    throw new Error("Name a port and a command: uartlens lend PORT -- COMMAND...");
  }
  // With no owner this process holds the lock, so that no server opens the port meanwhile.
  const owner = await app.ownership.takeLock();
  const loan = owner && await borrow(owner, port, app);
  const command = withPort(rest, loan?.path ?? await pathOf(port, app));
  try {
    const child = spawn(command, { stdin: "inherit", stdout: "inherit", stderr: "inherit" });
    stopped.addEventListener("abort", () => child.kill("SIGTERM"));
    return (await child.status).code;
  } finally {
    await loan?.end();
  }
}

async function borrow(
  owner: OwnerClient,
  port: string,
  { workshop }: App,
): Promise<{ path: string; end(): Promise<void> } | undefined> {
  try {
    const response = await owner.request("POST", `/api/lend?${new URLSearchParams({ port })}`);
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    const { value: path = port } = await reader.read();
    return { path: path.trim(), end: () => reader.cancel().catch(() => {}) };
  } catch (error) {
    // A device that the owner does not watch is free already. A mistyped alias is not.
    if ((error as Error).cause !== NOT_WATCHED || workshop.host.resolve(port) === undefined) {
      throw error;
    }
  }
}

async function pathOf(port: string, { workshop: { settings, host } }: App): Promise<string> {
  const policy = new PortPolicy(settings, host);
  const listing = await host.list().catch(() => []);
  const ports = [...listing, ...await policy.wanted(listing)];
  return ports.find((info) => policy.aliasFor(info)?.toLowerCase() === port.toLowerCase())?.path ??
    port;
}
