import type { App } from "../app.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { CommandLine } from "../config/command_line.ts";
import { watchOnStdout } from "./watching.ts";

/** How many earlier lines it begins with, where the ports were open before it. */
const RECENT_LINES = 10;
/** A reader that has stopped must not keep this process. */
const LAST_OUTPUT_MS = 200;

export async function tail(
  app: App,
  _: CommandLine,
  stopped: AbortSignal,
): Promise<void> {
  const port = app.settings.watchedPort?.path ?? "";
  const { connection } = app;
  const { over } = watchOnStdout(app, console.error);
  let joined = await connection.join();
  if (joined.other) console.error(`Following through ${joined.other.name}.`);
  const follow = async (): Promise<void> => {
    // A host that has just taken over has only new lines.
    for (let recentLines = joined.other ? RECENT_LINES : Infinity;; recentLines = Infinity) {
      const failure = await joined.link
        .follow({ port, recentLines }, { ...NO_CONTEXT, emit: console.error })
        .catch((error) => error);
      const next = await connection.rejoined();
      if (next === joined && failure) throw failure;
      if (!next || next === joined) return;
      joined = next;
    }
  };
  const following = follow();
  if (await settlesWithin(Infinity, following, stopped, over.signal) && !over.signal.aborted) {
    return await following;
  }
  // Closing a port completes its last line.
  const { other } = joined;
  if (!other) await connection.close();
  await settlesWithin(other && !stopped.aborted ? 10 * LAST_OUTPUT_MS : LAST_OUTPUT_MS, following);
}
