import assert from "node:assert/strict";
import { type Samples, timeEach } from "../figures.ts";
import type { Session } from "../rig/session.ts";

export const REPEATS = 5;

interface Timing {
  name: string;
  /** What grows tenfold, at the size it had. */
  size: string;
  /** Whether the job itself grows with it. */
  grows: boolean;
  samples: Samples;
}

/** Times its jobs at 1 or 10 times their usual size. */
export type Workload = (scale: number) => AsyncGenerator<Timing>;

/** Times a call, after one that loads its code, and checks each reply. */
export async function timeCall(session: Session, tool: string, args: object, expected: RegExp) {
  const call = async () => assert.match(await session.call(tool, args), expected);
  await call();
  return await timeEach(REPEATS, call);
}
