import type { Host } from "../host/host.ts";
import type { Viewer } from "../host/host_server.ts";
import { LineFilter } from "../log/query/line_filter.ts";
import type { Board } from "../ports/board.ts";
import { foldRepeats } from "../log/query/repeats.ts";
import { wireBoot, wireLine } from "./annotate.ts";
import { Assets, headersFor } from "./assets.ts";
import { TabStream } from "./tab_stream.ts";
import type { BufferReply } from "./wire.ts";

const MAX_TABS = 32;
const MAX_RAW_BYTES = 256 * 1024;
const MAX_BUFFER_ENTRIES = 5000;
const CONTEXT_LINES = 4;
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
  readonly #streams = new Set<TabStream>();
  readonly #routes = new Map<string, (query: URLSearchParams) => Response | Promise<Response>>([
    ["/api/stream", () => this.#stream()],
    ["/api/buffer", (query) => this.#buffer(query)],
    ["/api/raw", (query) => this.#raw(query)],
    ["/api/lines", (query) => this.#lines(query)],
    [
      "/api/topology",
      async () =>
        json(await this.#host.sessionsFor()[0].topology(CHAINS, this.#host.registry.boards)),
    ],
  ]);

  constructor(host: Host, client: string) {
    this.#host = host;
    this.#owner = { client, pid: Deno.pid, run: crypto.randomUUID() };
  }

  asset(path: string): Response | undefined {
    return this.#assets.respond(path);
  }

  async api(request: Request): Promise<Response | undefined> {
    const { pathname, searchParams } = new URL(request.url);
    if (request.method !== "GET") return undefined;
    try {
      return await this.#routes.get(pathname)?.(searchParams);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return new Response(error.message, {
        status: error.status,
        headers: headersFor("text/plain"),
      });
    }
  }

  close(): void {
    for (const stream of this.#streams) stream.close();
  }

  #stream(): Response {
    if (this.#streams.size >= MAX_TABS) {
      throw new Refusal(503, `${MAX_TABS} tabs are open, which is the limit. Close one.`);
    }
    const stream = new TabStream(this.#host, this.#owner, () => this.#streams.delete(stream));
    this.#streams.add(stream);
    return new Response(stream.body, { headers: headersFor("application/x-ndjson") });
  }

  #buffer(query: URLSearchParams): Response {
    const board = this.#boardOf(query);
    const { log } = board;
    // What the agent sees is what the session that last used the port would be shown.
    const [session] = this.#host.sessionsFor(board);
    const cleared = session.bookmark(board).cleared.line;
    const version = [this.#owner.run, log.last, cleared].join();
    if (query.get("version") === version) return new Response(null, { status: 204 });
    const boots = new Map(log.timeline.boots.map((boot) => [boot.line, wireBoot(board.id, boot)]));
    const filter = new LineFilter(log, session.settings);
    const folded = foldRepeats(filter.apply(log.buffer.lines(cleared + 1)), session.settings.dedup);
    const entries = folded.slice(-MAX_BUFFER_ENTRIES).map(({ line, count }) => ({
      ...line,
      ...wireLine(line.text, line.marker !== false),
      marker: line.marker !== false,
      repeats: count,
      boot: boots.get(line.number),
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

  async #lines(query: URLSearchParams): Promise<Response> {
    const { log } = this.#boardOf(query);
    const around = wholeNumber(query, "around");
    const to = Math.min(log.last, around + CONTEXT_LINES);
    const lines = await log.read(Math.max(1, around - CONTEXT_LINES), to);
    return json(lines.map((line) => ({ ...line, marker: line.marker !== false })));
  }

  #boardOf(query: URLSearchParams): Board {
    const board = this.#host.registry.boards.find(({ id }) => id === query.get("port"));
    if (!board) throw new Refusal(404, "No port has this id. The stream lists the ports.");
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
