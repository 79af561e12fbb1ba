import type { App } from "../app.ts";
import { HostClient } from "../host/host_client.ts";

export async function release({ settings }: App): Promise<void> {
  const host = await HostClient.find(settings);
  if (!host) return console.log("No server holds the ports.");
  await (await host.request("POST", "/api/release")).text();
  // The ports are free by now. This waits for the lock to follow.
  await HostClient.find(settings).catch(() => {});
  console.log(`${host.name} has released the ports.`);
}
