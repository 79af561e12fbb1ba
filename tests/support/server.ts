import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import assert from "node:assert/strict";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createApp } from "../../lib/app.ts";
import { readSettings } from "../../lib/config/settings.ts";
import type { TimeLimits } from "../../lib/config/time_limits.ts";
import { createPeer } from "../../lib/mcp/server.ts";
import { scratchFolder } from "./scratch.ts";

export const MAIN = fileURLToPath(new URL("../../main.ts", import.meta.url));

/** Below the range that the OS hands out, so that no connection takes it before it is bound. */
export function freePort(): number {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    try {
      Deno.listen({ hostname: "127.0.0.1", port }).close();
      return port;
    } catch {
      continue;
    }
  }
}

/** The variables that Deno itself needs, and none of the user's settings. No browser opens. */
export function baseEnv(): Record<string, string> {
  const inherited = Object.entries(Deno.env.toObject()).filter(([name]) =>
    !/^(SERIAL|UART_MCP)_/.test(name)
  );
  return { ...Object.fromEntries(inherited), NO_COLOR: "1", BROWSER: "false" };
}

export interface ServerOptions {
  /** Settings. Unless given, writes need no approval and no port of this machine is opened. */
  env?: Record<string, string>;
  args?: string[];
  /** Replaces `run -A main.ts`. */
  denoArgs?: string[];
  /** A command line that ends by running its arguments. */
  launcher?: string[];
  cwd?: string;
  clientName?: string;
  /** Runs the server inside the test, which saves a process where stdio is not the point. */
  inProcess?: boolean;
  /** Only in process. */
  limits?: Partial<TimeLimits>;
  /** Answers approval questions. Without it the client cannot ask. */
  onAsk?: (message: string, signal: AbortSignal) => unknown;
}

export interface Answer {
  text: string;
  isError: boolean;
  /** The first line. */
  head: string;
  /** The device's lines, without what stands before the bar. */
  lines: string[];
  ended?: string;
  cursor: number;
}

export const APPROVE = { action: "accept", content: { approve: true } };

export function parseAnswer(text: string, isError: boolean): Answer {
  const [head] = text.split("\n");
  return {
    text,
    isError,
    head,
    lines: text.split("\n").flatMap((line) => /^[\d :.×>-]*\| (.*)$/.exec(line)?.[1] ?? []),
    ended: /ended: (\w+)/.exec(head)?.[1],
    cursor: Number(/cursor: (\d+)/.exec(head)?.[1]),
  };
}

function asProcess(env: Record<string, string>, options: ServerOptions) {
  const { launcher = [], denoArgs = ["run", "-A", MAIN], cwd } = options;
  const [command, ...args] = [...launcher, Deno.execPath(), ...denoArgs, ...options.args ?? []];
  const transport = new StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
  let stderr = "";
  transport.stderr!.on("data", (chunk) => stderr += chunk);
  return { transport, pid: () => transport.pid!, stderr: () => stderr, stop: () => {} };
}

async function inProcess(env: Record<string, string>, { limits }: ServerOptions) {
  const app = await createApp(readSettings(env), { limits });
  const [transport, serversEnd] = InMemoryTransport.createLinkedPair();
  // As on a pipe, a message takes a turn of the event loop, so a test that polls starves nothing.
  const send = transport.send.bind(transport);
  transport.send = (...message) => setImmediate().then(() => send(...message));
  await createPeer(app).peer.connect(serversEnd);
  return { transport, pid: () => NaN, stderr: () => "", stop: () => app.close() };
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;

/** The real server behind the SDK's client, with a lock and a state folder of its own. */
export async function startServer(options: ServerOptions = {}) {
  const folder = scratchFolder();
  const env: Record<string, string> = {
    ...baseEnv(),
    XDG_STATE_HOME: folder.path,
    SERIAL_WEB: String(freePort()),
    SERIAL_WRITE_CONFIRM: "off",
    SERIAL_IGNORE: options.env?.SERIAL_PORT || options.denoArgs ? "" : "*",
    ...options.env,
  };
  const { transport, pid, stderr, stop } = options.inProcess
    ? await inProcess(env, options)
    : asProcess(env, options);
  const { onAsk } = options;
  const client = new Client(
    { name: options.clientName ?? "test-client", version: "1" },
    { capabilities: onAsk ? { elicitation: {} } : {} },
  );
  const questions: string[] = [];
  if (onAsk) {
    client.setRequestHandler(ElicitRequestSchema, async ({ params }, { signal }) => {
      questions.push(params.message);
      return await onAsk(params.message, signal) as never;
    });
  }
  await client.connect(transport).catch((error) => {
    throw new Error(`${error.message}\n${stderr()}`);
  });

  /** Every reply is checked to be one text block within the limit. */
  async function call(name: string, args: Record<string, unknown> = {}, requestOptions = {}) {
    const result = await client.callTool({ name, arguments: args }, undefined, requestOptions);
    const content = result.content as { text: string }[];
    assert.equal(content.length, 1);
    assert.equal(result.structuredContent, undefined);
    const size = new TextEncoder().encode(content[0].text).length;
    assert.ok(size <= Number(env.SERIAL_REPLY_BYTES || 8000), `${name} gave ${size} bytes`);
    return parseAnswer(content[0].text, result.isError === true);
  }

  return {
    client,
    env,
    questions,
    pid: pid(),
    folder: folder.path,
    logFolder: join(env.XDG_STATE_HOME, "uartlens", "logs"),
    stderr,
    call,
    /** A call that must succeed. */
    async ok(name: string, args: Record<string, unknown> = {}) {
      const answer = await call(name, args);
      assert.ok(!answer.isError, `${name} failed: ${answer.text}\n${stderr()}`);
      return answer;
    },
    /** A call that must fail. Returns its text. */
    async error(name: string, args: Record<string, unknown> = {}) {
      const answer = await call(name, args);
      assert.ok(answer.isError, `${name} did not fail: ${answer.text}`);
      return answer.text;
    },
    async [Symbol.asyncDispose]() {
      await client.close();
      await stop();
      folder[Symbol.dispose]();
    },
  };
}
