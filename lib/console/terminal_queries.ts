import { nextEvent } from "../common/waiting.ts";
import type { PortLog } from "../log/port_log.ts";
import type { ConsolePort } from "./console_port.ts";
import { looksLikePrompt } from "./prompts.ts";

/** The size that is told to a board which measures the terminal. */
const SIZE = { rows: 24, columns: 80 };
/** ESP-IDF sends the NUL that ends the string too. */
const LAST_QUERY = /(\x1b\[\d{3}[;\d]*[CH][^\n]{0,12})?\x1b\[([56])n(?:\0|\x1b8|\x1b\[u)*$/;
/**
 * How long a query must stand before a running command answers it. ESP-IDF gives up on `ESC[5n`
 * after 500 ms, and then has a plainer console that is easier to follow.
 */
const STANDING_MS = { "5": 700, "6": 20 };
const CHECK_MS = 20;
/** An answer is often followed by the next query. */
const NEXT_QUERY_MS = 150;
const MAX_QUERIES = 8;

/** A question to the terminal, which the board may wait on while it swallows all other input. */
export interface TerminalQuery {
  name: string;
  answer: string;
  standingMs: number;
}

/** The raw offset of the last query of each port that was answered, or that a write found dead. */
const answered = new WeakMap<PortLog, number>();
const unheeded = new WeakMap<PortLog, number>();

/** The query that was the last thing that the board sent, if it may be waiting for the answer. */
export function pendingQuery(log: PortLog): TerminalQuery | undefined {
  const { raw, unfinished } = log;
  if (answered.get(log) === raw.end) return undefined;
  const [, measures, kind] = LAST_QUERY.exec(raw.tail(48)) ?? [];
  if (kind !== "5" && kind !== "6") return undefined;
  // Busybox asks after every prompt, and does not wait.
  const isIdle = kind === "6" && !measures && looksLikePrompt(unfinished);
  if (isIdle && unheeded.get(log) !== raw.end) return undefined;
  const column = measures ? SIZE.columns : Math.min(SIZE.columns, unfinished.length + 1);
  const answer = kind === "5" ? "\x1b[0n" : `\x1b[${SIZE.rows};${column}R`;
  return { name: `ESC[${kind}n`, answer, standingMs: STANDING_MS[kind] };
}

/** A whole line got no byte back, so a query before it is one that the board does wait on. */
export function noteUnheeded(log: PortLog): void {
  unheeded.set(log, log.raw.end);
}

async function answer(
  board: ConsolePort,
  query: TerminalQuery,
  signal: AbortSignal,
): Promise<void> {
  answered.set(board.log, board.log.raw.end);
  board.log.mark("TX", `${query.answer} (the answer to ${query.name})`);
  await board.write(new TextEncoder().encode(query.answer), signal, { isText: false });
}

/** Answers what the board waits on before it will read a line. Only for a write past the gate. */
export async function answerQueries(board: ConsolePort, signal: AbortSignal): Promise<void> {
  const { log } = board;
  for (let count = 0, query; count < MAX_QUERIES && (query = pendingQuery(log)); count++) {
    await answer(board, query, signal);
    const goesOn = (): boolean =>
      pendingQuery(log) !== undefined || looksLikePrompt(log.unfinished);
    await nextEvent((wake) => log.subscribe(() => goesOn() && wake()), {
      ms: goesOn() ? 0 : NEXT_QUERY_MS,
      signals: [signal],
    });
  }
}

/** Answers the queries that come while an approved command runs, until it is disposed of. */
export function answerQueriesMeanwhile(board: ConsolePort, signal: AbortSignal): Disposable {
  let count = 0;
  const timer = setInterval(() => {
    const query = pendingQuery(board.log);
    if (!query || board.log.quietMs < query.standingMs || count++ >= MAX_QUERIES) return;
    // A port that is lost ends the command's own wait.
    answer(board, query, signal).catch(() => {});
  }, CHECK_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
