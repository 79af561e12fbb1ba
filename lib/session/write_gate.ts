import type { Risk } from "../console/risky_commands.ts";
import type { Board } from "../ports/board.ts";
import { createOperation, type Operation } from "../ports/turns.ts";
import { settlesWithin } from "../common/deadline.ts";
import { messageOf } from "../common/errors.ts";
import { escapeControls, shorten } from "../common/text.ts";
import { factLine } from "../render/reply.ts";
import type { Reply } from "../tools/tool.ts";
import type { ToolContext } from "./call.ts";

/** No person reads a question this fast. */
const HASTY_ANSWER_MS = 300;

/** What a write will do, fixed before anyone is asked. */
export interface Intent {
  /** A question for the person, with the exact bytes. */
  question: string;
  /** Why it is risky, if it is. */
  risk?: string;
  run(operation: Operation): Promise<Reply>;
}

export interface WriteOptions {
  /** It may take minutes, so other writes are refused at once. */
  lengthy?: boolean;
  /** Only `cancel_operation` stops it, and it needs no open port. */
  flashes?: boolean;
  /** An interrupt key, which must not queue behind the command that it is meant to stop. */
  interrupts?: boolean;
}

export function describeRisk(risk: Risk | undefined): string | undefined {
  return risk && `${escapeControls(shorten(risk.word, 60))} ${risk.does}`;
}

export function refuseIfWritesAreOff({ settings }: ToolContext): void {
  if (settings.write) return;
  throw new Error(
    "Not sent: SERIAL_WRITE is off. Ask the person to do it, or to change that setting.",
  );
}

/**
 * The one way to a board. `prepare` runs once it is this write's turn, so that it is judged
 * after everything sent before it. Work that outlasts the call goes on as `running`.
 */
export async function gatedWrite(
  context: ToolContext,
  board: Board,
  name: string,
  prepare: () => Intent,
  options: WriteOptions = {},
): Promise<Reply> {
  refuseIfWritesAreOff(context);
  if (!options.flashes) board.connection.throwIfAborted();
  const { current } = board.turns;
  const operation = options.interrupts && current && !current.lengthy
    ? createOperation(name)
    : await takeTurn(context, board, name);
  let intent: Intent;
  try {
    const connection = options.flashes && board.state !== "open" ? undefined : board.connection;
    connection?.throwIfAborted();
    intent = prepare();
    const mustAsk = context.settings.writeConfirm === "all" ||
      (context.settings.writeConfirm === "risky" && intent.risk !== undefined);
    const withdrawals = [operation.signal, connection].filter((signal) => signal !== undefined);
    if (mustAsk) await getApproval(context, board.label, intent, withdrawals);
    context.signal.throwIfAborted();
  } catch (error) {
    operation.finish();
    throw error;
  }
  operation.lengthy = options.lengthy ?? false;
  return await runWithinCall(context, board, operation, intent, !options.flashes);
}

/** Waits behind earlier writes on the port, but not until the call runs out of time. */
export async function takeTurn(
  context: ToolContext,
  board: Board,
  name: string,
): Promise<Operation> {
  if (!board.turns.current) return await board.turns.take(name, context.signal);
  const timeUp = AbortSignal.timeout(Math.max(0, Math.floor(context.remainingMs * 0.9)));
  return await board.turns.take(name, AbortSignal.any([context.signal, timeUp])).catch((error) => {
    if (!timeUp.aborted) throw error;
    throw new Error(
      `${board.label} is busy with earlier calls, so nothing was sent or changed. Try again when they end.`,
    );
  });
}

/** Resolves only on an explicit yes that comes in time. */
export async function getApproval(
  context: ToolContext,
  label: string,
  { question, risk }: Omit<Intent, "run">,
  withdrawals: AbortSignal[] = [],
): Promise<void> {
  const port = escapeControls(label);
  const limitMs = Math.min(
    context.workshop.limits.questionMs,
    Math.max(0, context.remainingMs - 1000),
  );
  const timeUp = AbortSignal.timeout(limitMs);
  const open = AbortSignal.any([context.signal, timeUp, ...withdrawals]);
  const asked = performance.now();
  const message = `${port}: ${question}${risk ? `\nRisky: ${risk}.` : ""}`;
  context.call.progress = () => "waiting for approval";
  const answer = await context.call.ask(message, open).catch((error) => ({
    failure: messageOf(error),
  }));
  if (open.aborted) {
    const cause = timeUp.aborted
      ? `no answer within ${Math.round(limitMs / 1000)} s`
      : "the board reconnected, or the call was cancelled";
    throw new Error(
      `${port}  not sent: the question was withdrawn (${cause}). Check with the person before you ask again.`,
    );
  }
  if (answer === "approved") return;
  const setting = "The person can set SERIAL_WRITE_CONFIRM=off to leave approval to the client.";
  if (answer === "declined") {
    const hasty = performance.now() - asked < HASTY_ANSWER_MS;
    throw new Error(
      `${port}  declined: nothing was sent. Do not retry; ask the person what to do.` +
        (hasty ? ` The answer came at once, so the client may not have asked. ${setting}` : ""),
    );
  }
  const cause = answer === "unsupported"
    ? "this client cannot ask for approval"
    : `asking for approval failed (${escapeControls(answer.failure)})`;
  throw new Error(`${port}  not sent: ${cause}. ${setting}`);
}

async function runWithinCall(
  context: ToolContext,
  board: Board,
  operation: Operation,
  intent: Intent,
  stopsWithCall: boolean,
): Promise<Reply> {
  let callOver = false;
  if (stopsWithCall) context.signal.addEventListener("abort", operation.cancel);
  context.call.progress = () => operation.progress || operation.name;
  const work = intent.run(operation).catch((error): Reply => {
    const ended = operation.signal.aborted ? "cancelled" : board.state !== "open" && "disconnect";
    const head = factLine([escapeControls(board.label), ended && `ended: ${ended}`]);
    return { text: `${head}\n${escapeControls(messageOf(error))}`, isError: true };
  }).then((reply) => {
    const unheard = callOver || context.signal.aborted;
    operation.finish(unheard ? reply.text : undefined);
    return reply;
  });
  // A little after the limit, so that work which keeps to it gives its own answer.
  callOver = !await settlesWithin(context.remainingMs + 500, work);
  context.signal.removeEventListener("abort", operation.cancel);
  if (!callOver) return await work;
  operation.lengthy = true;
  const head = factLine([
    escapeControls(board.label),
    "ended: running",
    operation.progress,
    `cursor: ${board.log.last}`,
  ]);
  return {
    text:
      `${head}\nThe ${operation.name} goes on. get_serial_status shows its progress and then its result; cancel_operation stops it.`,
  };
}
