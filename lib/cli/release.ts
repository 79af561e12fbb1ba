import type { App } from "../app.ts";
import { HostClient } from "../host/host_client.ts";

export async function release({ workshop: { settings } }: App): Promise<void> {
  const owner = await HostClient.find(settings);
  if (!owner) return console.log("No server holds the ports.");
  await (await owner.request("POST", "/api/release")).text();
  // The ports are free by now. This waits for the lock to follow.
  await HostClient.find(settings).catch(() => {});
  console.log(`${owner.name} has released the ports.`);
}
