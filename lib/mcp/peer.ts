// The SDK's export map finds its types only without the extension.
// @ts-types="@modelcontextprotocol/sdk/shared/protocol"
import { Protocol } from "@modelcontextprotocol/sdk/shared/protocol.js";
// @ts-types="@modelcontextprotocol/sdk/types"
import {
  ElicitResultSchema,
  type InitializeRequest,
  InitializeRequestSchema,
  LATEST_PROTOCOL_VERSION,
  ListRootsResultSchema,
  RootsListChangedNotificationSchema,
  type ServerNotification,
  type ServerRequest,
  type ServerResult,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import type { Approval } from "../session/client.ts";
import { VERSION } from "../common/version.ts";
import { INSTRUCTIONS } from "./instructions.ts";

/** The gate withdraws a question long before this. */
const SDK_TIMEOUT_MS = 120_000;
const ROOTS_MS = 3000;

/** One required field, because some clients accept an empty form unseen. */
const APPROVAL_FORM = {
  type: "object" as const,
  properties: {
    approve: { type: "boolean" as const, title: "Allow this" },
    scope: {
      type: "string" as const,
      enum: ["once", "session"],
      default: "once",
      title: "For how long",
      description: "session also allows this session's later writes on this port, unless risky",
    },
  },
  required: ["approve"],
};

/**
 * The server's end of an MCP connection. It stands on the SDK's `Protocol` and not its `Server`,
 * whose JSON Schema validator is a quarter of the start-up time and has no use here.
 */
export class Peer extends Protocol<ServerRequest, ServerNotification, ServerResult> {
  client: InitializeRequest["params"] | undefined;
  onRootsChanged: (() => void) | undefined;

  constructor() {
    super();
    this.setNotificationHandler(RootsListChangedNotificationSchema, () => this.onRootsChanged?.());
    this.setRequestHandler(InitializeRequestSchema, ({ params }) => {
      this.client = params;
      const supported = SUPPORTED_PROTOCOL_VERSIONS.includes(params.protocolVersion);
      return {
        protocolVersion: supported ? params.protocolVersion : LATEST_PROTOCOL_VERSION,
        capabilities: { tools: {} },
        serverInfo: { name: "uartlens", version: VERSION },
        instructions: INSTRUCTIONS,
      };
    });
  }

  /** The URIs of the folders that the client has open, if it tells. */
  async roots(): Promise<string[]> {
    if (!this.client?.capabilities.roots) return [];
    const request = { method: "roots/list" as const };
    const { roots } = await this.request(request, ListRootsResultSchema, { timeout: ROOTS_MS });
    return roots.map(({ uri }) => uri);
  }

  get canAsk(): boolean {
    return this.client?.capabilities.elicitation?.form !== undefined;
  }

  async ask(message: string, signal: AbortSignal): Promise<Approval> {
    if (!this.canAsk) return "unsupported";
    // The SDK would send a cancellation for an abort that comes after the answer.
    const open = new AbortController();
    const withdraw = (): void => open.abort("withdrawn");
    signal.throwIfAborted();
    signal.addEventListener("abort", withdraw);
    const { action, content } = await this.request(
      { method: "elicitation/create", params: { message, requestedSchema: APPROVAL_FORM } },
      ElicitResultSchema,
      { signal: open.signal, timeout: SDK_TIMEOUT_MS },
    ).finally(() => signal.removeEventListener("abort", withdraw));
    if (action === "cancel") return "dismissed";
    if (action !== "accept" || content?.approve !== true) return "declined";
    return content.scope === "session" ? "granted" : "approved";
  }

  // The capabilities are fixed, and `ask` and `roots` check those of the client's.
  protected assertCapabilityForMethod(): void {}
  protected assertNotificationCapability(): void {}
  protected assertRequestHandlerCapability(): void {}
  protected assertTaskCapability(): void {}

  protected assertTaskHandlerCapability(method: string): void {
    throw new Error(`${method} cannot run as a task. Call it directly.`);
  }
}
