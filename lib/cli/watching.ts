import type { App } from "../app.ts";

/**
 * Sends what the host prints for this process to stdout. `over` aborts when the ports are released,
 * and without a word when the pipe is closed, as `head` closes it.
 */
export function watchOnStdout(
  { connection }: App,
  tell: (notice: string) => void,
): { over: AbortController; print(text: string): Promise<void> } {
  const over = new AbortController();
  const stdout = Deno.stdout.writable.getWriter();
  const print = (text: string): Promise<void> =>
    stdout.write(new TextEncoder().encode(text)).catch(() => over.abort());
  connection.client.print = print;
  connection.watches = true;
  connection.onHostEnd(({ released }) => {
    if (!released) return;
    tell("The ports were released.");
    over.abort();
  });
  return { over, print };
}
