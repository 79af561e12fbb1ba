import { decodeCrash } from "../analysis/crashes/decode_crash.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { Host } from "../host/host.ts";
import type { Board } from "../ports/board.ts";
import { wireBatch, wireCrash, wirePort } from "./annotate.ts";
import { PortFeed } from "./port_feed.ts";
import type { StreamMessage, WireBatch, WireCrash } from "./wire.ts";

const DECODE_LIMIT_MS = 10_000;
const TICK_MS = 16;
const HEARTBEAT_MS = 3000;
/** The share of the time between two ticks that may go into annotating lines, and the most. */
const WORK_SHARE = 0.2;
const MAX_WORK_MS = 10;
const PIECE_CHARACTERS = 8000;

/**
 * One tab's `/api/stream`: a JSON message a line. A message is only made once the tab has taken the
 * one before, so a tab that stops reading costs a full queue per port and no work.
 */
export class TabStream {
  readonly body: ReadableStream<Uint8Array>;
  readonly #host: Host;
  readonly #feeds = new Map<Board, PortFeed>();
  readonly #cleanUps: (() => void)[];
  readonly #encoder = new TextEncoder();
  #controller!: ReadableStreamDefaultController<Uint8Array>;
  #owner: StreamMessage["owner"];
  #ports = "";
  #crashes: WireCrash[] = [];
  #resolving = false;
  #due = true;
  #closed = false;
  #lastTick = 0;
  #lastSent = 0;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(host: Host, owner: StreamMessage["owner"], onClose: () => void) {
    this.#host = host;
    this.#owner = owner;
    this.body = new ReadableStream({
      start: (controller) => void (this.#controller = controller),
      pull: () => this.#schedule(),
      cancel: () => this.#stop(),
    });
    const heartbeat = setInterval(() => this.#wake(), HEARTBEAT_MS);
    const stopWatching = host.registry.onChange(() => this.#followBoards());
    this.#cleanUps = [() => clearInterval(heartbeat), stopWatching, onClose];
    this.#followBoards();
  }

  close(): void {
    if (this.#closed) return;
    this.#stop();
    this.#controller.close();
  }

  #stop(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    for (const feed of this.#feeds.values()) feed.close();
    for (const cleanUp of this.#cleanUps) cleanUp();
  }

  #followBoards(): void {
    const { boards } = this.#host.registry;
    for (const [board, feed] of this.#feeds) {
      if (boards.includes(board)) continue;
      feed.close();
      this.#feeds.delete(board);
    }
    for (const board of boards) {
      if (!this.#feeds.has(board)) this.#feeds.set(board, new PortFeed(board, () => this.#wake()));
    }
    this.#wake();
  }

  #wake(): void {
    this.#due = true;
    this.#schedule();
  }

  #schedule(): void {
    if (this.#timer !== undefined || this.#closed || !this.#due) return;
    if (this.#controller.desiredSize! <= 0) return;
    const wait = Math.max(0, this.#lastTick + TICK_MS - performance.now());
    this.#timer = setTimeout(() => {
      try {
        this.#tick();
      } catch (error) {
        this.#fail(error);
      }
    }, wait);
  }

  /** A fault here ends this stream and nothing else. The tab connects again. */
  #fail(error: unknown): void {
    console.error("uartlens viewer:", error);
    this.close();
  }

  #tick(): void {
    const now = performance.now();
    const feeds = [...this.#feeds.values()];
    const workMs = Math.min(MAX_WORK_MS, (now - this.#lastTick) * WORK_SHARE);
    const batches = takeBatches(feeds, now + workMs);
    const unfinished = feeds.flatMap((feed) => {
      const text = feed.takeUnfinished();
      return text === undefined ? [] : [[feed.board.id, text]];
    });
    const ports = feeds.map(({ board }) => wirePort(board));
    const portsText = JSON.stringify(ports);
    const text = JSON.stringify(
      {
        owner: this.#owner,
        ports: portsText === this.#ports ? undefined : ports,
        batches: unlessEmpty(batches),
        unfinished: unlessEmpty(unfinished) && Object.fromEntries(unfinished),
        boots: unlessEmpty(feeds.flatMap((feed) => feed.takeBoots())),
        crashes: unlessEmpty(this.#crashes.splice(0)),
      } satisfies StreamMessage,
    );
    this.#owner = undefined;
    this.#ports = portsText;
    this.#lastTick = now;
    this.#timer = undefined;
    this.#due = feeds.some(({ queue }) => queue.head);
    if (text !== "{}" || now - this.#lastSent > HEARTBEAT_MS / 2) {
      this.#lastSent = now;
      this.#controller.enqueue(this.#encoder.encode(`${text}\n`));
    }
    if (!this.#resolving) this.#resolveCrashes(feeds).catch((error) => this.#fail(error));
    this.#schedule();
  }

  /** Apart from the lines, which must not wait for an ELF file. */
  async #resolveCrashes(feeds: PortFeed[]): Promise<void> {
    this.#resolving = true;
    for (const feed of feeds) {
      const crashes = feed.takeCrashes();
      if (crashes.length === 0) continue;
      const { board } = feed;
      const sessions = this.#host.sessionsFor(board).filter((session) => session.mayReach(board));
      const session = sessions.find((session) => session.elfFor(board));
      // The session may end, or be suspended, while it decodes.
      const decoding = session?.crashesOf(board, crashes).catch(() => undefined);
      const decoded =
        (decoding && await settlesWithin(DECODE_LIMIT_MS, decoding) && await decoding) ||
        crashes.map((crash) => decodeCrash(crash, undefined));
      this.#crashes.push(...decoded.map((crash) => wireCrash(board.id, crash)));
      this.#wake();
    }
    this.#resolving = false;
  }
}

/** The oldest lines of all ports, until the deadline. */
function takeBatches(feeds: PortFeed[], deadline: number): WireBatch[] {
  const batches: WireBatch[] = [];
  do {
    let oldest: PortFeed | undefined;
    for (const feed of feeds) {
      const time = feed.queue.head?.time ?? Infinity;
      if (time < (oldest?.queue.head?.time ?? Infinity)) oldest = feed;
    }
    if (!oldest) break;
    batches.push(wireBatch(oldest.board.id, oldest.queue.take(PIECE_CHARACTERS)));
  } while (performance.now() < deadline);
  return batches;
}

function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}
