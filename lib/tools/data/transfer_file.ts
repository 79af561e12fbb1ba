import { z } from "zod";
import { escapeControls } from "../../common/text.ts";
import type { TransferPlan } from "../../operations/transfer_plan.ts";
import { transferResult } from "../../render/writes.ts";
import { byteMsOf } from "../../serial/wire_time.ts";
import type { Call } from "../../session/call.ts";
import { plainResult, type Result } from "../../session/result.ts";
import { gatedWrite } from "../../session/write_gate.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";

const schema = z.strictObject({
  path: z.string().min(1).describe("On this computer; never overwritten"),
  port: portArgument,
  direction: z.enum(["send", "receive"]).default("send"),
  protocol: z.enum(["raw", "base64", "shell", "xmodem", "ymodem", "micropython"]).default("raw"),
  command: z.string().optional().describe("Typed first: loady, rb, sb FILE"),
  remote_path: z.string().optional().describe("For shell, micropython"),
  estimate: z.boolean().optional().describe("Only tell how long it would take"),
  chunk_bytes: z.int().min(1).optional().describe("xmodem: 128, or 1024 for 1K"),
  gap_ms: msArgument,
  max_duration_ms: msArgument,
});

export const transferFile: Tool = defineTool({
  name: "transfer_file",
  description:
    "Moves a file. shell needs a Linux prompt with busybox, micropython its REPL; both verify a hash. " +
    "raw and base64 only send, unverified.",
  annotations: WRITES,
  schema,
  ports: ({ estimate }) => estimate ? "unneeded" : undefined,
  async run(args, call) {
    if (args.estimate && args.direction === "receive") {
      throw new Error("estimate needs the file's size, so it works only for direction: send.");
    }
    const { planTransfer, transferIntent } = await import("../../operations/transfer_plan.ts");
    const plan = await planTransfer(args, call.session.client);
    if (args.estimate) return await estimate(plan, args.port?.trim(), call);
    const board = await call.board(args.port);
    return await gatedWrite(call, board, {
      name: "transfer",
      prepare: () => transferIntent(board, plan),
      present: (report) => transferResult(board, call.bookmark(board), report),
      lengthy: true,
    });
  },
});

async function estimate(plan: TransferPlan, port: string | undefined, call: Call): Promise<Result> {
  const { estimateMs } = await import("../../protocol/transfer/protocols.ts");
  const { protocol, pacing, size = 0 } = plan;
  const board = port && call.boards.length > 0 ? await call.board(port) : call.onlyBoard;
  const options = board?.options ?? { baudRate: await configuredBaud(port, call) };
  const ms = estimateMs(protocol.send, size, pacing, byteMsOf(options));
  const facts = [
    board && escapeControls(board.label),
    `estimate: ${(ms / 1000).toFixed(1)} s`,
    `bytes: ${size}`,
    `protocol: ${plan.args.protocol}`,
    `baud: ${options.baudRate}`,
  ];
  return plainResult({ facts, lines: ["Nothing was sent."] });
}

/** The rate that the port will open with, for a server that has opened nothing yet. */
async function configuredBaud(port: string | undefined, { session }: Call): Promise<number> {
  const { policy, settings } = session;
  const only = <Item>(items: readonly Item[]): Item | undefined =>
    items.length === 1 ? items[0] : undefined;
  const path = port
    ? (await policy.lookUp(port, []))?.path ?? policy.entryCalled(port)?.port
    : only(settings.ports)?.path ?? only(policy.project)?.port;
  return path ? session.rateFor({ path }) : settings.baud;
}
