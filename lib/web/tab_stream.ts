import type { Board } from "../ports/board.ts";
import type { PortRegistry } from "../ports/port_registry.ts";
import { wireBatch, wirePort } from "./annotate.ts";
import { PortFeed } from "./port_feed.ts";
import type { StreamMessage, WireBatch } from "./wire.ts";

const PIECE_CHARACTERS = 8000;
const LAST_CHARACTERS = 50_000;
/** What a fast port brings between two of the Hex view's requests. */
const LAST_BYTES = 100_000;

/** The news of every port for one tab. A message is only made when one is asked for. */
export class TabStream implements Disposable {
  readonly #registry: PortRegistry;
  readonly #feeds = new Map<Board, PortFeed>();
  readonly #onNews: () => void;
  readonly #stopWatching: () => void;
  #owner: StreamMessage["owner"];
  #ports = "";

  /** `onNews` runs inside capture. */
  constructor(registry: PortRegistry, owner: StreamMessage["owner"], onNews: () => void) {
    this.#registry = registry;
    this.#owner = owner;
    this.#onNews = onNews;
    this.#stopWatching = registry.onChange(() => this.#followBoards());
    this.#followBoards();
  }

  /** Whether the last message left lines behind. */
  get hasMore(): boolean {
    return this.#feeds.values().some(({ queue }) => queue.head);
  }

  /** Spends about `workMs` on lines. The last message skips what it must to end in the newest. */
  take(workMs: number, isLast: boolean = false): StreamMessage {
    const feeds = [...this.#feeds.values()];
    const batches = takeBatches(feeds, performance.now() + workMs);
    if (isLast) {
      for (const { queue } of feeds) {
        while (queue.size > LAST_CHARACTERS) queue.take(PIECE_CHARACTERS);
      }
      batches.push(...takeBatches(feeds, Infinity));
    }
    const byPort = <Value>(
      take: (feed: PortFeed) => Value | undefined,
    ): Record<string, Value> | undefined => {
      const entries = feeds.map((feed) => [feed.board.id, take(feed)]).filter(([, news]) => news);
      return unlessEmpty(entries) && Object.fromEntries(entries);
    };
    const ports = feeds.map(({ board }) => wirePort(board));
    const portsText = JSON.stringify(ports);
    const message = {
      owner: this.#owner,
      ports: portsText === this.#ports ? undefined : ports,
      batches: unlessEmpty(batches),
      extents: byPort((feed) => feed.takeExtent()),
      unfinished: byPort((feed) => feed.takeUnfinished()),
      lastBytes: isLast ? byPort(({ board }) => lastBytesOf(board)) : undefined,
      boots: unlessEmpty(feeds.flatMap((feed) => feed.takeBoots())),
      crashes: unlessEmpty(feeds.flatMap((feed) => feed.takeCrashes())),
    };
    this.#owner = undefined;
    this.#ports = portsText;
    return message;
  }

  [Symbol.dispose](): void {
    this.#stopWatching();
    for (const feed of this.#feeds.values()) feed.close();
  }

  #followBoards(): void {
    const { boards } = this.#registry;
    for (const [board, feed] of this.#feeds) {
      if (boards.includes(board)) continue;
      feed.close();
      this.#feeds.delete(board);
    }
    for (const board of boards) {
      if (!this.#feeds.has(board)) this.#feeds.set(board, new PortFeed(board, this.#onNews));
    }
    this.#onNews();
  }
}

function lastBytesOf({ log: { raw } }: Board): { start: number; bytes: string } {
  const start = Math.max(raw.start, raw.end - LAST_BYTES);
  return { start, bytes: raw.slice(start).toBase64() };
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
