/** A job that a person gives an agent. It is judged by the replies, as the agent saw them. */
import { delay } from "../../../lib/common/time.ts";
import type { Driven } from "../contenders.ts";
import { type Session, startSession, THINKING_MS } from "../rig/session.ts";

export interface Outcome {
  solved: boolean;
  calls: number;
  bytes: number;
  ms: number;
}

export interface Task {
  name: string;
  run(server: Driven, baud: number): Promise<Outcome>;
  /** The milliseconds that the wire and the board need with no server. Left out if it uses none. */
  limit?(baud: number): number | Promise<number>;
}

/** A server as an agent finds it at its first call: listed, and with no port open. */
export async function launch({ command }: Driven, port: string, baud: number, settings = {}) {
  const session = await startSession(command, port, { SERIAL_BAUD: String(baud), ...settings });
  await session.listTools();
  await delay(THINKING_MS);
  return session;
}

/** A call that fails leaves the task unsolved, and what it cost still counts. */
export async function attempt(session: Session, solve: () => Promise<boolean>): Promise<Outcome> {
  const started = performance.now();
  const solved = await solve().catch((error) => {
    console.error(`  ${error}`);
    return false;
  });
  return { solved, ...session.spent, ms: performance.now() - started };
}

/** Asks the agent, and does `act` once the server listens. The clock starts with `act`. */
export async function attemptWhile(
  session: Session,
  act: () => Promise<void>,
  solve: () => Promise<boolean>,
) {
  const started = performance.now();
  const acting = session.listening().then(async () => {
    const idleMs = performance.now() - started;
    await act();
    return idleMs;
  });
  const [outcome, idleMs] = await Promise.all([attempt(session, solve), acting]);
  return { ...outcome, ms: outcome.ms - idleMs };
}

export function holdsAll(text: string, parts: string[]) {
  return parts.every((part) => text.includes(part));
}
