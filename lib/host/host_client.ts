import { escapeControls } from "../common/text.ts";
import { delay } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import type { Reply } from "../tools/tool.ts";
import type { Owner, ViewSettings } from "./tool_runner.ts";
import {
  callerToken,
  HEARTBEAT_MS,
  type HostInfo,
  LEAVING,
  PROOF_HEADER,
  PROOF_PATH,
  proofOf,
  RUN_HEADER,
} from "./handshake.ts";
import { HOSTNAME, requireLockPermission } from "./lock_address.ts";
import { randomToken, readLastingToken } from "./tokens.ts";

/** A suspended owner still accepts connections, and never answers. */
const ANSWER_MS = 6 * HEARTBEAT_MS;
const RETRY_MS = 20;
/** An owner that dies in mid-request looks foreign once or twice, and is then gone. */
const TRIES_AT_A_STRANGER = 3;

/** The process that holds the lock, as another process reaches it. */
export class HostClient implements Owner {
  private constructor(
    private readonly port: number,
    private readonly token: string,
    private readonly guest: string,
    readonly info: HostInfo,
  ) {}

  /**
   * Undefined when nothing listens; an owner that is letting go is waited for. Throws when the
   * listener is no owner that can be used.
   */
  static async find(settings: Settings, guest: string = ""): Promise<HostClient | undefined> {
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
      if (token && info) return new HostClient(port, token, guest, info);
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

  get busyMessage(): string {
    if (this.info.lending) {
      return `busy: ${this.name} has lent the ports to a flasher. Wait until it ends.`;
    }
    const button = this.info.viewerUrl ? "to press Release in the viewer or " : "";
    return `busy: the ports belong to ${this.name}, so this server can only read. Ask the person ` +
      `${button}to run \`uartlens release\`, then call again.`;
  }

  async read(
    name: string,
    args: unknown,
    view: ViewSettings,
    cancelled: AbortSignal,
  ): Promise<Reply> {
    const { encodeGuestCall } = await import("./guest_calls.ts");
    const body = encodeGuestCall(this.guest, name, args, view);
    const response = await this.request("POST", "/api/read", { body, signal: cancelled });
    const silence = new Silence();
    let text = "";
    const sink = new WritableStream<string>({
      write(part): void {
        text += part;
        silence.restart();
      },
    });
    try {
      await response.body!.pipeThrough(new TextDecoderStream()).pipeTo(sink, silence);
      return JSON.parse(text);
    } catch {
      throw this.#failure(silence);
    } finally {
      silence.stop();
    }
  }

  /** Throws the owner's own words if it refuses. The deadline covers the wait for the headers. */
  async request(
    method: string,
    path: string,
    init: { body?: string; signal?: AbortSignal } = {},
  ): Promise<Response> {
    const silence = new Silence();
    const signal = AbortSignal.any([silence.signal, init.signal ?? []].flat());
    const headers = { authorization: `Bearer ${this.token}` };
    const response = await send(this.port, path, { ...init, method, headers, signal })
      .catch(() => Promise.reject(this.#failure(silence)))
      .finally(() => silence.stop());
    if (response.ok) return response;
    throw new Error(await response.text());
  }

  #failure({ signal }: Silence): Error {
    return new Error(
      signal.aborted
        ? `The owner, ${this.name}, does not answer; it may be suspended. Resume or stop it, ` +
          "or set SERIAL_WEB to a free port."
        : `The owner, ${this.name}, has gone. Try again to take over.`,
    );
  }
}

/** Aborts its signal when the owner has said nothing for too long. */
class Silence {
  readonly #late = new AbortController();
  readonly signal: AbortSignal = this.#late.signal;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor() {
    this.restart();
  }

  restart(): void {
    this.stop();
    this.#timer = setTimeout(() => this.#late.abort(), ANSWER_MS);
  }

  stop(): void {
    clearTimeout(this.#timer);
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
