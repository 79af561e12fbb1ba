import type { Bench } from "../board/bench.ts";
import type { Board } from "../board/board.ts";
import { followBoards } from "../board/follow.ts";
import { lend } from "../board/loan.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls } from "../common/text.ts";
import { delay } from "../common/time.ts";
import type { Settings } from "../config/settings.ts";
import type { GuestCalls } from "./guest_calls.ts";
import { derivedToken, ensureLastingToken, isSameToken, randomToken } from "./tokens.ts";
import type { ViewerRoutes } from "./viewer/routes.ts";

export const HOSTNAME = "127.0.0.1";
const MAX_BODY_BYTES = 2 * 1024 * 1024;
/** Lets the last replies leave before the connections are cut. */
const FAREWELL_MS = 30;

export interface OwnerInfo {
  client: string;
  pid: number;
  viewerUrl?: string;
}

export interface Owned {
  client: string;
  /** Undefined while a lender holds only the lock. */
  bench: Bench | undefined;
  guests: GuestCalls;
  /** Frees the ports, and then stops this server. */
  release(): Promise<void>;
}

/** The listening socket that is the ownership lock, and what it serves behind its guards. */
export class OwnerServer {
  readonly viewerUrl: string | undefined;
  readonly #origin: URL;
  readonly #runToken = randomToken();
  readonly #lastingToken: Promise<string>;
  readonly #stop = new AbortController();
  readonly #server: Deno.HttpServer;
  #viewer: Promise<ViewerRoutes> | undefined;

  /** Throws `AddrInUse` when the lock is taken. */
  constructor({ web, stateFolder }: Settings, private readonly owned: Owned) {
    this.#origin = new URL(`http://${HOSTNAME}:${web.port}`);
    this.#server = Deno.serve({
      hostname: HOSTNAME,
      port: web.port,
      signal: this.#stop.signal,
      onListen: () => {},
      onError: (error) => new Response(messageOf(error), { status: 500 }),
    }, (request) => this.#guard(request));
    this.#lastingToken = ensureLastingToken(stateFolder);
    if (web.page) this.viewerUrl = `${this.#origin}#token=${this.#runToken}`;
  }

  async close(): Promise<void> {
    await this.#viewer?.then((viewer) => viewer.close(), () => {});
    await this.#lastingToken;
    await delay(FAREWELL_MS);
    this.#stop.abort();
    await this.#server.finished;
  }

  async #guard(request: Request): Promise<Response> {
    const { host, origin, port } = this.#origin;
    const { pathname, searchParams } = new URL(request.url);
    if (request.headers.get("host") !== host) {
      const typed = request.headers.get("host") === `localhost:${port}` && pathname === "/";
      return typed ? Response.redirect(origin) : refusal(403, `Use ${origin}.`);
    }
    if ((request.headers.get("origin") ?? origin) !== origin) {
      return refusal(403, "Foreign origin.");
    }
    if (!pathname.startsWith("/api/")) {
      return (await this.#viewerRoutes())?.asset(pathname) ?? refusal(404, "Not found.");
    }

    const lasting = await this.#lastingToken;
    // A caller sends its token only to a listener that has shown that it knows it too.
    if (pathname === "/api/proof") {
      return Response.json({
        uartlens: derivedToken(lasting, `proof ${port} ${searchParams.get("nonce")}`),
      });
    }
    const given = request.headers.get("authorization")?.replace(/^Bearer /, "") ?? "";
    const browserToken = derivedToken(lasting, "browser");
    if (![lasting, this.#runToken, browserToken].some((token) => isSameToken(given, token))) {
      return refusal(401, "A token is needed. `uartlens view` prints a link that has one.");
    }
    if (Number(request.headers.get("content-length")) > MAX_BODY_BYTES) {
      return refusal(413, "Over 2 MiB.");
    }
    const route = `${request.method} ${pathname}`;
    if (route === "POST /api/session") return Response.json({ token: browserToken });
    if (route === "POST /api/read" && !isSameToken(given, lasting)) {
      return refusal(403, "Only for a second server.");
    }
    return await this.#answer(route, searchParams, request);
  }

  async #answer(route: string, query: URLSearchParams, request: Request): Promise<Response> {
    const { bench, client, guests } = this.owned;
    if (route === "GET /api/owner") {
      return Response.json(
        { client, pid: Deno.pid, viewerUrl: this.viewerUrl } satisfies OwnerInfo,
      );
    }
    if (!bench) {
      return refusal(409, `The ports are lent to a flasher by ${client}. Try again when it ends.`);
    }
    await bench.ready;
    switch (route) {
      case "POST /api/release":
        await this.owned.release();
        return Response.json({ released: true });
      case "POST /api/read":
        return Response.json(await guests.answer(await request.json(), request.signal));
      case "GET /api/tail": {
        const port = query.get("port");
        const board = port ? bench.find(port) : undefined;
        return port && !board ? unknownPort(bench, port) : textStream(followBoards(bench, board));
      }
      case "POST /api/lend": {
        const port = query.get("port") ?? "";
        const board = bench.find(port);
        return board ? await loanResponse(bench, board, request.signal) : unknownPort(bench, port);
      }
    }
    return await (await this.#viewerRoutes())?.api(request) ?? refusal(404, "Not found.");
  }

  /** Loaded on first use, so a fault in the viewer fails only its own requests. */
  #viewerRoutes(): Promise<ViewerRoutes> | undefined {
    const { bench, client } = this.owned;
    if (!this.viewerUrl || !bench) return undefined;
    return this.#viewer ??= import("./viewer/routes.ts")
      .then(({ ViewerRoutes }) => new ViewerRoutes(bench, { client, pid: Deno.pid }));
  }
}

function refusal(status: number, text: string): Response {
  return new Response(text, { status, headers: { "x-content-type-options": "nosniff" } });
}

function unknownPort({ boards }: Bench, port: string): Response {
  const labels = boards.map(({ label }) => label).join(", ") || "none";
  return refusal(
    404,
    escapeControls(
      `The owner watches no port called ${JSON.stringify(port)}. It watches: ${labels}.`,
    ),
  );
}

function textStream(body: ReadableStream<Uint8Array>): Response {
  return new Response(body, {
    headers: {
      "content-type": "text/plain; charset=utf-8",
      "x-content-type-options": "nosniff",
      "cache-control": "no-transform",
    },
  });
}

/** The loan lasts as long as the connection, so it ends even if the lender is killed. */
async function loanResponse(bench: Bench, board: Board, gone: AbortSignal): Promise<Response> {
  let takeBack: () => Promise<void>;
  try {
    takeBack = await lend(bench, board, "uartlens lend");
  } catch (error) {
    return refusal(409, messageOf(error));
  }
  if (gone.aborted) await takeBack();
  return textStream(
    new ReadableStream({
      start: (controller) => controller.enqueue(new TextEncoder().encode(`${board.path}\n`)),
      cancel: takeBack,
    }),
  );
}
