import type { Host } from "../host/host.ts";
import type { Viewer } from "../host/host_server.ts";
import { LineFilter } from "../log/query/line_filter.ts";
import type { Board } from "../ports/board.ts";
import { foldRepeats } from "../log/query/repeats.ts";
import { wireLine } from "./annotate.ts";
import { Assets, headersFor } from "./assets.ts";
import { NO_SUCH_PORT, tabAnswers } from "./tab_answers.ts";
import { FULL_WORK_MS, TabSocket } from "./tab_socket.ts";
import { TabStream } from "./tab_stream.ts";
import type { BufferReply, ServerEnd } from "./wire.ts";

const MAX_TABS = 32;
const MAX_RAW_BYTES = 4 * 1024 * 1024;
const MAX_BUFFER_ENTRIES = 5000;
/** Of each status, so that the rare lost ones are not pushed out by the delivered. */
const CHAINS = 100;

/** A request that cannot be answered as it stands. */
class Refusal extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

/** The viewer's page and the API behind it, which only reads. The caller has checked access. */
export class ViewerRoutes implements Viewer {
  readonly #host: Host;
  readonly #owner: { client: string; pid: number; run: string };
  readonly #assets = new Assets();
  readonly #answers: ServerEnd;
  readonly #tabs = new Set<TabSocket>();
  readonly #routes = new Map<string, (query: URLSearchParams) => Response | Promise<Response>>([
    ["/api/ready", () => this.#ready()],
    ["/api/stream", () => this.#snapshot()],
    ["/api/buffer", (query) => this.#buffer(query)],
    ["/api/raw", (query) => this.#raw(query)],
    ["/api/topology", () => this.#topology()],
  ]);

  constructor(host: Host, client: string) {
    this.#host = host;
    this.#answers = tabAnswers(host);
    this.#owner = { client, pid: Deno.pid, run: crypto.randomUUID() };
  }

  asset(path: string): Response | undefined {
    return this.#assets.respond(path);
  }

  async api(request: Request, isAllowed: () => boolean): Promise<Response | undefined> {
    const { pathname, searchParams } = new URL(request.url);
    if (request.method !== "GET") return undefined;
    try {
      const isSocket = pathname === "/api/stream" && request.headers.has("upgrade");
      if (isSocket) return this.#connect(request, isAllowed);
      return await this.#routes.get(pathname)?.(searchParams);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return new Response(error.message, {
        status: error.status,
        headers: headersFor("text/plain"),
      });
    }
  }

  async close(released: boolean): Promise<void> {
    await Promise.all([...this.#tabs].map((tab) => tab.close(released)));
  }

  /** Whether a socket would be accepted. A browser never learns why one was not. */
  #ready(): Response {
    if (this.#tabs.size < MAX_TABS) return new Response(null, { status: 204 });
    throw new Refusal(503, `${MAX_TABS} tabs are open, which is the limit. Close one.`);
  }

  #connect(request: Request, isAllowed: () => boolean): Response {
    this.#ready();
    // A tab that is frozen in the background answers no ping, and should keep its socket.
    const options = { protocol: "uartlens", idleTimeout: 0 };
    const { socket, response } = Deno.upgradeWebSocket(request, options);
    const tab: TabSocket = new TabSocket(socket, {
      registry: this.#host.registry,
      owner: this.#owner,
      answers: this.#answers,
      isAllowed,
      onClose: () => this.#tabs.delete(tab),
    });
    this.#tabs.add(tab);
    return response;
  }

  /** With no socket there is only the stream's first message. */
  #snapshot(): Response {
    using stream = new TabStream(this.#host.registry, this.#owner, () => {});
    const text = `${JSON.stringify(stream.take(FULL_WORK_MS))}\n`;
    return new Response(text, { headers: headersFor("application/x-ndjson") });
  }

  async #topology(): Promise<Response> {
    const { boards } = this.#host.registry;
    const snapshot = await this.#host.sessionsFor()[0].topology(Infinity, boards);
    const byStatus = Map.groupBy(snapshot.chains, ({ status }) => status);
    const listed = new Set(byStatus.values().flatMap((chains) => chains.slice(-CHAINS)));
    return json({ ...snapshot, chains: snapshot.chains.filter((chain) => listed.has(chain)) });
  }

  #buffer(query: URLSearchParams): Response {
    const board = this.#boardOf(query);
    const { log } = board;
    // What the agent sees is what the session that last used the port would be shown.
    const [session] = this.#host.sessionsFor(board);
    const cleared = session.bookmark(board).cleared.line;
    const version = [this.#owner.run, log.last, cleared].join();
    if (query.get("version") === version) return new Response(null, { status: 204 });
    const filter = new LineFilter(log, session.settings);
    const folded = foldRepeats(filter.apply(log.buffer.lines(cleared + 1)), session.settings.dedup);
    const entries = folded.slice(-MAX_BUFFER_ENTRIES).map(({ line, count }) => ({
      ...line,
      ...wireLine(line.text, line.marker !== false),
      marker: line.marker !== false,
      repeats: count,
    }));
    return json({ version, entries, hidden: filter.hidden } satisfies BufferReply);
  }

  /** The bytes from an offset on, or the newest of them. `x-offset` is where they really begin. */
  #raw(query: URLSearchParams): Response {
    const { raw } = this.#boardOf(query).log;
    const from = Math.max(wholeNumber(query, "from"), raw.start, raw.end - MAX_RAW_BYTES);
    const headers = { ...headersFor("application/octet-stream"), "x-offset": String(from) };
    return new Response(raw.slice(from).buffer as ArrayBuffer, { headers });
  }

  #boardOf(query: URLSearchParams): Board {
    const board = this.#host.registry.boards.find(({ id }) => id === query.get("port"));
    if (!board) throw new Refusal(404, NO_SUCH_PORT);
    return board;
  }
}

function wholeNumber(query: URLSearchParams, name: string): number {
  const text = query.get(name) ?? "";
  if (!/^\d{1,15}$/.test(text)) throw new Refusal(400, `${name} must be a whole number.`);
  return Number(text);
}

function json(value: unknown): Response {
  return new Response(JSON.stringify(value), { headers: headersFor("application/json") });
}
