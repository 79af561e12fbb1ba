/** What a call reads: a port's log, the stored log of an unplugged board, or a file. */
import type { Log } from "../log/log.ts";
import { type LineRange, parseTimes, type TimeSpan } from "../log/query/line_range.ts";
import { spanOf } from "../log/query/span.ts";
import type { Board } from "../ports/board.ts";
import { isCalled, openStored, type StoredPort, storedPorts } from "../ports/stored_logs.ts";
import type { Call } from "./call.ts";
import type { ElfSource } from "./client.ts";

/** How many stored logs an error names, and `*` reads where no port is watched. */
const MAX_STORED = 8;

export interface Source {
  log: Log;
  board?: Board;
  /** What a reply's first line calls it. */
  label: string;
  /** What stands beside each of its lines among those of other ports. */
  name: string;
  /** The line after which a read begins that names no start. */
  cleared: number;
  /** The unfinished line, if it has stood since the last clear. */
  clearedText?: string;
  /** Earlier runs have lines that a read which names no start leaves out. */
  hidesEarlierRuns?: boolean;
  isFile?: boolean;
  notes: string[];
}

/** The arguments that choose a log, and lines in it. */
export interface Choice {
  port?: string;
  file?: string;
  from?: string;
  to?: string;
  history?: boolean;
  since?: number;
  boot?: number;
}

/** The lines that a call has chosen. */
export interface Selection extends LineRange {
  source: Source;
  times?: TimeSpan;
}

export function meansAll({ port }: Choice): boolean {
  return port?.trim() === "*";
}

export async function sourceOf(call: Call, { port = "", file, ...rest }: Choice): Promise<Source> {
  if (file) {
    if (port.trim() !== "") throw new Error("Pass port or file, not both.");
    return await (await import("./local/log_files.ts")).fileSource(file, call);
  }
  const isNamed = port.trim() !== "";
  const board = await call.board(port).catch((error: Error) => error);
  const isLive = !(board instanceof Error);
  // A port that has been missing since the start does not know which device its log belongs to.
  if (isLive && (board.state !== "waiting" || board.log.last > 0)) return liveSource(call, board);
  if (!isLive && !isNamed && call.boards.length > 0) throw board;
  const stored = await storedPortsOf(call);
  const name = isLive ? board.path : port;
  const named = isLive || isNamed
    ? stored.filter((one) => isCalled(one, name))
    : stored.length === 1 && reachesBack(rest)
    ? stored
    : [];
  if (named.length > 0 && (!isLive || reachesBack(rest))) return await storedSource(call, named);
  if (isLive) return liveSource(call, board);
  if (stored.length === 0) throw board;
  const names = stored.slice(0, MAX_STORED).map(({ alias, path, id }) => alias ?? path ?? id);
  throw new Error(`${board.message} Stored logs that port can name: ${names.join(", ")}.`);
}

/** The one log that a call names, or every port's for `*`. */
export async function sourcesOf(call: Call, choice: Choice): Promise<Source[]> {
  if (!meansAll(choice) || choice.file) return [await sourceOf(call, choice)];
  if (choice.since !== undefined && choice.since !== 0) {
    throw new Error('A cursor belongs to one port. With port "*", use from.');
  }
  const boards = await call.boardOrAll();
  const stored = boards.length === 0 && reachesBack(choice) ? await storedPortsOf(call) : [];
  const sources = await Promise.all([
    ...boards.map((board) => sourceOf(call, { ...choice, port: board.label })),
    ...stored.slice(0, MAX_STORED).map((one) => storedSource(call, [one])),
  ]);
  return sources.length > 0 ? sources : [await sourceOf(call, { ...choice, port: "" })];
}

/** `start` is where it begins if the call names no start. */
export async function select(
  call: Call,
  source: Source,
  choice: Choice,
  start: number = source.cleared,
): Promise<Selection> {
  const { log, isFile } = source;
  // In a file, a time of day is one of the file's last day.
  const today = isFile && await log.timeOf(log.last) || call.now;
  const times = parseTimes(choice, call.now, today);
  const since = choice.since === 0 && !source.board ? undefined : choice.since;
  return { source, times, ...await spanOf(log, { since, boot: choice.boot, times }, start, call) };
}

export function elfOf({ session }: Call, source: Source, argument?: string): ElfSource | undefined {
  return session.elfFor(source.isFile ? undefined : source.board ?? source.name, argument);
}

export function reachesBack({ from, to, history }: Choice): boolean {
  return Boolean(from || to || history);
}

export function liveSource(call: Call, board: Board): Source {
  const { log, label, alias, path, displaced } = board;
  const { cleared, clearedText, hasCleared } = call.bookmark(board);
  return {
    ...{ log, board, label, clearedText, notes: [] },
    name: alias ?? (displaced ? label : path),
    cleared: cleared.line,
    hidesEarlierRuns: !hasCleared && log.oldest <= log.runStart,
  };
}

function storedPortsOf({ registry, session, settings }: Call): Promise<StoredPort[]> {
  const folder = registry.logFolderFor(settings);
  return folder ? storedPorts(folder, session) : Promise.resolve([]);
}

async function storedSource(call: Call, [port, ...others]: StoredPort[]): Promise<Source> {
  const log = await openStored(call.registry.logFolderFor(call.settings)!, port);
  const { alias, id, path = id } = port;
  const ids = others.slice(0, MAX_STORED).map(({ id }) => id).join(", ");
  return {
    log,
    label: `${alias ? `${alias} (${path})` : path}  not connected`,
    name: alias ?? path,
    cleared: log.oldest - 1,
    notes: ids ? [`(this is ${id}; other boards have had this name too: ${ids})`] : [],
  };
}
