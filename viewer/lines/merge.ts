import type { LineReader, ReadOptions, Span } from "./line_reader.ts";
import {
  availableAfter,
  type LogLine,
  type Port,
  positionBefore,
  progressOf,
} from "./line_store.ts";

/** A place on the time line of several ports: for each, the position of its last line before it. */
export type Cut = Map<Port, number>;

export interface Page {
  /** In the order of reading. */
  lines: LogLine[];
  /** How far the reading has come. */
  cut: Cut;
}

interface Feed extends Span {
  port: Port;
  /** What was read and not yet given out, the next line last. */
  waiting: LogLine[];
  /** How many lines to ask for. It grows, since one port may have printed most of the lines. */
  limit: number;
}

const MIN_LINES_PER_PORT = 50;

export function startOf(ports: Port[]): Cut {
  return new Map(ports.map((port) => [port, port.cleared]));
}

export function endOf(ports: Port[]): Cut {
  return new Map(ports.map((port) => [port, Math.max(port.cleared, progressOf(port).last)]));
}

/** The order of the time line. */
export function compareLines(a: LogLine, b: LogLine): number {
  if (a.port.id === b.port.id) return a.position - b.position;
  return a.time - b.time || (a.port.id < b.port.id ? -1 : 1);
}

/** The lines between two cuts on one time line, a page at a time. The last page may be empty. */
export async function* pagesBetween(
  reader: LineReader,
  start: Cut,
  end: Cut,
  options: ReadOptions,
): AsyncGenerator<Page> {
  const { backwards } = options;
  const limit = Math.max(MIN_LINES_PER_PORT, Math.ceil(options.limit / start.size));
  const feeds = [...start].map(([port, since]): Feed => ({
    port,
    since,
    to: end.get(port)!,
    waiting: [],
    limit,
  }));
  const needsMore = (feed: Feed): boolean => feed.waiting.length === 0 && feed.since < feed.to;
  const refill = async (feed: Feed): Promise<void> => {
    while (needsMore(feed)) {
      const { port, limit } = feed;
      const { lines, since, to } = await reader.read(port, feed, { ...options, limit });
      feed.limit = Math.max(limit, Math.min(4 * limit, options.limit));
      feed.waiting = backwards ? lines : lines.reverse();
      if (backwards) feed.to = since;
      else feed.since = to;
    }
  };
  const cutOf = ({ waiting, since, to }: Feed): number => {
    const next = waiting.at(-1);
    if (backwards) return next?.position ?? to;
    return next ? positionBefore(next) : since;
  };
  do {
    await Promise.all(feeds.map(refill));
    const lines: LogLine[] = [];
    for (let feed; lines.length < options.limit && (feed = nextOf(feeds, backwards));) {
      lines.push(feed.waiting.pop()!);
      if (needsMore(feed)) break;
    }
    yield { lines, cut: new Map(feeds.map((feed) => [feed.port, cutOf(feed)])) };
  } while (feeds.some((feed) => feed.waiting.length > 0 || needsMore(feed)));
}

function nextOf(feeds: Feed[], backwards: boolean | undefined): Feed | undefined {
  let best: Feed | undefined;
  for (const feed of feeds) {
    if (feed.waiting.length === 0) continue;
    const order = best ? compareLines(feed.waiting.at(-1)!, best.waiting.at(-1)!) : 0;
    if (!best || (backwards ? order > 0 : order < 0)) best = feed;
  }
  return best;
}

/** The line at a position, or the marker for its loss. */
export async function lineAt(
  reader: LineReader,
  port: Port,
  position: number,
  signal: AbortSignal,
): Promise<LogLine | undefined> {
  const span = { since: positionBefore({ port, position }), to: position };
  return (await reader.read(port, span, { limit: 1, signal })).lines[0];
}

/** The position of a port's last line for which `isBefore` holds. */
export async function positionWhere(
  reader: LineReader,
  port: Port,
  isBefore: (line: LogLine) => boolean,
  signal: AbortSignal,
): Promise<number> {
  const { lines, last } = progressOf(port);
  const held = lines.findLast(isBefore);
  const next = held ? lines[lines.lastIndexOf(held) + 1] : lines[0];
  let low = held?.position ?? availableAfter(port);
  let high = next ? Math.ceil(next.position) - 1 : Math.floor(last);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const line = await lineAt(reader, port, middle, signal);
    if (!line || line.missed || isBefore(line)) low = middle;
    else high = middle - 1;
  }
  return Math.max(low, port.cleared);
}

/** The cut just before a line, or just after it. */
export async function cutAt(
  reader: LineReader,
  ports: Port[],
  line: LogLine,
  side: "before" | "after",
  signal: AbortSignal,
): Promise<Cut> {
  const own = side === "before" ? positionBefore(line) : line.position;
  const positionIn = async (port: Port): Promise<[Port, number]> => [
    port,
    port.id === line.port.id
      ? Math.max(port.cleared, Math.min(own, progressOf(port).last))
      : await positionWhere(reader, port, (other) => compareLines(other, line) < 0, signal),
  ];
  return new Map(await Promise.all(ports.map(positionIn)));
}
