import { z } from "zod";
import { MAX_BAUD, parseAlias } from "../../config/values.ts";
import { parseEol } from "../../console/command_plan.ts";
import { detectBaud } from "../../operations/detect_baud.ts";
import { openBoard } from "../../operations/open.ts";
import type { Operation } from "../../ports/turns.ts";
import { settingsFacts } from "../../render/status.ts";
import { admit, admitName, admitRate } from "../../session/port_admission.ts";
import { plainResult } from "../../session/result.ts";
import { takeTurn } from "../../session/write_gate.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

const schema = z.strictObject({
  port: portArgument,
  baud: z.int().min(1).max(MAX_BAUD).optional(),
  data_bits: z.literal([5, 6, 7, 8]).optional(),
  parity: z.enum(["none", "even", "odd"]).optional(),
  stop_bits: z.literal([1, 2]).optional(),
  flow_control: z.enum(["none", "hardware", "software"]).optional(),
  name: z.string().max(64).optional().describe("Alias"),
  eol: z.string().optional(),
  prompt: z.string().max(200).optional().describe("Exact text; usually learned"),
  char_delay_ms: z.number().min(0).max(100).optional(),
  detect_baud: z.boolean().optional().describe("Listens only; the board must be printing"),
});

export const openSerialPort: Tool = defineTool({
  name: "open_serial_port",
  description: "Opens a port, or changes an open one's settings and keeps its log. Most " +
    "ports open by themselves, or when any call names them.",
  annotations: MANAGES,
  schema,
  ports: () => "reopens",
  async run(args, call) {
    const { registry, session } = call;
    const eol = parseEol(args.eol);
    const alias = parseAlias(args.name?.trim() ?? "") || undefined;
    const { info, listing, board: known } = await admit(call, args.port?.trim() ?? "");
    if (alias) admitName(call, alias, known);
    const touches = await admitRate(call, info, known, args.baud);

    const existing = known ?? registry.locator.boardAt(info, listing);
    const board = existing ?? registry.add(info, listing, session);
    const lines: string[] = [];
    let operation: Operation | undefined;
    try {
      operation = await takeTurn(call, board, { name: "change of settings" });
      await openBoard(board, info, {
        baudRate: args.baud,
        dataBits: args.data_bits,
        parity: args.parity,
        stopBits: args.stop_bits,
        flowControl: args.flow_control,
      }, touches);
      registry.want(board, session);
      if (args.port?.trim() && listing.length > 0) session.unasked.noteNamed(info, listing);
      board.prefer({ alias, eol, charDelayMs: args.char_delay_ms, prompt: args.prompt });
      if (args.detect_baud) {
        const signal = AbortSignal.any([call.signal, operation.signal]);
        const found = await detectBaud(board, call.remainingMs, signal);
        lines.push(
          "baud" in found
            ? `detected: ${found.baud}`
            : `detect_baud: inconclusive, ${found.inconclusive}`,
        );
      }
      if ((args.baud && !touches) || args.detect_baud) {
        call.bookmark(board).chosenRate = board.options.baudRate;
      }
    } catch (error) {
      if (!existing && board.capture.breaks === 0 && board.state !== "open") registry.remove(board);
      throw error;
    } finally {
      operation?.finish();
    }
    return plainResult(
      { facts: [...settingsFacts(board), `cursor: ${board.log.last}`], lines },
      board,
    );
  },
});
