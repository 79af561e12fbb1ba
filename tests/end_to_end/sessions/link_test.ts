import assert from "node:assert/strict";
import { NO_CONTEXT } from "../../../lib/common/rpc.ts";
import type { Host } from "../../../lib/host/host.ts";
import type { SessionEnd } from "../../../lib/host/link.ts";
import { linkOver, serveSession } from "../../../lib/host/socket_link.ts";

Deno.test("messages of any size cross the link whole, in both directions", async () => {
  const hosted = { terminalPort: (name: string) => name, leave() {} };
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    serveSession(socket, { accept: () => hosted } as unknown as Host);
    return response;
  });
  const socket = new WebSocket(`ws://127.0.0.1:${server.addr.port}`);
  await new Promise((resolve) => socket.onopen = resolve);
  const link = linkOver(socket, {} as SessionEnd, "the test");
  // With what is wrapped around them, these pass through the sizes of exactly one and two pieces.
  const sizes = [900, 1900].flatMap((from) => Array.from({ length: 100 }, (_, n) => from + n));
  const names = [0, ...sizes, 70_000, 300_000].map((size) => "".padEnd(size, `${size} `));
  try {
    const answers = await Promise.all(names.map((name) => link.terminalPort(name, NO_CONTEXT)));
    assert.deepEqual(answers, names);
  } finally {
    link.leave();
  }
});
