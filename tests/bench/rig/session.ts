import { join } from "node:path";
import { byteLength } from "../../../lib/common/text.ts";
import { delay } from "../../../lib/common/time.ts";
import { eventually } from "../../support/eventually.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { baseEnv, freePort, MAIN } from "../../support/server.ts";
import { holds } from "./process_usage.ts";
import { RpcClient } from "./rpc_client.ts";

export const UARTLENS = [Deno.execPath(), "run", "-A", MAIN];

/** No model makes its first call sooner. */
export const THINKING_MS = 500;
/** Opening a port flushes it, some time after the descriptor appears. */
const SETTLE_MS = 100;

export type Session = Awaited<ReturnType<typeof startSession>>;

/** A lock and a state folder of its own, and only the benchmark's terminals to open. */
function isolatedEnv(folder: string, port: string): Record<string, string> {
  return {
    ...baseEnv(),
    XDG_STATE_HOME: folder,
    SERIAL_FILE_ROOTS: folder,
    SERIAL_WEB: String(freePort()),
    SERIAL_WRITE_CONFIRM: "off",
    SERIAL_PORT: port,
  };
}

/** One launch of a server, with a tally of what an agent would have spent on it. */
export async function startSession(
  command: string[],
  port: string,
  settings: Record<string, string> = {},
) {
  await using stack = new AsyncDisposableStack();
  const folder = stack.use(scratchFolder()).path;
  const env = { ...isolatedEnv(folder, port), ...settings };
  const launched = performance.now();
  const client = stack.use(new RpcClient(command, env));
  const greeting = await client.initialize();
  const startMs = performance.now() - launched;
  const spent = { calls: 0, bytes: 0 };

  async function attempt(tool: string, args: object = {}) {
    const reply = await client.callTool(tool, args);
    spent.calls++;
    spent.bytes += byteLength(reply.text);
    return reply;
  }

  const resources = stack.move();
  return {
    port,
    env,
    folder,
    logFolder: join(folder, "uartlens", "logs"),
    pid: client.pid,
    greeting,
    startMs,
    spent,
    attempt,
    /** The text of a call that must succeed. */
    async call(tool: string, args: object = {}) {
      const { text, isError } = await attempt(tool, args);
      if (isError) throw new Error(`${tool}: ${text}`);
      return text;
    },
    ping: () => client.request("ping"),
    listTools: async () =>
      (await client.request<{ tools: { name: string }[] }>("tools/list")).tools,
    /** Resolves once the server listens on the port, at the cost of no call. */
    async listening() {
      await eventually(() => holds(client.pid, Deno.realPathSync(port)));
      await delay(SETTLE_MS);
    },
    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
