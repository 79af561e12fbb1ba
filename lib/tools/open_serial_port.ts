import { z } from "zod";
import type { Board } from "../board/board.ts";
import { parseEol } from "../board/command_plan.ts";
import { detectBaud } from "../board/detect_baud.ts";
import { isBarePseudoTerminal, isUrl } from "../board/port_policy.ts";
import { isNativeUsb } from "../board/usb_devices.ts";
import { escapeControls } from "../common/text.ts";
import { MAX_BAUD } from "../config/values.ts";
import type { SerialPortInfo } from "../serial/serial_like.ts";
import { settingsFacts } from "./get_serial_status.ts";
import { type Fact, portReply } from "./reply.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "./tool.ts";
import type { ToolContext } from "./tool_context.ts";
import { getApproval, refuseIfWritesAreOff } from "./write_gate.ts";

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
    const { bench } = context;
    const port = args.port?.trim() ?? "";
    const eol = parseEol(args.eol);
    const known = port === "" ? await context.board() : context.findBoard(port);
    await known?.settled;
    const listing = known?.state === "open" ? [] : await bench.scanner.list();
    const info = known?.state === "open" ? known.info : await admit(context, known, port, listing);
    const name = args.name?.trim();
    if (name && /[\p{Cc}|]/u.test(name)) {
      throw new Error("A name may hold no control character or bar.");
    }
    if (name && !bench.isFreeName(name) && known?.alias?.toLowerCase() !== name.toLowerCase()) {
      throw new Error(
        `Another port is already called ${JSON.stringify(name)}. Choose another name.`,
      );
    }
    const touches = (args.baud ?? known?.options.baudRate) === 1200 && isNativeUsb(info);
    if (touches && (known?.state !== "open" || known.options.baudRate !== 1200)) {
      await approveTouch(context, info);
    }

    const existing = bench.boardAt(info);
    const board = existing ?? bench.add(info, listing);
    const wasOpen = board.state === "open";
    const operation = await board.turns.take("change of settings", context.signal);
    let detection: Fact;
    try {
      await configure(board, args, wasOpen);
      await board.open(info);
      if (touches) board.log.mark("RST", "opened at 1200 baud");
      if (name) board.rename(name);
      board.eol = eol ?? board.eol;
      board.charDelayMs = args.char_delay_ms ?? board.charDelayMs;
      if (args.prompt !== undefined) board.dialogue.prompts.given = args.prompt || undefined;
      if (args.detect_baud) {
        const found = await detectBaud(board, AbortSignal.any([context.signal, operation.signal]));
        detection = "baud" in found
          ? `detected: ${found.baud}`
          : `detect_baud: inconclusive, ${found.inconclusive}`;
      }
    } catch (error) {
      if (!existing && board.state !== "open") bench.remove(board);
      throw error;
    } finally {
      operation.finish();
    }
    return await portReply(context, board, () => ({
      facts: [`state: ${board.state}`, ...settingsFacts(board), `cursor: ${board.log.last}`],
      lines: detection ? [detection] : [],
    }));
  },
});

async function configure(board: Board, args: Args, wasOpen: boolean): Promise<void> {
  const { options } = board;
  const wanted = {
    baudRate: args.baud ?? options.baudRate,
    dataBits: args.data_bits ?? options.dataBits,
    parity: args.parity ?? options.parity,
    stopBits: args.stop_bits ?? options.stopBits,
    flowControl: args.flow_control ?? options.flowControl,
  };
  if (JSON.stringify(wanted) === JSON.stringify(options)) return;
  await board.reconfigure(wanted);
  if (!wasOpen) return;
  // What came at the old rate says nothing about the new one.
  board.openedAtByte = board.log.raw.end;
  board.log.mark("PORT", settingsFacts(board).join(" "));
}

/** The port that may be opened for this name. Throws if none may. */
async function admit(
  context: ToolContext,
  known: Board | undefined,
  port: string,
  listing: SerialPortInfo[],
): Promise<SerialPortInfo> {
  const { policy, scanner } = context.bench;
  const { host } = context.workshop;
  if (known) {
    const info = scanner.locate(known, listing);
    // The number of a pseudo-terminal that was lost may be someone's shell by now.
    const changedHands = known.state === "waiting" && isBarePseudoTerminal(known.path);
    if (info && (policy.restricted || !changedHands)) return info;
    if (!info && !policy.names(port, known.path)) known.connection.throwIfAborted();
  }
  const named = listing.find((info) =>
    [info.path, info.path.replace("/dev/", ""), policy.aliasFor(info)].some((name) =>
      name?.toLowerCase() === port.toLowerCase()
    )
  );
  const path = named?.path ?? host.normalize(port);
  const listed = policy.describe(path, listing);
  if (policy.restricted) {
    if (policy.specFor(path)) return listed ?? { path };
    throw new Error(
      `${
        escapeControls(path)
      } is not in SERIAL_PORT, and no other port opens. Ask the person to add it.`,
    );
  }
  if (listed) return listed;
  if (isUrl(path)) {
    throw new Error(
      `An address opens only from SERIAL_PORT. Ask the person to add ${
        escapeControls(path)
      } there.`,
    );
  }
  if (!host.isTerminal(path)) {
    const cause = host.resolve(path) === undefined ? "does not exist" : "is not a serial port";
    throw new Error(
      `${escapeControls(path)} ${cause}. Check the cable, and see list_serial_ports.`,
    );
  }
  if (context.settings.writeConfirm !== "off") {
    await getApproval(context, path, {
      question: "open and read this terminal? It is not a listed serial device.",
    });
  }
  return { path };
}

async function approveTouch(context: ToolContext, { path }: SerialPortInfo): Promise<void> {
  refuseIfWritesAreOff(context);
  if (context.settings.writeConfirm === "off") return;
  await getApproval(context, path, {
    question: "open at 1200 baud?",
    risk: "a native USB board enters its bootloader",
  });
}
