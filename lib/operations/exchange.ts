import { indexOfBytes } from "../protocol/bytes.ts";
import type { Frame, Framing } from "../protocol/framing.ts";
import { plural } from "../common/text.ts";
import { boundedWait, type TimeBound } from "../common/waiting.ts";
import { sendBytes } from "../console/send.ts";
import { formatHex } from "../protocol/hex.ts";
import { byteMsOf } from "../serial/wire_time.ts";
import { type Intent, limitOf } from "./intent.ts";
import type { Board } from "../ports/board.ts";
import { RawReader } from "../ports/raw_reader.ts";
import type { Ending } from "../console/wait.ts";

export const MAX_ANSWER_BYTES = 64 * 1024;
/** After this much silence a framing may take what it has as a whole frame. */
const FRAME_QUIET_MS = 150;

export interface ReceiveRequest {
  /** What was written just before, if anything. */
  sent: Uint8Array;
  until?: Uint8Array;
  length?: number;
  framing?: Framing;
  /** Silence counts only once a byte has come. */
  idleMs?: number;
  timeoutMs: number;
  time: TimeBound;
}

export interface Received {
  /** `running`: the limit of one answer was reached first. */
  ended: Ending;
  /** What matched. */
  on?: "until_hex" | "length" | "frame";
  /** The raw offset of `bytes`, which end where the answer does. */
  start: number;
  bytes: Uint8Array;
  frame?: Frame;
  /** Bytes before `start` that left the ring unread. */
  lost: number;
  ms: number;
}

interface End {
  on: Received["on"];
  end: number;
  frame?: Frame;
}

/** The earliest of the ends that were asked for. */
function findEnd(bytes: Uint8Array, request: ReceiveRequest, quiet: boolean): End | undefined {
  const { until, length, framing, sent } = request;
  const ends: End[] = [];
  const frame = framing?.find(bytes, { sent, quiet });
  if (frame) ends.push({ on: "frame", end: frame.end, frame });
  const at = until ? indexOfBytes(bytes, until) : -1;
  if (until && at >= 0) ends.push({ on: "until_hex", end: at + until.length });
  if (length !== undefined && bytes.length >= length) ends.push({ on: "length", end: length });
  return ends.sort((left, right) => left.end - right.end)[0];
}

/** Writes `sent`. Without an answer to wait for, the outcome is where that answer will begin. */
export function exchangeIntent(
  board: Board,
  request: ReceiveRequest,
  waits: boolean,
): Intent<Received | { start: number }> {
  const { sent } = request;
  return {
    question: `send ${plural(sent.length, "byte")}: ${formatHex(sent)}?`,
    risk: "binary data cannot be judged",
    async commit({ signal }): Promise<Received | { start: number }> {
      const start = board.log.raw.end;
      await sendBytes(board, sent, signal);
      return waits ? await receive(board, start, request, signal) : { start };
    },
  };
}

/** Collects raw bytes from the offset `from` until one of the request's ends. It never rejects. */
export async function receive(
  board: Board,
  from: number,
  request: ReceiveRequest,
  signal: AbortSignal,
): Promise<Received> {
  const { idleMs = Infinity } = request;
  const reader = new RawReader(board, from);
  // A write returns when the driver has the bytes, which is before the board does.
  const sendingMs = Math.min(request.sent.length, 4096) * byteMsOf(board.options);
  const bound = boundedWait(request.timeoutMs + sendingMs, limitOf(request.time));
  const started = performance.now();
  const buffer = new Uint8Array(MAX_ANSWER_BYTES);
  let size = 0;
  for (let waitMs = 0;;) {
    let ended: Ending | undefined;
    try {
      const lostBefore = reader.lost;
      const chunk = await reader.read(waitMs, signal, buffer.length - size);
      // What came before a hole cannot be joined to what follows it.
      if (reader.lost > lostBefore) size = 0;
      buffer.set(chunk, size);
      size += chunk.length;
    } catch {
      ended = signal.aborted ? "cancelled" : "disconnect";
    }
    const quietMs = size > 0 ? board.log.quietMs : 0;
    const leftMs = started + bound.ms - performance.now();
    if (size === buffer.length) ended ??= "running";
    if (size > 0 && quietMs >= idleMs) ended ??= "idle";
    if (leftMs <= 0) ended ??= bound.ended;

    const quiet = quietMs >= FRAME_QUIET_MS || ended !== undefined;
    const found = findEnd(buffer.subarray(0, size), request, quiet);
    if (found || ended) {
      const start = reader.offset - size;
      const { on, frame, end = size } = found ?? {};
      const bytes = buffer.subarray(0, end);
      return {
        ended: found ? "match" : ended!,
        on,
        frame,
        start,
        bytes,
        lost: start - from,
        ms: performance.now() - started,
      };
    }
    const nextQuietMs = Math.min(idleMs, quiet ? Infinity : FRAME_QUIET_MS);
    waitMs = Math.min(leftMs, size > 0 ? nextQuietMs - quietMs : Infinity);
  }
}
