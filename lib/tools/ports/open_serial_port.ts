import { z } from "zod";
import type { PortRegistry } from "../../ports/port_registry.ts";
import type { Board } from "../../ports/board.ts";
import { parseEol } from "../../console/command_plan.ts";
import { detectBaud } from "../../operations/detect_baud.ts";
import { isAny } from "../../ports/port_policy.ts";
import type { Operation } from "../../ports/turns.ts";
import { MAX_BAUD, parseAlias } from "../../config/values.ts";
import type { SerialOptions, SerialPortInfo } from "../../serial/serial_like.ts";
import { settingsFacts } from "./get_serial_status.ts";
import { admit, admitRate } from "../../session/port_admission.ts";
import { portReply } from "../../render/reply.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";
import { takeTurn } from "../../session/write_gate.ts";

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
type Args = z.output<typeof schema>;

export const openSerialPort: Tool = defineTool({
  name: "open_serial_port",
  description: "Opens a port, or changes an open one's settings and keeps its log. USB and " +
    "configured ports open by themselves.",
  annotations: MANAGES,
  schema,
  needs: () => "opening",
  async run(args, context) {
    const { registry } = context;
    const eol = parseEol(args.eol);
    const name = parseAlias(args.name?.trim() ?? "");
    const { info, listing, board: known } = await admit(context, args.port?.trim() ?? "");
    if (name) checkNameIsFree(registry, name, known);
    const touches = await admitRate(context, info, known, args.baud);

    const existing = known ?? registry.locator.boardAt(info, listing);
    const board = existing ?? registry.add(info, listing);
    const notes: string[] = [];
    let operation: Operation | undefined;
    try {
      operation = await takeTurn(context, board, "change of settings");
      await openWith(board, info, args, touches);
      if (name) board.rename(name);
      board.eol = eol ?? board.eol;
      board.charDelayMs = args.char_delay_ms ?? board.charDelayMs;
      if (args.prompt !== undefined) board.dialogue.prompts.given = args.prompt || undefined;
      if (args.detect_baud) {
        const signal = AbortSignal.any([context.signal, operation.signal]);
        const found = await detectBaud(board, context.remainingMs, signal);
        notes.push(
          "baud" in found
            ? `detected: ${found.baud}`
            : `detect_baud: inconclusive, ${found.inconclusive}`,
        );
      }
    } catch (error) {
      if (!existing && board.gaps.count === 0 && board.state !== "open") registry.remove(board);
      throw error;
    } finally {
      operation?.finish();
    }
    return await portReply(context, board, () => ({
      facts: [`state: ${board.state}`, ...settingsFacts(board), `cursor: ${board.log.last}`],
      lines: notes,
    }));
  },
});

function checkNameIsFree(registry: PortRegistry, name: string, board: Board | undefined): void {
  const other = registry.find(name);
  if (!other || other === board || isAny([board?.alias], name)) return;
  throw new Error(`Another port is already called ${JSON.stringify(name)}. Choose another name.`);
}

async function openWith(
  board: Board,
  info: SerialPortInfo,
  args: Args,
  touches: boolean,
): Promise<void> {
  const { options: before, state } = board;
  const changes: Partial<SerialOptions> = {
    baudRate: args.baud ?? before.baudRate,
    dataBits: args.data_bits ?? before.dataBits,
    parity: args.parity ?? before.parity,
    stopBits: args.stop_bits ?? before.stopBits,
    flowControl: args.flow_control ?? before.flowControl,
  };
  await board.open(info, changes);
  if (state === "open" && board.options !== before) {
    board.log.mark("PORT", settingsFacts(board).join(" "));
  }
  if (!touches) return;
  board.log.mark("RST", "opened at 1200 baud");
  // The approval was for this once. A reconnect at 1200 baud would enter the bootloader again.
  board.connection.addEventListener("abort", () => {
    if (board.options.baudRate !== 1200) return;
    board.options = { ...board.options, baudRate: before.baudRate };
  });
}
