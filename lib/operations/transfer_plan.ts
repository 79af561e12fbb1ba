import { basename } from "node:path";
import { quoted } from "../analysis/line.ts";
import type { Board } from "../ports/board.ts";
import { type CommandPlan, describePlan, planCommand } from "../console/command_plan.ts";
import { runTransfer, type TransferOutcome } from "./transfer.ts";
import { IncomingFile, OutgoingFile } from "../session/transfer_files.ts";
import type { Operation } from "../ports/turns.ts";
import type { Ending } from "../console/wait.ts";
import { byteMsOf } from "../serial/wire_time.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls, plural, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import { chunkFor, estimateMs, type Protocol, PROTOCOLS } from "../protocol/transfer/protocols.ts";
import { checkRemotePath } from "../protocol/transfer/shell_scripts.ts";
import { checkTransferSize, type Pacing } from "../protocol/transfer/transfer.ts";
import { existingFile, newFile } from "../session/file_roots.ts";
import { showWait, unreadFact } from "../render/output.ts";
import { type Fact, factLine, portReply } from "../render/reply.ts";
import type { Reply } from "../tools/tool.ts";
import type { ToolContext } from "../session/call.ts";
import type { TransferArguments } from "../tools/data/transfer_file.ts";
import { gatedWrite } from "../session/write_gate.ts";

const BOARD_TEXT_BYTES = 1500;
const ECHO_LINE_BYTES = 200;

/** One call's arguments, read and checked before anything is sent or asked. */
interface Plan {
  args: TransferArguments;
  protocol: Protocol;
  pacing: Pacing;
  /** With links followed. */
  path: string;
  /** Known only when sending. */
  size?: number;
}

async function planTransfer(args: TransferArguments, { settings }: ToolContext): Promise<Plan> {
  const protocol: Protocol = PROTOCOLS[args.protocol];
  const method = protocol[args.direction];
  if (!method) throw new Error(`${args.protocol} only sends. Receive by shell, xmodem or ymodem.`);
  const pacing = { chunkBytes: chunkFor(method, args.chunk_bytes), gapMs: args.gap_ms ?? 0 };
  const sends = args.direction === "send";
  if (args.remote_path) {
    if (args.protocol !== "shell" && !(args.protocol === "ymodem" && sends)) {
      throw new Error("remote_path is for shell, or to send by ymodem. Name the file in command.");
    }
    checkRemotePath(args.remote_path, basename(args.path));
  } else if (args.protocol === "shell" && !sends) {
    throw new Error("Give remote_path: the file to fetch from the board.");
  }
  if (!sends) return { args, protocol, pacing, path: await newFile(args.path, settings) };
  const path = await existingFile(args.path, settings);
  const { size } = await Deno.stat(path);
  checkTransferSize(size);
  return { args, protocol, pacing, path, size };
}

export async function estimateTransfer(
  args: TransferArguments,
  context: ToolContext,
): Promise<Reply> {
  if (args.direction === "receive") {
    throw new Error("estimate needs the file's size, so it works only for direction: send.");
  }
  const { protocol, pacing, size = 0 } = await planTransfer(args, context);
  const watched = context.ownedRegistry ? context.boards.length : 0;
  const isKnown = args.port?.trim() ? watched > 0 : watched === 1;
  const board = isKnown ? await context.board(args.port) : undefined;
  const options = board?.options ?? { baudRate: configuredBaud(args, context) };
  const ms = estimateMs(protocol.send, size, pacing, byteMsOf(options));
  const facts = [
    board && escapeControls(board.label),
    `estimate: ${(ms / 1000).toFixed(1)} s`,
    `bytes: ${size}`,
    `protocol: ${args.protocol}`,
    `baud: ${options.baudRate}`,
  ];
  return { text: `${factLine(facts)}\nNothing was sent.` };
}

/** The rate that the port will open with, for a server that has opened nothing yet. */
function configuredBaud({ port }: TransferArguments, { settings }: ToolContext): number {
  const name = port?.trim().toLowerCase();
  const specs = settings.ports.filter(({ path }) => !name || path.toLowerCase() === name);
  return (specs.length === 1 && specs[0].baud) || settings.baud;
}

export async function startTransfer(args: TransferArguments, context: ToolContext): Promise<Reply> {
  const plan = await planTransfer(args, context);
  const board = await context.board(args.port);
  return await gatedWrite(context, board, "transfer", () => {
    const command = args.command ? planCommand(board, { command: args.command }) : undefined;
    const first = command ? `send ${describePlan(command)}, then ` : "";
    return {
      question: `${first}${escapeControls(describeTransfer(plan))}?`,
      risk: "a file transfer cannot be judged",
      run: (operation) => carryOut(plan, command, board, operation, context),
    };
  }, { lengthy: true });
}

