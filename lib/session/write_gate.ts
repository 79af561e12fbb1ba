import { messageOf } from "../common/errors.ts";
import { escapeControls, shorten } from "../common/text.ts";
import { delay } from "../common/time.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { Intent } from "../operations/intent.ts";
import type { Board } from "../ports/board.ts";
import { createOperation, type Operation, type Turns } from "../ports/turns.ts";
import { getApproval } from "./approval.ts";
import type { Call } from "./call.ts";
import { usedKeyboardOf } from "./person/keyboard.ts";
import { plainResult, type Result } from "./result.ts";

/** The share of a reply that status can spare for an outcome that no reply carried. */
const UNHEARD_SHARE = 0.8;
/** How long a write waits for a person who is typing to end the line, and how often it looks. */
const PERSONS_LINE = { ms: 5000, pollMs: 50 };

export interface Write<Outcome> {
  /** What status and other sessions call it. */
  name: string;
  /** Says what would be sent now. It may be called more than once, and sends nothing. */
  prepare(): Intent<Outcome>;
  present(outcome: Outcome): Result;
  /** The other ports that it writes to, under the same approval. */
  others?: readonly Board[];
  /** It may take minutes, so other writes are refused at once. */
  lengthy?: boolean;
  /** Only `cancel_operation` stops it, and it needs no open port. */
  flashes?: boolean;
  /** An interrupt key, which must not queue behind the command that it is meant to stop. */
  interrupts?: boolean;
  /** It sends no bytes, so it cannot join a line that the person has begun. */
  signalsOnly?: boolean;
}

/** A write that may go out, and holds its ports' turns. */
interface Cleared<Outcome> {
  intent: Intent<Outcome>;
  operation: Operation;
  wasAsked: boolean;
}

export function refuseIfWritesAreOff({ settings }: Call): void {
  if (settings.write) return;
  throw new Error(
    "Not sent: SERIAL_WRITE is off. Ask the person to do it, or to change that setting.",
  );
}

/** The one way to a board: prepare, get approval, commit. Work may outlast the call. */
export async function gatedWrite<Outcome>(
  call: Call,
  board: Board,
  write: Write<Outcome>,
): Promise<Result> {
  refuseIfWritesAreOff(call);
  const boards = [board, ...write.others ?? []];
  for (const { connection } of write.flashes ? [] : boards) connection.throwIfAborted();
  const place = await takeTurns(call, boards, write, (board) => call.bookmark(board).turns);
  const cleared = await approvedInTurn(call, boards, write, place).finally(place.finish);
  call.bookmark(board).unheard = undefined;
  if (write.interrupts) usedKeyboardOf(board)?.discard();
  cleared.operation.lengthy = write.lengthy ?? false;
  return await commit(call, board, write, cleared);
}

/** Waits behind earlier writes, but not until the call runs out of time. */
export async function takeTurn(
  call: Call,
  board: Board,
  { name, interrupts }: Pick<Write<unknown>, "name" | "interrupts">,
  turns: Turns = board.turns,
): Promise<Operation> {
  if (!turns.current) return await turns.take(name, call.signal);
  if (interrupts && !turns.current.lengthy) return createOperation(name);
  const timeUp = AbortSignal.timeout(Math.floor(Math.min(call.remainingMs * 0.9, 2 ** 31 - 1)));
  return await turns.take(name, AbortSignal.any([call.signal, timeUp])).catch((error) => {
    if (!timeUp.aborted) throw error;
    throw new Error(
      `${board.label} is busy with earlier calls, so nothing was sent or changed. ` +
        "Try again when they end.",
    );
  });
}

/** One operation on all the ports. They are taken in a fixed order, so that no two calls lock. */
async function takeTurns(
  call: Call,
  boards: readonly Board[],
  write: Write<unknown>,
  turnsOf: (board: Board) => Turns = ({ turns }) => turns,
): Promise<Operation> {
  const [first, ...others] = boards.toSorted((a, b) => a.id < b.id ? -1 : 1);
  const operation = await takeTurn(call, first, write, turnsOf(first));
  try {
    for (const board of others) {
      await takeTurn(call, board, write, turnsOf(board));
      turnsOf(board).handTo(operation);
    }
  } catch (error) {
    operation.finish();
    throw error;
  }
  return operation;
}

function mayJoin({ interrupts, flashes, signalsOnly }: Write<unknown>): boolean {
  return !(interrupts || flashes || signalsOnly);
}

/** The rest of a write that was cut short makes the next one risky, or else stops it once. */
function riskOfLeftover({ settings }: Call, boards: readonly Board[]): string | undefined {
  const board = boards.find(({ dialogue }) => dialogue.input.leftover?.isCut);
  if (!board) return undefined;
  const leftover = board.dialogue.input.leftover!;
  if (settings.writeConfirm !== "off" || leftover.isTold) return "it may join an unfinished line";
  leftover.isTold = true;
  throw new Error(
    `${board.label}  not sent: the board's line may still hold ` +
      `${JSON.stringify(shorten(leftover.text, 200))} from a write that was cut short, and this ` +
      "would join it. Discard it by sending \\u0003, or call again to send this anyway.",
  );
}

