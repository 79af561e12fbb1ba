// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  CallToolRequestSchema,
  InitializedNotificationSchema,
  ListToolsRequestSchema,
  type ListToolsResult,
} from "@modelcontextprotocol/sdk/types.js";
import process from "node:process";
import { Writable } from "node:stream";
import type { App } from "../app.ts";
import { escapeControls } from "../common/text.ts";
import { settlesWithin } from "../common/waiting.ts";
import { limitMessages } from "./message_limit.ts";
import { Peer } from "./peer.ts";
import { warmUp } from "./warm_up.ts";
import { followRoots } from "./roots.ts";

/** A script that pipes its requests in closes stdin before they are answered. */
const LAST_ANSWERS_MS = 150;

/** The server's end of an MCP connection, for any transport. `idle` follows its latest request. */
export function createPeer(
  { connection }: App,
  onCall?: () => void,
): { peer: Peer; idle(): Promise<unknown> } {
  const peer = new Peer();
  connection.client.ask = (question, { signal }) => peer.ask(question, signal);
  connection.client.canAsk = () => Promise.resolve(peer.canAsk);
  const rootsTaken = followRoots(peer, connection.settings);
  let latest: Promise<unknown> = Promise.resolve();
  peer.setRequestHandler(ListToolsRequestSchema, () => latest = listTools());
  peer.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    onCall?.();
    connection.name = peer.client?.clientInfo.name ?? connection.name;
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const emit = (message: string): void => {
      if (progressToken === undefined) return;
      const update = { progressToken, progress: ++progress, message };
      extra.sendNotification({ method: "notifications/progress", params: update }).catch(() => {});
    };
    const calling = rootsTaken().then(() =>
      connection.call(params.name, params.arguments, { signal: extra.signal, emit })
    );
    const { text, isError } = await (latest = calling);
    return { content: [{ type: "text", text }], ...(isError && { isError }) };
  });
  return { peer, idle: () => latest };
}

/** Serves MCP on stdin and stdout. Resolves when the client has gone. */
export async function serveMcp(app: App, _line: unknown, stopped: AbortSignal): Promise<void> {
  const rehearsals = new AbortController();
  const { peer, idle } = createPeer(app, () => rehearsals.abort());
  process.stdin.once("end", () => rehearsals.abort());
  peer.setNotificationHandler(InitializedNotificationSchema, () => warmUp(app, rehearsals.signal));
  for (const name of app.settings.strayVariables) {
    console.error(`uartlens: ${escapeControls(name)} is not a setting, and is ignored.`);
  }
  const stdout = patientStdout();
  const gone = Promise.withResolvers<void>();
  const leave = (): void => gone.resolve();
  // The SDK notices neither the end of stdin nor a broken stdout.
  process.stdin.once(
    "end",
    () => settlesWithin(LAST_ANSWERS_MS, idle()).then(() => setTimeout(leave)),
  );
  stdout.on("error", leave);
  stdout.setMaxListeners(0);
  peer.onclose = leave;
  stopped.addEventListener("abort", leave);
  const requests = limitMessages((refusal) => stdout.write(`${JSON.stringify(refusal)}\n`));
  await peer.connect(new StdioServerTransport(process.stdin.pipe(requests), stdout));
  await gone.promise;
  await peer.close();
  await settlesWithin(LAST_ANSWERS_MS, new Promise((done) => stdout.end(done)));
}

/** `process.stdout` blocks, so a client that stops reading would stop capture and signals too. */
function patientStdout(): Writable {
  const writer = Deno.stdout.writable.getWriter();
  return new Writable({
    write: (chunk, _encoding, done) => void writer.write(chunk).then(() => done(), done),
  });
}

/** The tools load after `initialize` has been answered. */
async function listTools(): Promise<ListToolsResult> {
  const [{ ALL_TOOLS }, { inputSchemaOf }] = await Promise.all([
    import("../tools/all_tools.ts"),
    import("../tools/arguments.ts"),
  ]);
  return {
    tools: ALL_TOOLS.map((tool) => {
      const { name, description, annotations } = tool;
      return { name, description, annotations, inputSchema: inputSchemaOf(tool) };
    }),
  };
}
