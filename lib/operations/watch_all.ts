import type { Board } from "../ports/board.ts";
import { watch, type WatchOutcome, type WatchRequest } from "./watch.ts";

export interface PortWatch {
  board: Board;
  request: WatchRequest;
}

type Ended<Watch> = Watch & { outcome: WatchOutcome };

/**
 * Waits on several ports until the first has ended, and returns that one first. What the others
 * said after that moment stays unread, so that a match there ends the next wait.
 */
export async function watchAll<Watch extends PortWatch>(watches: Watch[]): Promise<Ended<Watch>[]> {
  // What has come already is looked through whole, since its earliest match counts.
  const past = await Promise.all(watches.map(async (one) => (
    { ...one, outcome: await watch(one.board, { ...one.request, timeoutMs: 0 }) }
  )));
  const ended = await Promise.all(
    past.filter(({ board, outcome: { ended } }) =>
      ended !== "timeout" && (ended !== "disconnect" || board.state === "open")
    ).map(async (one) => ({ one, time: await endOf(one) })),
  );
  const first = ended.sort((a, b) => a.time - b.time)[0]?.one ?? await race(watches);
  const isOver = first.outcome.ended === "timeout" || first.outcome.ended === "running";
  const end = isOver ? Infinity : await endOf(first);
  const others = watches.filter(({ board }) => board !== first.board).map((one) => {
    const { log } = one.board;
    const after = one.request.from.line;
    const rival = past.find(({ board }) => board === one.board)!.outcome.match?.line ?? Infinity;
    const isLate = ({ time }: { time: number }): boolean => time >= end;
    const late = log.buffer.batches(after + 1).find(isLate)?.first ?? Infinity;
    const isBuffered = late > log.buffer.oldest || log.buffer.oldest <= after + 1;
    const line = isBuffered ? Math.min(log.last, late - 1, rival - 1) : after;
    const outcome: WatchOutcome = { ended: "cancelled", after, line, unfinished: "" };
    return { ...one, outcome };
  });
  return [first, ...others];
}

async function endOf({ board: { log }, outcome }: Ended<PortWatch>): Promise<number> {
  return outcome.match?.time ?? outcome.crash?.time ?? await log.timeOf(outcome.line) ??
    log.clock();
}

async function race<Watch extends PortWatch>(watches: Watch[]): Promise<Ended<Watch>> {
  const over = new AbortController();
  try {
    return await Promise.race(watches.map(async (one) => {
      const { remainingMs, signal } = one.request.time;
      const time = { remainingMs, signal: AbortSignal.any([signal, over.signal]) };
      return { ...one, outcome: await watch(one.board, { ...one.request, time }) };
    }));
  } finally {
    over.abort();
  }
}
