import type { App } from "../app.ts";
import { recordRelease } from "../host/hand_over.ts";
import { HostClient } from "../host/host_client.ts";

export async function release({ settings }: App): Promise<void> {
  let host = await HostClient.find(settings);
  if (!host) {
    // A session may be about to take over, or may have done so since the first look.
    recordRelease(settings);
    host = await HostClient.find(settings);
  }
  if (!host) return console.log("No server holds the ports.");
  await (await host.request("POST", "/api/release")).text();
  // The ports are free by now. This waits for the lock to follow.
  await HostClient.find(settings).catch(() => {});
  console.log(`${host.name} has released the ports.`);
}
