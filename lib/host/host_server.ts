import { messageOf } from "../common/errors.ts";
import { escapeControls } from "../common/text.ts";
import { delay } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import { labelsOf } from "../ports/board.ts";
import { lend } from "../ports/loan.ts";
import { Person } from "../session/person/person.ts";
import type { Environment } from "../session/session.ts";
import { Access, type Caller } from "./access.ts";
import { recordRelease } from "./hand_over.ts";
import { type HostInfo, LEAVING, lendingMessage, LINK_VERSION, PROOF_PATH } from "./handshake.ts";
import { Host } from "./host.ts";
import { HOSTNAME } from "./lock_address.ts";
import { refusal, textStream } from "./responses.ts";
import { serveSession } from "./socket_link.ts";

/** Lets the last replies leave before the connections are cut. */
const FAREWELL_MS = 30;

/** The routes that can write, approve or lend, and the one kind of caller that may use each. */
const RESERVED: Record<string, Caller> = {
  "/api/link": "process",
  "/api/lend": "process",
  "/api/person": "person",
};

/** The viewer's page and its API. */
export interface Viewer {
  asset(path: string): Response | undefined;
  /** `isAllowed` says whether the request's token still counts, for an answer that lasts. */
  api(request: Request, isAllowed: () => boolean): Promise<Response | undefined>;
  close(released: boolean): Promise<void>;
}

export interface HostOptions {
  /** The name that other processes and the viewer are given. */
  name: string;
  settings: Settings;
  environment: Environment;
  /** It holds only the lock, while a flasher has the ports. */
  lending: boolean;
  loadViewer(host: Host, name: string): Promise<Viewer>;
}

/** The listening socket that is the lock, and what it serves. */
export class HostServer {
  /** Undefined while it is lending. */
  readonly host: Host | undefined;
  readonly #options: HostOptions;
  readonly #access: Access;
  readonly #sockets = new Set<WebSocket>();
  readonly #stop = new AbortController();
  readonly #server: Deno.HttpServer;
  #viewer: Promise<Viewer> | undefined;
  #closing: { ports: Promise<unknown>; lock: Promise<void> } | undefined;

