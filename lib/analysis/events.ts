import type { Boot } from "./boots/boot.ts";
import type { Crash } from "./crashes/crash.ts";

/** Boots and crashes, each oldest first. */
export interface Events {
  readonly boots: readonly Boot[];
  readonly crashes: readonly Crash[];
}

/** A moment in a log's events: the line of the latest boot, and `reportedAt` of the latest crash. */
export interface Checkpoint {
  boot: number;
  crash: number;
}

export function checkpointOf({ boots, crashes }: Events): Checkpoint {
  return { boot: boots.at(-1)?.line ?? 0, crash: crashes.at(-1)?.reportedAt ?? 0 };
}

export function eventsAfter({ boots, crashes }: Events, { boot, crash }: Checkpoint): Events {
  return {
    boots: boots.slice(boots.findLastIndex(({ line }) => line <= boot) + 1),
    crashes: crashes.slice(crashes.findLastIndex(({ reportedAt }) => reportedAt <= crash) + 1),
  };
}

/** The events that touch the lines after `since`, up to `to`. */
export function eventsWithin({ boots, crashes }: Events, since: number, to: number): Events {
  return {
    boots: boots.filter(({ line }) => line > since && line <= to),
    crashes: crashes.filter(({ firstLine, lastLine }) => lastLine > since && firstLine <= to),
  };
}
