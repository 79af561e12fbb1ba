import { z } from "zod";
import { exchangeIntent, MAX_ANSWER_BYTES, receive } from "../../operations/exchange.ts";
import { cobs } from "../../protocol/cobs.ts";
import { parseHex } from "../../protocol/hex.ts";
import { layoutFraming } from "../../protocol/layout_framing.ts";
import { modbusRtu } from "../../protocol/modbus_rtu.ts";
import { slip } from "../../protocol/slip.ts";
import { exchangeResult } from "../../render/binary.ts";
import { checkWriteSize } from "../../serial/transmit.ts";
import { loadLayout } from "../../session/layouts.ts";
import { plainResult } from "../../session/result.ts";
import { gatedWrite } from "../../session/write_gate.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";

const FRAMINGS = { none: undefined, slip, cobs, modbus_rtu: modbusRtu };
const DEFAULT_TIMEOUT_MS = 1000;
const DEFAULT_IDLE_MS = 100;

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

export const exchangeBytes: Tool = defineTool({
  name: "exchange_bytes",
  description: "Writes bytes and returns, in hex, what came after, up to until_hex, length, a " +
    "whole frame or silence.",
  annotations: WRITES,
  schema,
  async run(args, call) {
    const board = await call.board(args.port);
    const bookmark = call.bookmark(board);
    const payload = parseHex(args.hex ?? "");
    checkWriteSize(payload.length);
    const framing = FRAMINGS[args.framing ?? "none"];
    const sent = payload.length > 0 && framing ? framing.encode(payload) : payload;
    const until = args.until_hex?.trim() ? parseHex(args.until_hex) : undefined;
    const layout = args.protocol ? await loadLayout(call, args.protocol) : undefined;
    const hasEnd = framing || until || args.length;
    const request = {
      ...{ sent, until, length: args.length, time: call },
      framing: hasEnd ? framing : layout && layoutFraming(layout),
      idleMs: args.idle_ms ?? (hasEnd ? undefined : DEFAULT_IDLE_MS),
      timeoutMs: args.timeout_ms ?? DEFAULT_TIMEOUT_MS + (args.idle_ms ?? 0),
    };
    const view = { framing: args.framing ?? "none", payload, sent: sent.length, layout };
    if (sent.length === 0) {
      return exchangeResult(
        board,
        view,
        await receive(board, bookmark.rawOffset, request, call.signal),
      );
    }
    return await gatedWrite(call, board, {
      name: "exchange",
      prepare: () => exchangeIntent(board, request, args.timeout_ms !== 0),
      present(answer) {
        // What came before the write is no answer to it, whether or not this reply arrives.
        bookmark.rawOffset = answer.start;
        if ("bytes" in answer) return exchangeResult(board, view, answer);
        return plainResult({ facts: [`sent: ${sent.length}`], lines: [] }, board);
      },
    });
  },
});
