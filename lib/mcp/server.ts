// The SDK's export map finds its types only without the extension.
// @ts-types="@modelcontextprotocol/sdk/server/index"
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  CallToolRequestSchema,
  ElicitResultSchema,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import process from "node:process";
import type { App } from "../app.ts";
import { ALL_TOOLS } from "../tools/all_tools.ts";
import { inputSchemaOf } from "../tools/arguments.ts";
import type { Answer, Call } from "../tools/tool_context.ts";
import { VERSION } from "../version.ts";
import { INSTRUCTIONS } from "./instructions.ts";

const PROGRESS_EVERY_MS = 1000;
/** The gate withdraws a question long before this. */
const SDK_TIMEOUT_MS = 120_000;

/** Serves MCP on stdin and stdout. Resolves when the client has gone. */
export async function serveMcp(
  { runner, ownership }: App,
  _line: unknown,
  stopped: AbortSignal,
): Promise<void> {
  const server = new Server(
    { name: "uartlens", version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: ALL_TOOLS.map((tool) => {
      const { name, description, annotations } = tool;
      return { name, description, annotations, inputSchema: inputSchemaOf(tool) };
    }),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    ownership.client = server.getClientVersion()?.name ?? ownership.client;
    const call: Call = {
      signal: extra.signal,
      ask: (message, signal) => ask(server, message, signal),
    };
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const notify = (token: string | number): void => {
      const update = {
        progressToken: token,
        progress: ++progress,
        message: call.progress?.() ?? "waiting",
      };
      extra.sendNotification({ method: "notifications/progress", params: update }).catch(() => {});
    };
    const ticker = progressToken === undefined
      ? undefined
      : setInterval(notify, PROGRESS_EVERY_MS, progressToken);
    const { text, isError } = await runner.call(params.name, params.arguments, call);
    clearInterval(ticker);
    return { content: [{ type: "text", text }], ...(isError && { isError }) };
  });

  const gone = Promise.withResolvers<void>();
  // The SDK notices neither the end of stdin nor a broken stdout.
  process.stdin.once("end", gone.resolve);
  process.stdout.on("error", () => gone.resolve());
  process.stdout.setMaxListeners(0);
  server.onclose = gone.resolve;
  stopped.addEventListener("abort", () => gone.resolve());
  await server.connect(new StdioServerTransport());
  await gone.promise;
  await server.close();
}

/** The form has one required field, because some clients accept an empty one unseen. */
async function ask(server: Server, message: string, signal: AbortSignal): Promise<Answer> {
  if (!server.getClientCapabilities()?.elicitation?.form) return "unsupported";
  const requestedSchema = {
    type: "object",
    properties: { approve: { type: "boolean", title: "Allow this" } },
    required: ["approve"],
  };
  // The SDK would send a cancellation for an abort that comes after the answer.
  const open = new AbortController();
  const withdraw = (): void => open.abort("withdrawn");
  signal.throwIfAborted();
  signal.addEventListener("abort", withdraw);
  const { action, content } = await server.request(
    { method: "elicitation/create", params: { message, requestedSchema } },
    ElicitResultSchema,
    { signal: open.signal, timeout: SDK_TIMEOUT_MS },
  ).finally(() => signal.removeEventListener("abort", withdraw));
  return action === "accept" && content?.approve === true ? "approved" : "declined";
}