  /** Throws `AddrInUse` when the lock is taken. */
  constructor(options: HostOptions) {
    const { settings, environment, lending } = this.#options = options;
    this.#server = Deno.serve({
      hostname: HOSTNAME,
      port: settings.web.port,
      signal: this.#stop.signal,
      onListen: () => {},
      onError: (error) => refusal(500, messageOf(error)),
    }, (request) => this.#admit(request));
    this.#access = new Access(settings, environment.clock);
    if (!lending) {
      const access = settings.web.page ? this.#access : undefined;
      const person = new Person(access && (() => access.newPersonsLink()));
      this.host = new Host(environment, access?.link, person);
    }
  }

  /** Frees every port, and then the page and the lock. After a release no session takes over. */
  close(released: boolean): Promise<void> {
    if (this.#closing) return this.#closing.lock;
    const ports = Promise.resolve().then(() => this.host?.closePorts(released));
    this.#closing = { ports, lock: ports.then(() => this.#freeLock(released)) };
    return this.#closing.lock;
  }

  async #freeLock(released: boolean): Promise<void> {
    await this.#viewer?.then((viewer) => viewer.close(released), () => {});
    await this.host?.finishCalls();
    for (const socket of this.#sockets) socket.close();
    await delay(FAREWELL_MS);
    this.#stop.abort();
    await this.#server.finished;
  }

  async #admit(request: Request): Promise<Response> {
    const refused = this.#access.refuseForeign(request);
    if (refused) return refused;
    const url = new URL(request.url);
    if (url.pathname === PROOF_PATH) return this.#access.prove(url.searchParams.get("nonce") ?? "");
    if (!url.pathname.startsWith("/api/")) {
      return (await this.#viewerRoutes())?.asset(url.pathname) ?? refusal(404, "Not found.");
    }
    const caller = this.#access.identify(request);
    if (!caller) return refusal(401, "A token is needed. `uartlens view` prints a link with one.");
    if (this.#closing) return refusal(LEAVING, "The host has let go of the ports.");
    return await this.#answer(request, url, caller);
  }

  async #answer(request: Request, url: URL, caller: Caller): Promise<Response> {
    const { host } = this;
    const { name } = this.#options;
    const route = `${request.method} ${url.pathname}`;
    if (route === "POST /api/session") return Response.json(this.#access.signIn(request));
    if (route === "GET /api/owner") {
      const { run } = this.#access;
      const about = { client: name, pid: Deno.pid, version: LINK_VERSION, run, lending: !host };
      return Response.json({ ...about, viewerUrl: host?.viewerUrl } satisfies HostInfo);
    }
    if ((RESERVED[url.pathname] ?? caller) !== caller) {
      return refusal(403, "This token only reads. `uartlens view` prints a link that can do more.");
    }
    if (!host) return refusal(409, lendingMessage(name));
    switch (route) {
      case "POST /api/release":
        recordRelease(this.#options.settings);
        this.close(true);
        await this.#closing?.ports;
        return Response.json({ released: true });
      case "GET /api/link":
        return this.#link(request, host);
      case "GET /api/person":
        return await this.#personsTab(request, host);
      case "POST /api/lend":
        return await lendPort(host, url.searchParams);
    }
    // A request's own headers cannot be read once it has become a socket.
    const copy = new Request(url, { headers: new Headers(request.headers) });
    const isAllowed = (): boolean => this.#access.identify(copy) !== undefined;
    return await (await this.#viewerRoutes())?.api(request, isAllowed) ??
      refusal(404, `The host, ${name}, has no such route. It may be another version of uartlens.`);
  }

  #link(request: Request, host: Host): Response {
    // A session that is suspended answers no ping, and must not lose its ports for that.
    const { socket, response } = Deno.upgradeWebSocket(request, { idleTimeout: 0 });
    serveSession(this.#kept(socket), host);
    return response;
  }

  async #personsTab(request: Request, host: Host): Promise<Response> {
    const { servePersonsTab } = await import("./person_tab.ts");
    const { socket, response } = Deno.upgradeWebSocket(request, { protocol: "uartlens" });
    servePersonsTab(this.#kept(socket), host, () => this.#access.tabKey());
    return response;
  }

  #kept(socket: WebSocket): WebSocket {
    this.#sockets.add(socket);
    socket.addEventListener("close", () => this.#sockets.delete(socket));
    return socket;
  }

  /** Loaded on first use, so a fault in the viewer fails only its own requests. */
  #viewerRoutes(): Promise<Viewer> | undefined {
    const { host } = this;
    if (!host?.viewerUrl) return undefined;
    return this.#viewer ??= this.#options.loadViewer(host, this.#options.name);
  }
}

async function lendPort(host: Host, query: URLSearchParams): Promise<Response> {
  const { registry } = host;
  const port = query.get("port") ?? "";
  await registry.scanner.scan();
  // Its boot after the flash is to be captured, also if no call has named it yet.
  for (const user of host.find(port) ? [] : registry.users) {
    await registry.scanner.openNamed(user, port);
  }
  const board = host.find(port);
  try {
    if (board) {
      const takeBack = await lend(registry, board, "uartlens lend");
      return loanResponse(board.path, takeBack);
    }
  } catch (error) {
    return refusal(409, messageOf(error));
  }
  // A device that is not watched yet may have just been plugged in.
  if (query.has("device")) return loanResponse(port, registry.scanner.pause());
  const labels = labelsOf(registry.boards) || "none";
  const text = `The host watches no port called ${JSON.stringify(port)}. It watches: ${labels}.`;
  return refusal(404, escapeControls(text));
}

/** The loan lasts as long as the connection, so it ends even if the lender is killed. */
function loanResponse(path: string, takeBack: () => void | Promise<void>): Response {
  return textStream(
    new ReadableStream({
      start: (controller) => controller.enqueue(new TextEncoder().encode(`${path}\n`)),
      cancel: takeBack,
    }),
  );
}
