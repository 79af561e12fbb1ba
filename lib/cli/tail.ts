import type { App } from "../app.ts";
import { followBoards } from "../board/follow.ts";
import { escapeControls } from "../common/text.ts";
import type { CommandLine } from "../config/command_line.ts";
import { untilReleased } from "./view.ts";

export async function tail(
  app: App,
  { words: [, port] }: CommandLine,
  stopped: AbortSignal,
): Promise<void> {
  const claim = await app.ownership.claim(true);
  let text: ReadableStream<Uint8Array>;
  if ("owner" in claim) {
    text =
      (await claim.owner.request("GET", `/api/tail?${new URLSearchParams(port ? { port } : {})}`))
        .body!;
  } else {
    const bench = app.ownership.bench!;
    const board = port ? bench.find(port) : undefined;
    if (port && !board) {
      throw new Error(`No port is called ${JSON.stringify(port)}. See uartlens ports.`);
    }
    text = followBoards(bench, board);
    if (bench.boards.length === 0) console.error("Waiting for a port to be plugged in.");
    for (const watched of board ? [board] : bench.boards) {
      await watched.settled;
      if (watched.problem) {
        console.error(`${escapeControls(watched.problem.message)} Waiting for it.`);
      }
    }
  }
  // A closed pipe and an owner that has gone both simply end it.
  const copying = text.pipeTo(Deno.stdout.writable, { preventClose: true }).catch(() => {});
  await Promise.race([copying, untilReleased(app, stopped)]);
}
