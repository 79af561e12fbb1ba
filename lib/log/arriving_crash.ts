import type { Log } from "./log.ts";
import { delay } from "../common/time.ts";

const LIMIT_MS = 2000;
const POLL_MS = 20;

/** Lets a dump that is still arriving complete, or turn out to be no crash. */
export async function awaitArrivingCrash(log: Log, signal: AbortSignal): Promise<void> {
  const deadline = performance.now() + LIMIT_MS;
  while (log.timeline.isReadingCrash && performance.now() < deadline) await delay(POLL_MS, signal);
}
