import { NO_CONTEXT } from "../../lib/common/rpc.ts";
import { admits, compileQuery, type Filter, levelWith } from "../../lib/web/line_rules.ts";
import type { LineCounts, ServerEnd, WireCrash, WireEntry } from "../../lib/web/wire.ts";
import { counted } from "../format.ts";
import { type AnsiStyle, styleAfter } from "../log/ansi.ts";
import { indexAfter, type LogLine, type Note, type Port, progressOf } from "./line_store.ts";
import { RegexRunner } from "./search.ts";

/** The positions after `since`, up to `to`. */
export interface Span {
  since: number;
  to: number;
}

export interface ReadOptions {
  filter?: Filter;
  backwards?: boolean;
  limit: number;
  /** Only the text and the tag are wanted. */
  plain?: boolean;
  signal: AbortSignal;
}

export interface Counts extends LineCounts {
  /** Lines that neither the tab nor the server has. */
  missed: number;
}

/** Calls the server. The answer is undefined when it is away. */
export type Ask = <Answer>(call: (server: ServerEnd) => Promise<Answer>) => Promise<
  Answer | undefined
>;

/** A stretch whose lines the tab holds, or else one that it must ask for. */
interface Piece extends Span {
  held?: LogLine[];
}

const PIECE_LINES = 4000;
const PIECE_CHARACTERS = 400_000;

export const NO_COUNTS: Readonly<Counts> = { lines: 0, error: 0, warning: 0, missed: 0 };

/**
 * Reads any part of a port's log: from the tab where it holds the lines, else from the server.
 * Lines that neither has become a `[GAP]` marker that counts them.
 */
export class LineReader {
  readonly #ask: Ask;
  readonly #regexes: Pick<RegexRunner, "firstMatches">;

  constructor(ask: Ask, regexes: Pick<RegexRunner, "firstMatches"> = new RegexRunner()) {
    this.#ask = ask;
    this.#regexes = regexes;
  }

  /** The lines at one end of a span that is not empty, oldest first, and the part that they cover. */
  async read(port: Port, span: Span, options: ReadOptions): Promise<Span & { lines: LogLine[] }> {
    const { filter, backwards = false, limit, plain, signal } = options;
    const { held, ...piece } = pieceOf(port, span, backwards);
    if (held) return { ...piece, lines: await this.select(held, filter, signal) };
    const asked = { since: Math.floor(piece.since), to: Math.floor(piece.to) };
    const request = { port: port.id, ...asked, filter, backwards, limit, plain };
    const reply = port.oldest > asked.to
      ? { ...asked, lines: [] }
      : await this.#ask((server) => server.read(request, { ...NO_CONTEXT, signal }));
    signal.throwIfAborted();
    const { since, to } = reply ?? asked;
    const lines = (reply?.lines ?? []).map((entry) => lineOf(port, entry));
    const why = reply ? "no longer kept" : "not in this tab, and the server is away";
    return {
      since: since === asked.since ? piece.since : since,
      to: to === asked.to ? piece.to : to,
      lines: filter ? lines : withGaps(port, carryColours(lines), { since, to }, why),
    };
  }

