import { basename } from "node:path";
import { messageOf } from "../common/errors.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { escapeControls, plural } from "../common/text.ts";
import {
  type CommandPlan,
  describeInput,
  describePlan,
  planCommand,
} from "../console/command_plan.ts";
import type { Ending } from "../console/wait.ts";
import type { Board } from "../ports/board.ts";
import type { Operation } from "../ports/turns.ts";
import { chunkFor, type Protocol, PROTOCOLS } from "../protocol/transfer/protocols.ts";
import { checkRemotePath } from "../protocol/transfer/shell_scripts.ts";
import { checkTransferSize, type Pacing } from "../protocol/transfer/transfer.ts";
import type { Intent } from "./intent.ts";
import { runTransfer, type TransferOutcome } from "./transfer.ts";
import { type CheckedFile, type Files, TransferFile } from "./transfer_files.ts";

/** A transfer as it is written. */
export interface TransferText {
  path: string;
  direction: "send" | "receive";
  protocol: keyof typeof PROTOCOLS;
  command?: string;
  remote_path?: string;
  chunk_bytes?: number;
  gap_ms?: number;
  max_duration_ms?: number;
}

/** The same, read and checked before anything is sent or asked. */
export interface TransferPlan extends CheckedFile {
  args: TransferText;
  protocol: Protocol;
  pacing: Pacing;
  files: Files;
}

export interface TransferReport extends TransferOutcome {
  direction: TransferText["direction"];
  /** Absent for a failure of the protocol itself. */
  ended?: Ending;
  /** Why it failed. */
  cause?: string;
  size: number;
  sha256: string;
  progress: string;
}

export async function planTransfer(args: TransferText, files: Files): Promise<TransferPlan> {
  const protocol: Protocol = PROTOCOLS[args.protocol];
  const method = protocol[args.direction];
  if (!method) {
    throw new Error(
      `${args.protocol} only sends. Receive by shell, micropython, xmodem or ymodem.`,
    );
  }
  const pacing = { chunkBytes: chunkFor(method, args.chunk_bytes), gapMs: args.gap_ms ?? 0 };
  const sends = args.direction === "send";
  const namesFile = args.protocol === "shell" || args.protocol === "micropython";
  if (args.remote_path) {
    if (!namesFile && !(args.protocol === "ymodem" && sends)) {
      throw new Error(
        "remote_path is for shell and micropython, or to send by ymodem. Name the file in command.",
      );
    }
    checkRemotePath(args.remote_path, basename(args.path));
  } else if (namesFile && !sends) {
    throw new Error("Give remote_path: the file to fetch from the board.");
  }
  const file = await files.checkFile({ path: args.path, exists: sends }, NO_CONTEXT);
  checkTransferSize(file.size ?? 0);
  return { args, protocol, pacing, files, ...file };
}

export function transferIntent(board: Board, plan: TransferPlan): Intent<TransferReport> {
  const { args } = plan;
  const command = args.command ? planCommand(board, { command: args.command }) : undefined;
  const first = command ? `send ${describePlan(command)}, then ` : "";
  return {
    question: `${first}${escapeControls(describeTransfer(plan))}?${describeInput(board)}`,
    risk: "a file transfer cannot be judged",
    gist: JSON.stringify([command?.paste, board.dialogue.input.leftover]),
    commit: (operation) => carryOut(plan, command, board, operation),
  };
}

function describeTransfer({ args, path, size }: TransferPlan): string {
  const remote = args.remote_path && JSON.stringify(args.remote_path);
  const what = size === undefined
    ? `receive ${remote || "a file"} into ${JSON.stringify(path)}`
    : `send ${JSON.stringify(path)} (${plural(size, "byte")})${remote ? ` to ${remote}` : ""}`;
  const effect = args.protocol === "micropython" ? ", which stops the running program" : "";
  return `${what} by ${args.protocol}${effect}`;
}

async function carryOut(
  plan: TransferPlan,
  command: CommandPlan | undefined,
  board: Board,
  operation: Operation,
): Promise<TransferReport> {
  const { args, protocol, path, size, files } = plan;
  const timeUp = args.max_duration_ms ? [AbortSignal.timeout(args.max_duration_ms)] : [];
  const signal = AbortSignal.any([operation.signal, ...timeUp]);
  const context = { ...NO_CONTEXT, signal };
  // The person may have taken a while to answer, and a link may lead elsewhere by now.
  const now = await files.checkFile({ path: args.path, exists: size !== undefined }, context);
  if (now.path !== path || now.size !== size || now.modified !== plan.modified) {
    throw new Error("Not sent: the file changed while the transfer waited. Call again.");
  }
  await using file = await TransferFile.open(files, now, context);
  // While it winds down, the next write waits its turn and is not refused.
  signal.addEventListener("abort", () => operation.lengthy = false);
  const onProgress = (done: number, total?: number): void => {
    const share = total ? ` of ${total} bytes, ${Math.floor(100 * done / total)}%` : " bytes";
    operation.progress = `${size === undefined ? "received" : "sent"}: ${done}${share}`;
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
      if (size !== undefined) return await protocol.send.run(transfer, file);
      const result = await protocol.receive!.run(transfer, file);
      await file.keep();
      return result;
    },
  });
  const { direction } = args;
  const { progress } = operation;
  const report = { ...outcome, direction, size: file.size, sha256: file.sha256(), progress };
  const { ended } = outcome.after;
  if (outcome.result) {
    return { ...report, ended: ended === "timeout" || ended === "cancelled" ? "idle" : ended };
  }
  if (signal.aborted && !operation.signal.aborted) {
    return { ...report, ended: "timeout", cause: "It was stopped at max_duration_ms." };
  }
  const lost = board.state === "open" ? undefined : "disconnect";
  return {
    ...report,
    ended: signal.aborted ? "cancelled" : lost,
    cause: messageOf(outcome.failure),
  };
}
