import { type Checkpoint, checkpointOf } from "../analysis/timeline.ts";
import { byteLength, shorten } from "../common/text.ts";
import { masked } from "../log/capture/secrets.ts";
import { formatHex } from "../protocol/hex.ts";
import { describeShortWrite, ShortWriteError } from "../serial/transmit.ts";
import { CommandEntry } from "./typing/command_entry.ts";
import { type CommandPlan, textOf } from "./command_plan.ts";
import type { ConsolePort } from "./console_port.ts";
import type { Echo } from "./echo.ts";
import type { Exchange } from "./exchange.ts";
import { answerQueries } from "./terminal_queries.ts";
import { Typist } from "./typing/typist.ts";

/** How long a command waits behind an earlier one, which may be a program that waits for it. */
const EARLIER_COMMAND_MS = 1000;
const MAX_MARKER_BYTES = 4096;

export interface Sent {
  /** The number of its marker. The answer comes after it. */
  marker: number;
  /** The boots and crashes before it. */
  known: Checkpoint;
  echoes: Echo[];
  /** When its last byte went out, by `performance.now`. */
  time: number;
  /** The raw offset when its first byte went out. */
  offset?: number;
}

export interface SentCommand extends Sent {
  exchange: Exchange;
  /** A prompt, a result code or an exit code is to follow. */
  expectsEnd: boolean;
  /** The board had been seen to echo. */
  expectsEcho: boolean;
  /** What the board's line may have held from a write that was cut short. */
  joinedTo?: string;
}

/** Marks and writes bytes in one piece. */
export async function sendBytes(
  board: ConsolePort,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<Sent> {
  board.connection.throwIfAborted();
  const known = checkpointOf(board.log.timeline);
  const marker = board.log.mark("TX", shorten(`hex ${formatHex(bytes)}`, MAX_MARKER_BYTES));
  board.dialogue.expectNoEcho();
  await board.write(bytes, signal);
  return { marker, known, echoes: [], time: performance.now() };
}

/** Whether a command has been begun, and its last line has yet to go out. */
export function isBeingTyped({ dialogue }: ConsolePort): boolean {
  return dialogue.input.isInUse;
}

/** Gives a command that is still running a moment to end, so that the two answers stay apart. */
export async function awaitEarlierCommand(
  board: ConsolePort,
  plan: CommandPlan,
  signal: AbortSignal,
  waitMs: number = Infinity,
): Promise<void> {
  const { dialogue } = board;
  if (!dialogue.isBusy || dialogue.exchange.behind > 0 || plan.lines[0].eol === "") return;
  using typist = new Typist(board, signal);
  await typist.until(() => !dialogue.isBusy, Math.min(EARLIER_COMMAND_MS, waitMs));
}

/** Marks and types a command. With a `waitMs` of 0 it does not wait on the board between lines. */
export function sendCommand(
  board: ConsolePort,
  plan: CommandPlan,
  cancelled: AbortSignal,
  waitMs: number = Infinity,
): Promise<SentCommand> {
  const { log, dialogue } = board;
  return dialogue.input.use(async (interrupted) => {
    board.connection.throwIfAborted();
    const signal = AbortSignal.any([cancelled, interrupted]);
    await answerQueries(board, signal);
    const known = checkpointOf(log.timeline);
    log.secrets.add(...plan.secrets);
    const text = masked(plan.lines.map((line) => line.text).join("\n"), plan.secrets);
    const marker = log.mark("TX", shorten(text, MAX_MARKER_BYTES));
    const { leftover } = dialogue.input;
    const offset = log.raw.end;
    const expectsEcho = dialogue.echoes;
    using typist = new Typist(board, signal);
    const entry = new CommandEntry(board, plan, typist);
    try {
      // Once all of it has gone out the command runs, and a cancel only ends the wait for it.
      await (plan.paste ? entry.paste() : entry.type(waitMs)).catch((error) => {
        if (!signal.aborted || !entry.isWhole) throw error;
      });
      const { echoes, exchange, expectsEnd } = entry;
      const joinedTo = leftover?.isCut && plan.command !== "\x03" ? leftover.text : undefined;
      const time = typist.lastSentAt;
      return { marker, known, echoes, exchange, expectsEnd, expectsEcho, joinedTo, offset, time };
    } catch (error) {
      const short = error instanceof ShortWriteError ? error : undefined;
      const sent = typist.bytesSent + (short?.sent ?? 0);
      const stopped = describeShortWrite(sent, byteLength(textOf(plan)), short?.cause ?? error);
      const message = stopped + await entry.takeBack(!short);
      log.mark("TX", message);
      throw new Error(message);
    }
  });
}
