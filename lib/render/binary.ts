/** The replies of `exchange_bytes` and `parse_protocol`. */
import { quoted } from "../analysis/line.ts";
import { escapeControls, plural, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { Received } from "../operations/exchange.ts";
import type { Board } from "../ports/board.ts";
import { formatHex } from "../protocol/hex.ts";
import { decodeFrame } from "../protocol/layout_decoder.ts";
import type { Layout } from "../protocol/layout_schema.ts";
import { explainModbusSilence } from "../protocol/modbus_rtu.ts";
import type { Body, Result } from "../session/result.ts";
import { fitLines } from "./budget.ts";

const NOTE_BYTES = 120;
const MASKED = "Some bytes equal a secret and are shown as 2a, so nothing is checked or decoded.";

export interface ExchangeView {
  framing: string;
  payload: Uint8Array;
  /** How many bytes went on the wire. */
  sent: number;
  layout?: Layout;
}

/** What is wrong with the frame, if anything, and then its fields. */
export function showDecoded(layout: Layout, bytes: Uint8Array, maxBytes: number): Body {
  const { lines, end, problem } = decodeFrame(layout, bytes);
  const extra = bytes.length - end;
  const remark = problem ??
    (extra > 0 && `The layout ends at offset ${end}, and leaves ${plural(extra, "byte")}.`);
  const all = [...remark ? [remark] : [], ...lines.map((line) => quoted(line))];
  return {
    facts: [layout.name && `layout: ${shorten(escapeControls(layout.name), 40)}`],
    lines: fitLines(all.map((line) => shorten(line, maxBytes / 2)), maxBytes),
    isError: problem !== undefined,
  };
}

export function exchangeResult(board: Board, view: ExchangeView, answer: Received): Result {
  return {
    board,
    show(maxBytes): Body {
      const isMasked = board.log.secrets.hasMasked(
        answer.start,
        answer.start + answer.bytes.length,
      );
      const { facts = [], next, ...body } = showAnswer(view, answer, isMasked, maxBytes);
      const more = board.log.raw.end - Math.max(next, answer.start + answer.bytes.length);
      return {
        ...body,
        facts: [
          `ended: ${answer.ended}`,
          answer.on && `on: ${answer.on}`,
          view.sent && `sent: ${view.sent}`,
          ...facts,
          answer.lost && `lost bytes: ${answer.lost}`,
          more && `more bytes: ${more}`,
          formatDuration(answer.ms),
        ],
        rawRead: answer.ended === "cancelled" ? undefined : next,
      };
    },
  };
}

/** `next` is the raw offset from which a call without `hex` goes on. */
function showAnswer(
  view: ExchangeView,
  answer: Received,
  isMasked: boolean,
  maxBytes: number,
): Body & { next: number } {
  const { framing, payload, layout } = view;
  const { frame, start } = answer;
  const bytes = frame?.bytes ?? answer.bytes;
  const framed = framing !== "none";
  const isModbus = framing === "modbus_rtu";
  const unfinished = framed && !frame && bytes.length > 0;
  const notes = [
    ...isMasked ? [MASKED] : [frame?.problem, ...frame?.notes ?? []],
    unfinished && "No whole frame came; these are the raw bytes.",
    isModbus && !frame && payload.length > 0 && explainModbusSilence(payload),
    answer.ended === "running" && "Call again without hex to go on.",
  ].filter((note) => typeof note === "string");
  const decodable = layout && bytes.length > 0 && !unfinished && !frame?.problem && !isMasked;
  const decoded = decodable ? showDecoded(layout, bytes, maxBytes * 0.6) : undefined;

  const room = maxBytes - NOTE_BYTES - sizeOf([...notes, ...decoded?.lines ?? []]);
  const shown = bytes.subarray(0, Math.max(1, Math.floor(room / 3)));
  const lines = [...notes, ...shown.length > 0 ? [quoted(formatHex(shown))] : []];
  // A frame that is still arriving stays unread, so that the next call can find it whole.
  const mayGrow = unfinished && answer.ended !== "match" && shown.length === bytes.length;
  let next = start + (mayGrow ? 0 : answer.bytes.length);
  if (shown.length < bytes.length) {
    if (!frame) next = start + shown.length;
    const how = frame ? `get_recent_logs format=hex offset=${start}` : "call again without hex";
    lines.push(`(${plural(bytes.length - shown.length, "more byte")}: ${how})`);
  }
  return {
    facts: [`received: ${bytes.length}`, isModbus && frame && !frame.problem && "crc: ok"],
    lines: [...lines, ...decoded?.lines ?? []],
    isError: (frame?.problem !== undefined && !isMasked) || decoded?.isError,
    next,
  };
}