  async count(
    port: Port,
    span: Span,
    filter: Filter | undefined,
    signal: AbortSignal,
  ): Promise<Counts> {
    const counts = { ...NO_COUNTS };
    for (let { since } = span; since < span.to;) {
      const piece = pieceOf(port, { since, to: span.to }, false);
      since = piece.to;
      if (piece.held) {
        for (const line of await this.select(piece.held, filter, signal)) {
          const level = levelWith(line, port.notes.get(line.position));
          counts.lines++;
          if (level === "error" || level === "warning") counts[level]++;
        }
        continue;
      }
      const asked = { since: Math.floor(piece.since), to: Math.floor(piece.to) };
      const reply = port.oldest > asked.to
        ? undefined
        : await this.#ask((server) =>
          server.count({ port: port.id, ...asked, filter }, { ...NO_CONTEXT, signal })
        );
      for (const kind of ["lines", "error", "warning"] as const) counts[kind] += reply?.[kind] ?? 0;
      counts.missed += asked.to - asked.since - (reply?.lines ?? 0);
    }
    signal.throwIfAborted();
    return counts;
  }

  /** Those of these lines that pass. */
  async select(
    lines: LogLine[],
    filter: Filter | undefined,
    signal: AbortSignal,
  ): Promise<LogLine[]> {
    signal.throwIfAborted();
    if (!filter) return lines;
    const admitted = lines.filter((line) =>
      admits(filter, line, line.port.notes.get(line.position))
    );
    if (filter.query.text === "" || admitted.length === 0) return admitted;
    const pattern = compileQuery(filter.query);
    if (!filter.query.regex) return admitted.filter(({ text }) => pattern.test(text));
    const texts = admitted.map(({ text }) => text);
    const matches = await this.#regexes.firstMatches(pattern, texts, signal);
    signal.throwIfAborted();
    return admitted.flatMap((line, at) => matches[at] ? { ...line, match: matches[at] } : []);
  }

  /** Fetches a crash's frames, once for each state of its dump. Says whether the note changed. */
  describe(note: Note, position: number): Promise<boolean> | undefined {
    const { crash } = note;
    // A crash at a fraction was another server's.
    if (crash && note.asked !== crash && Number.isInteger(position)) {
      note.asked = crash;
      note.answer = this.#fetchDetails(note, crash);
    }
    return note.answer;
  }

  async #fetchDetails(note: Note, crash: WireCrash): Promise<boolean> {
    const details = await this.#ask((server) => server.crash(crash, NO_CONTEXT)).catch((
      error: Error,
    ) => ({ frames: [], note: error.message }));
    if (note.asked !== crash) return false;
    note.answer = undefined;
    if (!details) {
      note.asked = undefined;
      return false;
    }
    Object.assign(note, { details, version: note.version + 1 });
    return true;
  }
}

export function lineOf(port: Port, entry: WireEntry): LogLine {
  return Object.assign(entry, { port, position: entry.number });
}

function pieceOf(port: Port, { since, to }: Span, backwards: boolean): Piece {
  const { lines } = progressOf(port);
  const [start, end] = [indexAfter(lines, since), indexAfter(lines, to)];
  /** Whether a line number lies between two positions. */
  const hasHole = (after: number, before: number): boolean =>
    !port.sparse && Math.ceil(before) - 1 > Math.floor(after);
  const past = Math.floor(to) + 1;
  if (start === end) return hasHole(since, past) ? { since, to } : { since, to, held: [] };
  const [first, last] = [lines[start].position, lines[end - 1].position];
  if (backwards && hasHole(last, past)) return { since: last, to };
  if (!backwards && hasHole(since, first)) return { since, to: Math.ceil(first) - 1 };

  let [low, high] = backwards ? [end - 1, end] : [start, start + 1];
  for (let size = 0; high - low < PIECE_LINES && size < PIECE_CHARACTERS;) {
    const seam = backwards ? low : high;
    if (seam === start || seam === end) break;
    if (hasHole(lines[seam - 1].position, lines[seam].position)) break;
    size += lines[backwards ? --low : high++].text.length;
  }
  const held = lines.slice(low, high);
  if (!backwards) return { since, to: lines[high - 1].position, held };
  const previous = lines[low - 1]?.position ?? 0;
  return { since: Math.max(since, previous, Math.ceil(held[0].position) - 1), to, held };
}

function carryColours(lines: LogLine[]): LogLine[] {
  let style: AnsiStyle | undefined;
  for (const line of lines) {
    if (!line.marker) line.carried = style;
    style = styleAfter(line.styled, style);
  }
  return lines;
}

function withGaps(port: Port, lines: LogLine[], { since, to }: Span, why: string): LogLine[] {
  const { lines: held } = progressOf(port);
  const all: LogLine[] = [];
  const fill = (upTo: number, time: number): void => {
    const missed = upTo - (all.at(-1)?.position ?? since);
    if (missed <= 0) return;
    const text = `[GAP] ${counted(missed, "line")} ${why}`;
    all.push({ port, number: upTo, position: upTo, time, text, marker: true, shape: 0, missed });
  };
  for (const line of lines) {
    fill(line.number - 1, line.time);
    all.push(line);
  }
  fill(to, (held[indexAfter(held, to)] ?? lines.at(-1) ?? held.at(-1))?.time ?? 0);
  return all;
}
