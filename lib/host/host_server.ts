import type { PortRegistry } from "../ports/port_registry.ts";
import type { Board } from "../ports/board.ts";
import { followBoards } from "../ports/follow.ts";
import { lend } from "../ports/loan.ts";
import { settlesWithin } from "../common/deadline.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls } from "../common/text.ts";
import { delay } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import type { ToolRunner } from "./tool_runner.ts";
import { Access, type Caller } from "./access.ts";
import { GuestCalls } from "./guest_calls.ts";
import { type HostInfo, LEAVING, PROOF_PATH } from "./handshake.ts";
import { HOSTNAME } from "./lock_address.ts";
import { refusal, slowReply, textStream } from "./responses.ts";
import type { ViewerRoutes } from "../web/routes.ts";

const MAX_BODY_BYTES = 2 * 1024 * 1024;
const TAIL_RECENT_LINES = 10;
/** How long second servers' calls get to end, once the ports are closed. */
const LAST_CALLS_MS = 150;
/** Lets the last replies leave before the connections are cut. */
const FAREWELL_MS = 30;

export interface Owned {
  client: string;
  /** Undefined while a lender holds only the lock. */
  registry: PortRegistry | undefined;
  runner: ToolRunner;
  /** Aborts when a release begins. */
  leaving: AbortSignal;
  /** Resolves when the ports are free. This server is closed after that. */
  release(): Promise<unknown>;
}

/** The listening socket that is the ownership lock, and what it serves. */
export class HostServer {
  readonly viewerUrl: string | undefined;
  readonly #access: Access;
  readonly #guests: GuestCalls;
  readonly #closing = new AbortController();
  readonly #stop = new AbortController();
  readonly #server: Deno.HttpServer;
  #viewer: Promise<ViewerRoutes> | undefined;

  /** Throws `AddrInUse` when the lock is taken. */
  constructor(settings: Settings, private readonly owned: Owned) {
    this.#server = Deno.serve({
      hostname: HOSTNAME,
      port: settings.web.port,
      signal: this.#stop.signal,
      onListen: () => {},
      onError: (error) => refusal(500, messageOf(error)),
    }, (request) => this.#admit(request));
    this.#access = new Access(settings);
    this.#guests = new GuestCalls(owned.runner);
    if (settings.web.page) this.viewerUrl = this.#access.link;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#viewer?.then((viewer) => viewer.close(), () => {});
    await settlesWithin(LAST_CALLS_MS, this.#guests.idle());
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
    if (this.owned.leaving.aborted) return refusal(LEAVING, "The owner has let go of the ports.");
    return await this.#answer(request, url, caller);
  }

  async #answer(request: Request, url: URL, caller: Caller): Promise<Response> {
    const { registry, client } = this.owned;
    const route = `${request.method} ${url.pathname}`;
    if (route === "POST /api/session") return Response.json({ token: this.#access.browserToken() });
    if (route === "GET /api/owner") {
      const { viewerUrl } = this;
      const { run } = this.#access;
      const info: HostInfo = { client, pid: Deno.pid, run, viewerUrl, lending: !registry };
      return Response.json(info);
    }
    if (!registry) {
      return refusal(409, `busy: ${client} has lent the ports to a flasher. Wait until it ends.`);
    }
    if (route === "POST /api/release") {
      await this.owned.release();
      return Response.json({ released: true });
    }
    await registry.ready;
    const port = url.searchParams.get("port") ?? "";
    switch (route) {
      case "POST /api/read":
        return caller === "process" ? await this.#read(request) : refusal(403, "Not for a viewer.");
      case "GET /api/tail": {
        const only = port ? registry.find(port) : undefined;
        if (port && !only) return unknownPort(registry, port);
        const options = { only, recentLines: TAIL_RECENT_LINES };
        return textStream(followBoards(registry, this.#closing.signal, options));
      }
      case "POST /api/lend": {
        const board = registry.find(port);
        if (board) return await lendBoard(registry, board);
        // A device that is not watched yet may have just been plugged in.
        const isDevice = url.searchParams.has("device");
        return isDevice
          ? loanResponse(port, registry.scanner.pause())
          : unknownPort(registry, port);
      }
    }
    return await (await this.#viewerRoutes())?.api(request) ?? refusal(404, "Not found.");
  }

  async #read(request: Request): Promise<Response> {
    if (Number(request.headers.get("content-length") ?? Infinity) > MAX_BODY_BYTES) {
      return refusal(413, "A call through the owner is limited to 2 MiB.");
    }
    const body = await request.text();
    return slowReply((signal) => this.#guests.answer(body, signal));
  }

  /** Loaded on first use, so a fault in the viewer fails only its own requests. */
  #viewerRoutes(): Promise<ViewerRoutes> | undefined {
    const { registry, client } = this.owned;
    if (!this.viewerUrl || !registry) return undefined;
    return this.#viewer ??= import("../web/routes.ts")
      .then(({ ViewerRoutes }) => new ViewerRoutes(registry, { client, pid: Deno.pid }));
  }
}

function unknownPort({ boards }: PortRegistry, port: string): Response {
  const labels = boards.map(({ label }) => label).join(", ") || "none";
  const text = `The owner watches no port called ${JSON.stringify(port)}. It watches: ${labels}.`;
  return refusal(404, escapeControls(text));
}

async function lendBoard(registry: PortRegistry, board: Board): Promise<Response> {
  try {
    const takeBack = await lend(registry, board, "uartlens lend");
    return loanResponse(board.path, takeBack);
  } catch (error) {
    return refusal(409, messageOf(error));
  }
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
