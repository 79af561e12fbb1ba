import { z } from "zod";
import { quoted } from "../../analysis/line.ts";
import type { Board } from "../../ports/board.ts";
import { MAX_ANSWER_BYTES, receive, type Received } from "../../operations/exchange.ts";
import { sendBytes } from "../../console/send.ts";
import { checkWriteSize } from "../../serial/transmit.ts";
import { byteMsOf } from "../../serial/wire_time.ts";
import { plural, sizeOf } from "../../common/text.ts";
import { formatDuration } from "../../common/time.ts";
import { cobs } from "../../protocol/cobs.ts";
import { formatHex, parseHex } from "../../protocol/hex.ts";
import { layoutFraming } from "../../protocol/layout_framing.ts";
import type { Layout } from "../../protocol/layout_schema.ts";
import { explainModbusSilence, modbusRtu } from "../../protocol/modbus_rtu.ts";
import { slip } from "../../protocol/slip.ts";
import { loadLayout, showDecoded } from "../../session/layouts.ts";
import { type Part, portReply } from "../../render/reply.ts";
import { defineTool, msArgument, portArgument, type Reply, type Tool, WRITES } from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";
import { gatedWrite } from "../../session/write_gate.ts";

const FRAMINGS = { none: undefined, slip, cobs, modbus_rtu: modbusRtu };
const DEFAULT_TIMEOUT_MS = 1000;
const DEFAULT_IDLE_MS = 100;
const NOTE_BYTES = 120;

const schema = z.strictObject({
  port: portArgument,
  hex: z.string().optional().describe("Leave out to read on"),
  until_hex: z.string().optional(),
  length: z.int().min(1).max(MAX_ANSWER_BYTES).optional(),
  idle_ms: msArgument.describe("100 if no other end is given"),
  timeout_ms: msArgument.describe("1000; 0 only writes"),
  framing: z.enum(["none", "slip", "cobs", "modbus_rtu"]).optional()
    .describe("Encodes hex and ends at a whole frame; modbus_rtu adds the CRC"),
  protocol: z.string().optional().describe("A parse_protocol layout for the answer"),
});

/** One call's arguments, read and checked. */
interface Exchange {
  args: z.output<typeof schema>;
  board: Board;
  payload: Uint8Array;
  /** The payload as it goes on the wire. */
  sent: Uint8Array;
  until?: Uint8Array;
  layout?: Layout;
}

export const exchangeBytes: Tool = defineTool({
  name: "exchange_bytes",
  description: "Writes bytes and returns, in hex, what came after, up to until_hex, length, a " +
    "whole frame or silence.",
  annotations: WRITES,
  schema,
  needs: () => "control",
  async run(args, context) {
    const board = await context.board(args.port);
    const payload = parseHex(args.hex ?? "");
    checkWriteSize(payload.length);
    const framing = FRAMINGS[args.framing ?? "none"];
    const sent = payload.length > 0 && framing ? framing.encode(payload) : payload;
    const until = args.until_hex?.trim() ? parseHex(args.until_hex) : undefined;
    const layout = args.protocol ? await loadLayout(args.protocol, context.settings) : undefined;
    const exchange = { args, board, payload, sent, until, layout };
    if (sent.length === 0) {
      const from = Math.max(context.reader.bookmark(board).rawOffset, board.log.cleared.byte);
      return await answerFrom(from, exchange, context, context.signal);
    }
    return await gatedWrite(context, board, "exchange", () => ({
      question: `send ${plural(sent.length, "byte")}: ${formatHex(sent)}?`,
      risk: "binary data cannot be judged",
      async run({ signal }): Promise<Reply> {
        const from = context.reader.bookmark(board).rawOffset = board.log.raw.end;
        await sendBytes(board, sent, signal);
        if (args.timeout_ms !== 0) return await answerFrom(from, exchange, context, signal);
        return await portReply(context, board, () => ({
          facts: [`sent: ${sent.length}`],
          lines: [],
        }));
      },
    }));
  },
});

async function answerFrom(
  from: number,
  exchange: Exchange,
  context: ToolContext,
  signal: AbortSignal,
): Promise<Reply> {
  const { args, board, sent, until, layout } = exchange;
  const started = performance.now();
  const framing = FRAMINGS[args.framing ?? "none"];
  const hasEnd = framing || until || args.length;
  // A write returns when the driver has the bytes, which is before the board does.
  const timeoutMs = (args.timeout_ms ?? DEFAULT_TIMEOUT_MS + (args.idle_ms ?? 0)) +
    Math.min(sent.length, 4096) * byteMsOf(board.options);
  const limitMs = context.remainingMs || Infinity;
  const answer = await receive(board, {
    from,
    sent,
    until,
    length: args.length,
    framing: hasEnd ? framing : layout && layoutFraming(layout),
    idleMs: args.idle_ms ?? (hasEnd ? undefined : DEFAULT_IDLE_MS),
    timeoutMs: Math.min(timeoutMs, limitMs),
    signal,
  });
  if (answer.ended === "timeout" && timeoutMs > limitMs) answer.ended = "running";
  const took = formatDuration(performance.now() - started);
  return await portReply(context, board, (maxBytes) => {
    const { facts, lines, isError, next } = showAnswer(exchange, answer, maxBytes);
    if (answer.ended !== "cancelled") context.reader.bookmark(board).rawOffset = next;
    const more = board.log.raw.end - Math.max(next, answer.start + answer.bytes.length);
    return {
      facts: [
        `ended: ${answer.ended}`,
        answer.on && `on: ${answer.on}`,
        sent.length && `sent: ${sent.length}`,
        ...facts,
        answer.lost && `lost bytes: ${answer.lost}`,
        more && `more bytes: ${more}`,
        took,
      ],
      lines,
      isError,
    };
  });
}

/** `next` is the raw offset from which a call without `hex` goes on. */
function showAnswer(
  exchange: Exchange,
  answer: Received,
  maxBytes: number,
): Part & { next: number } {
  const { args, payload, layout } = exchange;
  const { frame, start } = answer;
  const bytes = frame?.bytes ?? answer.bytes;
  const framed = args.framing !== undefined && args.framing !== "none";
  const isModbus = args.framing === "modbus_rtu";
  const unfinished = framed && !frame && bytes.length > 0;
  const notes = [
    frame?.problem,
    ...frame?.notes ?? [],
    unfinished && "No whole frame came; these are the raw bytes.",
    isModbus && !frame && payload.length > 0 && explainModbusSilence(payload),
    answer.ended === "running" && "Call again without hex to go on.",
  ].filter((note) => typeof note === "string");
  const decodable = layout && bytes.length > 0 && !unfinished && !frame?.problem;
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
    isError: frame?.problem !== undefined || decoded?.isError,
    next,
  };
}
