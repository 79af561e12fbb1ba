import { messageOf } from "../common/errors.ts";
import { delay } from "../common/time.ts";
import type { HostClient } from "./host_client.ts";
import type { HostOptions, HostServer } from "./host_server.ts";
import { requireLockPermission } from "./lock_address.ts";

/** The lock can be bound and yet not listen, for a moment or by another program. */
const BIND_TRIES = 5;
const BIND_RETRY_MS = 50;

/**
 * One process at a time holds the ports: the one that has bound the port of `SERIAL_WEB`.
 * Takes that lock, or finds the process that has it.
 */
export async function takeOrFind(
  options: HostOptions,
): Promise<{ own: HostServer } | { other: HostClient }> {
  const { port } = options.settings.web;
  requireLockPermission(port);
  const { HostServer } = await import("./host_server.ts");
  for (let tries = 1; tries <= BIND_TRIES; tries++) {
    try {
      return { own: new HostServer(options) };
    } catch (error) {
      if (!(error instanceof Deno.errors.AddrInUse)) throw cannotBind(port, messageOf(error));
    }
    const other = await (await import("./host_client.ts")).HostClient.find(options.settings);
    if (other) return { other };
    if (tries > 1) await delay(BIND_RETRY_MS);
  }
  throw cannotBind(port, "it is in use");
}

function cannotBind(port: number, cause: string): Error {
  return new Error(
    `Port ${port}, the ownership lock, cannot be bound: ${cause}. Set SERIAL_WEB to a free port.`,
  );
}
