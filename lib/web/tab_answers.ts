import { z } from "zod";
import { decodeCrash } from "../analysis/crashes/decode_crash.ts";
import { SlowPatternError } from "../common/pattern.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { Host } from "../host/host.ts";
import type { Board } from "../ports/board.ts";
import { asKept } from "../session/decoding.ts";
import { crashDetails } from "./annotate.ts";
import { SLOW_REGEX } from "./line_rules.ts";
import { LogReader } from "./log_reader.ts";
import type { CrashDetails, ServerEnd } from "./wire.ts";

const DECODE_LIMIT_MS = 10_000;
export const NO_SUCH_PORT = "No port has this id. The stream lists the ports.";

const RANGE = z.object({
  port: z.string(),
  since: z.int().min(0),
  to: z.int().min(0),
  filter: z.object({
    query: z.object({ text: z.string().max(1000), regex: z.boolean(), matchCase: z.boolean() }),
    tag: z.string().max(1000).optional(),
    chips: z.array(z.enum(["error", "warning", "boot"])).max(3),
    focus: z.boolean(),
  }).optional(),
});
const READ = RANGE.extend({
  backwards: z.boolean(),
  limit: z.int().min(1).max(10_000),
  plain: z.boolean().optional(),
});

/** What the tabs ask of a host's logs. Nothing here changes anything. */
export function tabAnswers(host: Host): ServerEnd {
  const readers = new WeakMap<Board, LogReader>();
  const boardOf = (port: string): Board => {
    const board = host.registry.boards.find(({ id }) => id === port);
    if (!board) throw new Error(NO_SUCH_PORT);
    return board;
  };
  const readerOf = ({ port }: { port: string }): LogReader =>
    readers.getOrInsertComputed(boardOf(port), ({ log }) => new LogReader(log));
  const explain = (error: unknown): never => {
    throw error instanceof SlowPatternError ? new Error(SLOW_REGEX) : error;
  };
  return {
    read: (request, { signal }) =>
      readerOf(request).read(READ.parse(request), signal).catch(explain),
    count: (request, { signal }) =>
      readerOf(request).count(RANGE.parse(request), signal).catch(explain),
    crash: ({ port, index }) => detailsOf(host, boardOf(port), index),
  };
}

async function detailsOf(host: Host, board: Board, index: number): Promise<CrashDetails> {
  const known = (await board.log.events()).crashes.findLast(({ number }) => number === index);
  if (!known) throw new Error("The lines of this crash are no longer kept.");
  const crash = await board.log.crash(known);
  const session = host.sessionsFor(board)
    .find((session) => session.mayReach(board) && session.elfFor(board));
  // The session may end, or be suspended, while it decodes.
  const decoding = session?.crashesOf(board, [crash]).catch(() => undefined);
  const decoded = decoding && await settlesWithin(DECODE_LIMIT_MS, decoding) && await decoding;
  if (decoded) return crashDetails(decoded[0]);
  return crashDetails(await asKept(board.log, decodeCrash(crash, undefined), { forPerson: true }));
}
