import type { App } from "../app.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import { followBoards } from "../ports/follow.ts";
import { settlesWithin, untilCalled } from "../common/deadline.ts";
import { escapeControls } from "../common/text.ts";
import type { CommandLine } from "../config/command_line.ts";
import { parsePortSpec } from "../config/values.ts";
import type { HostClient } from "../host/host_client.ts";

/** A reader that has stopped must not keep this process. */
const LAST_OUTPUT_MS = 200;

export async function tail(
  { ownership }: App,
  { words: [, operand] }: CommandLine,
  stopped: AbortSignal,
): Promise<void> {
  const port = operand ? parsePortSpec(operand).path : "";
  const claim = await ownership.claim(true);
  const released = new AbortController();
  ownership.onRelease(() => released.abort());
  const text = "owner" in claim
    ? await throughOwner(claim.owner, port)
    : ownText(claim.registry, port, released.signal);
  const copying = copyToStdout(text);
  const over = untilCalled(stopped, (done) => {
    ownership.onRelease(done);
    copying.then(done);
  });
  await over.catch(() => {});
  if (!("registry" in claim)) return;
  // Closing a port completes its last line.
  await ownership.release();
  await settlesWithin(LAST_OUTPUT_MS, copying);
}

async function throughOwner(owner: HostClient, port: string): Promise<ReadableStream<Uint8Array>> {
  const { body } = await owner.request("GET", `/api/tail?${new URLSearchParams({ port })}`);
  console.error(`Following through ${owner.name}.`);
  return body!;
}

function ownText(
  registry: PortRegistry,
  port: string,
  ended: AbortSignal,
): ReadableStream<Uint8Array> {
  const only = port ? registry.find(port) : undefined;
  if (port && !only) {
    const among = registry.policy.restricted ? " among those of SERIAL_PORT" : "";
    throw new Error(`No port is called ${JSON.stringify(port)}${among}. See uartlens ports.`);
  }
  const text = followBoards(registry, ended, { only, recentLines: Infinity });
  if (registry.boards.length === 0) console.error("Waiting for a port to be plugged in.");
  for (const board of only ? [only] : registry.boards) {
    board.settled.then(() => {
      if (board.problem) console.error(`${escapeControls(board.problem.message)} Waiting for it.`);
    });
  }
  return text;
}

/** Ends without a word when the pipe is closed, as `head` closes it. */
async function copyToStdout(text: ReadableStream<Uint8Array>): Promise<void> {
  const stdout = Deno.stdout.writable.getWriter();
  try {
    for await (const chunk of text) {
      if (!await stdout.write(chunk).then(() => true, () => false)) return;
    }
  } catch {
    return console.error("The owner has gone.");
  }
  console.error("The ports were released.");
}
