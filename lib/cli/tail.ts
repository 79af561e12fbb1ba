import type { App } from "../app.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { CommandLine } from "../config/command_line.ts";
import { parsePortSpec } from "../config/values.ts";

/** How many earlier lines it begins with, where the ports were open before it. */
const RECENT_LINES = 10;
/** A reader that has stopped must not keep this process. */
const LAST_OUTPUT_MS = 200;

export async function tail(
  { connection }: App,
  { words: [, operand] }: CommandLine,
  stopped: AbortSignal,
): Promise<void> {
  const port = operand ? parsePortSpec(operand).path : "";
  const over = new AbortController();
  const stdout = Deno.stdout.writable.getWriter();
  // It ends without a word when the pipe is closed, as `head` closes it.
  connection.client.print = (text) =>
    stdout.write(new TextEncoder().encode(text)).catch(() => over.abort());
  const { link, other } = await connection.join({ passive: true });
  if (other) console.error(`Following through ${other.name}.`);
  connection.onHostEnd(({ released }) => {
    if (released || other) {
      console.error(released ? "The ports were released." : "The host has gone.");
    }
    over.abort();
  });
  const following = link.follow(
    { port, recentLines: other ? RECENT_LINES : Infinity },
    { ...NO_CONTEXT, emit: console.error },
  );
  if (await settlesWithin(Infinity, following, stopped, over.signal) && !over.signal.aborted) {
    return await following;
  }
  // Closing a port completes its last line.
  if (!other) await connection.close();
  await settlesWithin(other && !stopped.aborted ? 10 * LAST_OUTPUT_MS : LAST_OUTPUT_MS, following);
}