function describeTransfer({ args, path, size }: Plan): string {
  const remote = args.remote_path && JSON.stringify(args.remote_path);
  const what = size === undefined
    ? `receive ${remote || "a file"} into ${JSON.stringify(path)}`
    : `send ${JSON.stringify(path)} (${plural(size, "byte")})${remote ? ` to ${remote}` : ""}`;
  return `${what} by ${args.protocol}`;
}

async function carryOut(
  plan: Plan,
  command: CommandPlan | undefined,
  board: Board,
  operation: Operation,
  context: ToolContext,
): Promise<Reply> {
  const { args, protocol, size } = plan;
  // The person may have taken a while to answer, and a link may lead elsewhere by now.
  const now = await planTransfer(args, context);
  if (now.path !== plan.path || now.size !== size) {
    throw new Error("Not sent: the file changed while the transfer waited. Call again.");
  }
  using file = size === undefined ? new IncomingFile(plan.path) : new OutgoingFile(plan.path, size);
  const timeUp = args.max_duration_ms ? [AbortSignal.timeout(args.max_duration_ms)] : [];
  const signal = AbortSignal.any([operation.signal, ...timeUp]);
  // While it winds down, the next write waits its turn and is not refused.
  signal.addEventListener("abort", () => operation.lengthy = false);
  const verb = size === undefined ? "received" : "sent";
  const onProgress = (done: number, total?: number): void => {
    const share = total ? ` of ${total} bytes, ${Math.floor(100 * done / total)}%` : " bytes";
    operation.progress = `${verb}: ${done}${share}`;
  };
  onProgress(0, size);

  const outcome = await runTransfer(board, {
    ...plan.pacing,
    title: describeTransfer(plan),
    command,
    remotePath: args.remote_path || undefined,
    blind: !protocol.receive,
    signal,
    onProgress,
    async move(transfer) {
      if (file instanceof OutgoingFile) return await protocol.send.run(transfer, file);
      const result = await protocol.receive!.run(transfer, file);
      await file.keep();
      return result;
    },
  });
  const { result, failure, after } = outcome;
  if (result) {
    return await replyFor(outcome, board, context, [
      `ended: ${after.ended === "timeout" || after.ended === "cancelled" ? "idle" : after.ended}`,
      `${verb}: ${plural(file.size, "byte")}`,
      `verified: ${result.verified}`,
      result.retries && `retries: ${result.retries}`,
    ], [`sha256: ${file.sha256()}`, ...result.notes]);
  }
  const timedOut = signal.aborted && !operation.signal.aborted;
  const ended: Ending | false = signal.aborted
    ? (timedOut ? "timeout" : "cancelled")
    : board.state !== "open" && "disconnect";
  const cause = timedOut ? "It was stopped at max_duration_ms." : messageOf(failure);
  const state = size === undefined ? "No file was kept." : "Do not rely on the board's copy.";
  return await replyFor(outcome, board, context, [
    ended ? `ended: ${ended}` : "failed",
    operation.progress,
  ], [`${escapeControls(cause)} ${state}`]);
}

async function replyFor(
  { marker, ms, result, echo, after }: TransferOutcome,
  board: Board,
  context: ToolContext,
  facts: Fact[],
  notes: string[],
): Promise<Reply> {
  const unread = unreadFact(context, board, marker);
  const lines = !echo ? notes : [
    ...notes,
    `${plural(echo.bytes, "byte")} came back and may be an echo, so the log has none. They end:`,
    ...echo.lastLines.map((line) => shorten(quoted(line), ECHO_LINE_BYTES)),
  ];
  return await portReply(context, board, async (maxBytes) => {
    const unfinished = after.ended === "prompt" ? "" : after.unfinished;
    const room = Math.min(BOARD_TEXT_BYTES, maxBytes - sizeOf(lines));
    const shown = await showWait(board, { after: marker, line: after.line, unfinished }, room);
    context.reader.bookmark(board).advance({ line: shown.cursor });
    return {
      facts: [...facts, formatDuration(ms), `cursor: ${shown.cursor}`, unread],
      lines: [...lines, ...shown.lines.filter((line) => !line.startsWith("[XFER]"))],
      isError: !result,
    };
  }, after.crash);
}
