import { escapeControls } from "../common/text.ts";
import type { Settings } from "../config/settings.ts";
import type { Reply } from "../tools/tool.ts";
import type { Owner, ViewSettings } from "../tools/tool_runner.ts";
import { encodeGuestCall } from "./guest_calls.ts";
import { HOSTNAME, type OwnerInfo } from "./owner_server.ts";
import { derivedToken, randomToken, readLastingToken } from "./tokens.ts";

/** A suspended owner still accepts connections, and never answers. */
const ANSWER_MS = 3000;
const LONGEST_CALL_MS = 50_000;

/** The process that holds the lock, as another process reaches it. */
export class OwnerClient implements Owner {
  private constructor(
    private readonly port: number,
    private readonly token: string,
    private readonly guest: string,
    readonly info: OwnerInfo,
  ) {}

  /** Undefined when nothing listens. Throws when the listener is no owner that can be used. */
  static async find(
    { web: { port }, stateFolder }: Settings,
    guest: string = "",
  ): Promise<OwnerClient | undefined> {
    const holder = `Port ${port} on ${HOSTNAME}, the ownership lock, is held by`;
    const nextStep = "Stop it, or set SERIAL_WEB to a free port.";
    const nonce = randomToken();
    const signal = AbortSignal.timeout(ANSWER_MS);
    let proof: unknown;
    try {
      proof = (await (await send(port, `/api/proof?nonce=${nonce}`, { signal })).json()).uartlens;
    } catch {
      if (signal.aborted) {
        throw new Error(
          `${holder} a program that does not answer; it may be suspended. ${nextStep}`,
        );
      }
      if (!await isListening(port)) return undefined;
    }
    if (typeof proof !== "string") {
      throw new Error(`${holder} a program that is not uartlens. ${nextStep}`);
    }
    const token = await readLastingToken(stateFolder);
    if (!token || proof !== derivedToken(token, `proof ${port} ${nonce}`)) {
      throw new Error(
        `busy: ${holder} a uartlens of another user, or with another state folder than ${stateFolder}. ${nextStep}`,
      );
    }
    const headers = { authorization: `Bearer ${token}` };
    const info = await send(port, "/api/owner", { headers, signal }).then(
      (response) => response.json(),
      () => undefined,
    );
    return info && new OwnerClient(port, token, guest, info);
  }

  get name(): string {
    return `${escapeControls(this.info.client)} (PID ${this.info.pid})`;
  }

  get busyMessage(): string {
    return `busy: the ports belong to ${this.name}, so this server can only read. Ask the person ` +
      "to press Release in the viewer or to run `uartlens release`, then call again.";
  }

  async read(
    name: string,
    args: unknown,
    view: ViewSettings,
    cancelled: AbortSignal,
  ): Promise<Reply> {
    const signal = AbortSignal.any([cancelled, AbortSignal.timeout(LONGEST_CALL_MS)]);
    const body = encodeGuestCall(this.guest, name, args, view);
    return await (await this.request("POST", "/api/read", { body, signal })).json();
  }

  /** Throws the owner's own words if it refuses. The deadline covers the wait for the headers. */
  async request(
    method: string,
    path: string,
    init: { body?: string; signal?: AbortSignal } = {},
  ): Promise<Response> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), ANSWER_MS);
    const headers = { authorization: `Bearer ${this.token}` };
    const response = await send(this.port, path, { signal: late.signal, ...init, method, headers })
      .catch(() => {
        throw new Error(
          `The owner, ${this.name}, has gone or does not answer. Try again to take over.`,
        );
      }).finally(() => clearTimeout(timer));
    if (response.ok) return response;
    throw new Error(await response.text(), { cause: response.status });
  }
}

/** Names the socket outright, or a proxy from the environment would be sent the token. */
async function send(port: number, path: string, init: RequestInit): Promise<Response> {
  using client = Deno.createHttpClient({ proxy: { transport: "tcp", hostname: HOSTNAME, port } });
  return await fetch(`http://${HOSTNAME}:${port}${path}`, { ...init, client, redirect: "manual" });
}

async function isListening(port: number): Promise<boolean> {
  try {
    (await Deno.connect({ hostname: HOSTNAME, port })).close();
    return true;
  } catch {
    return false;
  }
}