/** The person gives the turn up after each key, and a write must not join what they have begun. */
async function takeTurnsAtLineStart(
  call: Call,
  boards: readonly Board[],
  write: Write<unknown>,
): Promise<Operation> {
  for (let waitedMs = 0;; waitedMs += PERSONS_LINE.pollMs) {
    const operation = await takeTurns(call, boards, write);
    const board = mayJoin(write) && boards.find((board) => usedKeyboardOf(board)?.unfinished);
    if (!board) return operation;
    operation.finish();
    const keyboard = usedKeyboardOf(board)!;
    if (!keyboard.line.isGrowing || waitedMs >= Math.min(PERSONS_LINE.ms, call.remainingMs)) {
      throw new Error(
        `${board.label}  not sent: the person has typed ${keyboard.unfinished} and no line end, ` +
          "and this would join it. Ask them to end the line, or discard it by sending \\u0003.",
      );
    }
    await delay(PERSONS_LINE.pollMs, call.signal);
  }
}

/**
 * An intent is prepared in the port's turn, so that it is judged after everything sent before it.
 * The turn is given up while the person is asked. If other writes have changed what the intent
 * would do by the time of the yes, the person is asked again.
 */
async function approvedInTurn<Outcome>(
  call: Call,
  boards: readonly Board[],
  write: Write<Outcome>,
  place: Operation,
): Promise<Cleared<Outcome>> {
  const { writeConfirm } = call.settings;
  const bookmarks = boards.map((board) => call.bookmark(board));
  const isGranted = (): boolean => bookmarks.every(({ granted }) => granted);
  let approved: { intent: Intent<Outcome>; connection?: AbortSignal } | undefined;
  for (;;) {
    const operation = await takeTurnsAtLineStart(call, boards, write);
    let intent: Intent<Outcome>;
    const connection = write.flashes && boards[0].state !== "open"
      ? undefined
      : AbortSignal.any(boards.map(({ connection }) => connection));
    try {
      for (const signal of [call.signal, place.signal, connection]) signal?.throwIfAborted();
      intent = write.prepare();
      const joins = mayJoin(write) ? riskOfLeftover(call, boards) : undefined;
      intent.risk ??= joins;
    } catch (error) {
      operation.finish();
      throw error;
    }
    if (approved && !approved.connection?.aborted && isCovered(intent, approved.intent)) {
      return { intent: approved.intent, operation, wasAsked: true };
    }
    const mustAsk = intent.risk ? writeConfirm !== "off" : writeConfirm === "all" && !isGranted();
    if (!mustAsk) return { intent, operation, wasAsked: false };
    operation.finish();
    place.progress = "waiting for approval";
    const request = { ...intent, grantable: writeConfirm === "all" };
    const withdrawals = [place.signal, connection ?? []].flat();
    const scope = await getApproval(
      call,
      boards.map(({ label }) => label).join(" and "),
      request,
      withdrawals,
    );
    if (scope === "session" && !isGranted()) {
      for (const bookmark of bookmarks) bookmark.granted = true;
      call.session.hosting?.person.noteChange();
    }
    approved = { intent, connection };
  }
}

function isCovered(now: Intent<unknown>, approved: Intent<unknown>): boolean {
  return (now.gist ?? now.question) === (approved.gist ?? approved.question) &&
    (now.risk === undefined || now.risk === approved.risk);
}

async function commit<Outcome>(
  call: Call,
  board: Board,
  { name, present, flashes }: Write<Outcome>,
  { intent, operation, wasAsked }: Cleared<Outcome>,
): Promise<Result> {
  let callOver = false;
  if (!flashes) call.signal.addEventListener("abort", operation.cancel);
  call.session.operations.add(operation);
  call.progress = () => operation.progress || name;
  const work = intent.commit(operation, wasAsked).then(present).catch((error) => {
    const ended = operation.signal.aborted ? "cancelled" : board.state !== "open" && "disconnect";
    const lines = [escapeControls(messageOf(error))];
    return plainResult({ facts: [ended && `ended: ${ended}`], lines, isError: true }, board);
  }).then(async (result) => {
    if (callOver || call.signal.aborted) {
      const body = await result.show(call.settings.replyBytes * UNHEARD_SHARE);
      call.bookmark(board).unheard = { name, body };
    }
    return result;
  }).finally(() => {
    call.session.operations.delete(operation);
    operation.finish();
  });
  // A little after the limit, so that work which keeps to it gives its own answer.
  callOver = !await settlesWithin(call.remainingMs + 500, work);
  call.signal.removeEventListener("abort", operation.cancel);
  if (!callOver) return await work;
  operation.lengthy = true;
  return plainResult({
    facts: ["ended: running", operation.progress, `cursor: ${board.log.last}`],
    lines: [
      `The ${name} goes on. get_serial_status shows its progress and then its result; ` +
      "cancel_operation stops it.",
    ],
  }, board);
}
