import type { App } from "../app.ts";
import { delay } from "../common/time.ts";
import { OwnerClient } from "../web/owner_client.ts";

const LOCK_CHECKS = 50;

export async function release({ workshop: { settings } }: App): Promise<void> {
  const owner = await OwnerClient.find(settings);
  if (!owner) return console.log("No server holds the ports.");
  await (await owner.request("POST", "/api/release")).text();
  // The ports are free by now, and the lock follows in a moment.
  for (let checks = 0; checks < LOCK_CHECKS; checks++) {
    await delay(20);
    if ((await OwnerClient.find(settings).catch(() => owner))?.info.pid !== owner.info.pid) break;
  }
  console.log(`${owner.name} has released the ports.`);
}
