import { escapeControls } from "../common/text.ts";
import { delay } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import {
  ANSWER_MS,
  callerToken,
  type HostInfo,
  LEAVING,
  lendingMessage,
  LINK_VERSION,
  PROOF_HEADER,
  PROOF_PATH,
  proofOf,
  RUN_HEADER,
} from "./handshake.ts";
import type { Link, SessionEnd } from "./link.ts";
import { linkOver, notAnswering } from "./socket_link.ts";
import { nextEvent } from "../common/waiting.ts";
import { HOSTNAME, requireLockPermission } from "./lock_address.ts";
import { randomToken, readLastingToken } from "./tokens.ts";

const RETRY_MS = 20;
/** A host that dies in mid-request looks foreign once or twice, and is then gone. */
const TRIES_AT_A_STRANGER = 3;

/** The process that holds the lock, as another process reaches it. */
export class HostClient {
  private constructor(
    private readonly port: number,
    private readonly token: string,
    readonly info: HostInfo,
  ) {}

  /**
   * Undefined when nothing listens; a host that is letting go is waited for. Throws when the
   * listener is no host that can be used.
   */
  static async find(settings: Settings): Promise<HostClient | undefined> {
    const { port } = settings.web;
    requireLockPermission(port);
    const signal = AbortSignal.timeout(ANSWER_MS);
    for (let strangers = 0;; await delay(RETRY_MS)) {
      const token = await tokenFor(settings, signal);
      const headers = { authorization: `Bearer ${token}` };
      const answer = token === undefined
        ? undefined
        : await send(port, "/api/owner", { headers, signal }).catch(() => undefined);
      const info = await answer?.json().catch(() => undefined);
      if (token && info) return new HostClient(port, token, info);
      if (signal.aborted) {
        throw heldBy(port, "a program that does not answer; it may be a suspended uartlens");
      }
      if (!await isListening(port)) return undefined;
      if (answer?.status !== LEAVING && ++strangers === TRIES_AT_A_STRANGER) {
        throw heldBy(port, "a program that is not uartlens");
      }
    }
  }

  get name(): string {
    return `${escapeControls(this.info.client)} (PID ${this.info.pid})`;
  }

  /** Throws unless it can take sessions of this version. */
  checkUsable(): void {
    if (this.info.lending) throw new Error(lendingMessage(this.name));
    if (this.info.version === LINK_VERSION) return;
    throw new Error(
      `The ports belong to ${this.name}, which is another version of uartlens. Ask the person ` +
        "to restart it with this version, or to run `uartlens release`.",
    );
  }

  /** Undefined if it has gone meanwhile. `onClose` is called when the link ends for any reason. */
  async link(end: SessionEnd, onClose: () => void): Promise<Link | undefined> {
    this.checkUsable();
    using client = directClient(this.port);
    const socket = new WebSocket(`ws://${HOSTNAME}:${this.port}/api/link`, {
      headers: { authorization: `Bearer ${this.token}` },
      client,
    });
    await nextEvent((wake) => void (socket.onopen = socket.onclose = wake), { ms: ANSWER_MS });
    if (socket.readyState !== WebSocket.OPEN) return void socket.close();
    socket.onclose = onClose;
    return linkOver(socket, end, this.name);
  }

  /** Throws the host's own words if it refuses. The deadline covers the wait for the headers. */
  async request(method: string, path: string): Promise<Response> {
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), ANSWER_MS);
    const headers = { authorization: `Bearer ${this.token}` };
    const response = await send(this.port, path, { method, headers, signal: late.signal })
      .catch(() => {
        throw late.signal.aborted
          ? notAnswering(this.name)
          : new Error(`The host, ${this.name}, has gone.`);
      })
      .finally(() => clearTimeout(timer));
    if (response.ok) return response;
    throw new Error(await response.text());
  }
}

/** The token to send, once the listener has shown that it knows the lasting one. */
async function tokenFor(
  { web: { port }, stateFolder }: Settings,
  signal: AbortSignal,
): Promise<string | undefined> {
  const nonce = randomToken();
  const answer = await send(port, `${PROOF_PATH}?nonce=${nonce}`, { signal }).catch(() => {});
  await answer?.body?.cancel().catch(() => {});
  const run = answer?.headers.get(RUN_HEADER);
  if (!answer || !run) return undefined;
  const lasting = readLastingToken(stateFolder);
  if (lasting && answer.headers.get(PROOF_HEADER) === proofOf(lasting, port, run, nonce)) {
    return callerToken(lasting, run);
  }
  throw heldBy(port, `a uartlens of another user, or one whose token is not in ${stateFolder}`);
}

function heldBy(port: number, holder: string): Error {
  return new Error(
    `busy: port ${port} on ${HOSTNAME}, the ownership lock, is held by ${holder}. ` +
      "Stop it, or set SERIAL_WEB to a free port.",
  );
}

/** Names the socket outright, or a proxy from the environment would be sent the token. */
function directClient(port: number): Deno.HttpClient {
  return Deno.createHttpClient({ proxy: { transport: "tcp", hostname: HOSTNAME, port } });
}

async function send(port: number, path: string, init: RequestInit): Promise<Response> {
  using client = directClient(port);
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
