import { LineAssembler } from "../log/capture/line_assembler.ts";
import { messageOf } from "../common/errors.ts";
import { LinkSession, MAX_ASIDE_BYTES } from "../protocol/transfer/link_session.ts";
import type { Transfer, TransferResult } from "../protocol/transfer/transfer.ts";
import { BinaryLink } from "./binary_link.ts";
import type { Board } from "../ports/board.ts";
import type { CommandPlan } from "../console/command_plan.ts";
import { looksLikePrompt, SHELL_PROMPT_END } from "../console/prompts.ts";
import { sendCommand } from "../console/send.ts";
import { answerQueries } from "../console/terminal_queries.ts";
import { checkpointOf } from "../analysis/timeline.ts";
import { waitOn, type WaitResult } from "../console/wait.ts";
import { byteMsOf } from "../serial/wire_time.ts";

/** A program that was just started asks at once. One that has been waiting asks only now and then. */
const START_MS = { afterCommand: 15_000, afterPrompt: 3000, alone: 30_000 };
const COMMAND_SETTLE = { idleMs: 100, timeoutMs: 2000 };
const PROMPT_MS = { expected: 2000, unknown: 200 };
const ECHO_TAIL_LINES = 3;

export interface TransferJob extends Omit<Transfer, "session" | "startMs"> {
  /** For the marker at its start. */
  title: string;
  command?: CommandPlan;
  /** No protocol runs on the board, so what comes back may be the file's echo. */
  blind: boolean;
  signal: AbortSignal;
  move(transfer: Transfer): Promise<TransferResult>;
}

export interface TransferOutcome {
  /** The number of the marker at its start. */
  marker: number;
  /** And of the one at its end. */
  endMarker: number;
  ms: number;
  result?: TransferResult;
  failure?: unknown;
  /** What came back and was kept from the log, as it may be the file. */
  echo?: { bytes: number; lastLines: string[] };
  /** The wait for the board to get back to its prompt. */
  after: WaitResult;
}

/** Runs a transfer between two markers, and gives the log only what the board said beside it. */
export async function runTransfer(board: Board, job: TransferJob): Promise<TransferOutcome> {
  const { log, dialogue } = board;
  const { command, signal } = job;
  const started = performance.now();
  const marker = log.mark("TX", job.title);
  // A receiver that is already waiting has left its request as the unfinished line.
  const from = log.raw.end - (!command && log.unfinished !== "" ? 1 : 0);
  const link = new BinaryLink(board, from, job.blind);
  const session = new LinkSession(link, byteMsOf(board.options), signal);
  const outcome: Pick<TransferOutcome, "result" | "failure" | "echo"> = {};
  try {
    let startMs = START_MS.alone;
    if (command) {
      const { marker: line, known } = await sendCommand(board, command, signal);
      await waitOn(board, { from: { line }, known, signal, ...COMMAND_SETTLE });
      startMs = dialogue.promptIsBack ? START_MS.afterPrompt : START_MS.afterCommand;
    }
    await answerQueries(board, signal);
    if (looksLikePrompt(log.unfinished)) dialogue.expectEcho("").sent = true;
    outcome.result = await job.move({ ...job, session, startMs });
  } catch (error) {
    outcome.failure = error;
  }
  const ms = performance.now() - started;

  const known = checkpointOf(log.timeline);
  const unread = link.release();
  const said = link.bytesTaken > 0 ? session.remarks(unread) : unread;
  const verdict = outcome.result ? "done" : `failed: ${messageOf(outcome.failure)}`;
  const line = log.mark("XFER", `transfer ${verdict}`);
  dialogue.awaitAnswer();
  // An echo is no shorter than what was written.
  if (job.blind && link.bytesTaken >= Math.max(1, Math.min(link.bytesWritten, MAX_ASIDE_BYTES))) {
    outcome.echo = { bytes: link.bytesTaken, lastLines: lastLinesOf(said, log) };
  } else if (said.length > 0) log.ingest(said);
  // The blocks went to a program, so they are no part of the next command line.
  if (!job.blind && outcome.result) board.sentText.record(new TextEncoder().encode("\r\n"));

  const promptMs = command || dialogue.prompts.expected ? PROMPT_MS.expected : PROMPT_MS.unknown;
  // No prompt may have been seen yet, but the program that took the file has just exited.
  const takesAnyPrompt = !job.blind && outcome.result && !dialogue.prompts.expected;
  const after = await waitOn(board, {
    from: { line },
    known,
    signal,
    timeoutMs: job.blind || outcome.failure ? 0 : promptMs,
    atPrompt: true,
    ...takesAnyPrompt && { patterns: [SHELL_PROMPT_END], eager: true },
  });
  if (after.ended === "match") after.ended = "prompt";
  if (after.ended === "prompt") dialogue.exchange.settle();
  return { ...outcome, marker, endMarker: line, ms, after };
}

function lastLinesOf(bytes: Uint8Array, { encoding, secrets }: Board["log"]): string[] {
  const assembler = new LineAssembler();
  const text = assembler.push(new TextDecoder(encoding).decode(secrets.maskApart(bytes))).text +
    assembler.finish().text;
  return text.split("\n").filter((line) => line !== "").slice(-ECHO_TAIL_LINES);
}
