import type { ConsolePort } from "./console_port.ts";
import { AT_RESULT, type CommandPlan } from "./command_plan.ts";
import { looksLikePrompt, PYTHON_CONTINUATION, SHELL_PROMPT_END } from "./prompts.ts";
import type { Sent } from "./send.ts";
import { waitOn, type WaitResult } from "./wait.ts";

export const DEFAULT_WAIT_MS = 10_000;
/** For a command whose end cannot be recognised. */
const BLIND_WAIT_MS = 500;
/** How long the prompt may take to follow an exit code. */
const TRAILING_PROMPT_MS = 200;

export interface CommandEnd {
  waitMs?: number;
  until?: RegExp;
  idleMs?: number;
  /** Ends it early, as pattern 0. */
  fail?: RegExp;
  /** A longer wait is left `running` after this long. */
  limitMs?: number;
}

export interface Response extends WaitResult {
  /** The response lies after this line. */
  after: number;
  exitTag?: string;
  exit?: number;
  echoDiffers?: boolean;
}

/** Waits for the end of a command that has been sent. */
export async function awaitResponse(
  board: ConsolePort,
  plan: CommandPlan,
  sent: Sent,
  end: CommandEnd,
  signal: AbortSignal,
): Promise<Response> {
  const { until, idleMs, fail, limitMs } = end;
  const { dialogue } = board;
  const natural = until === undefined && idleMs === undefined;
  const exitPattern = plan.exitTag ? new RegExp(`${plan.exitTag}(\\d\\d?\\d?)$`) : undefined;
  const closing = natural ? exitPattern ?? (plan.isAt ? AT_RESULT : undefined) : until;
  const recognisable = !natural || closing !== undefined || dialogue.prompts.expected;
  const waitMs = end.waitMs ?? (recognisable ? DEFAULT_WAIT_MS : BLIND_WAIT_MS);
  if (waitMs === 0) return { ended: "idle", after: sent.marker, line: sent.marker, unfinished: "" };

  let result = await waitOn(board, {
    // Each of several AT commands has a result code, and only the last one's is the end.
    from: { line: closing === AT_RESULT ? sent.lastLineAfter ?? sent.marker : sent.marker },
    known: sent.known,
    allowsBoot: until !== undefined,
    timeoutMs: waitMs - (performance.now() - sent.time),
    limitMs,
    signal,
    patterns: [fail, closing].filter((pattern) => pattern !== undefined),
    atPrompt: natural,
    idleMs: until ? undefined : idleMs,
    acrossGap: until !== undefined,
  });
  if (result.ended === "timeout" && !until) result.ended = "idle";
  const atPrompt = result.ended === "prompt" ||
    (!result.match && dialogue.promptIsBack && dialogue.prompts.has(result.unfinished));
  // That Python is still inside a block is news.
  if (atPrompt && !PYTHON_CONTINUATION.test(result.unfinished)) result.unfinished = "";

  const exit = exitPattern && exitCodeIn(board, sent, result, exitPattern);
  if (natural && exit !== undefined && exitPattern!.test(result.match?.text ?? "")) {
    result = await passTrailingPrompt(board, sent, result.line, signal);
  }
  return {
    ...result,
    after: sent.marker,
    exitTag: plan.exitTag,
    exit,
    echoDiffers: sent.echoes.some((echo) => echo.differs),
  };
}

function exitCodeIn(
  { log }: ConsolePort,
  sent: Sent,
  { match }: WaitResult,
  pattern: RegExp,
): number | undefined {
  const lines = [...log.buffer.lines(sent.marker), ...match ? [match] : []];
  const code = pattern.exec(lines.findLast(({ text }) => pattern.test(text))?.text ?? "")?.[1];
  return code === undefined ? undefined : Number(code);
}

/** The next command would otherwise start before the shell is ready for it. */
async function passTrailingPrompt(
  board: ConsolePort,
  sent: Sent,
  line: number,
  signal: AbortSignal,
): Promise<WaitResult> {
  const trailing = await waitOn(board, {
    from: { line },
    known: sent.known,
    timeoutMs: TRAILING_PROMPT_MS,
    signal,
    atPrompt: true,
    patterns: [SHELL_PROMPT_END],
    eager: true,
  });
  const prompted = looksLikePrompt(trailing.unfinished);
  return { ended: "prompt", line: prompted ? trailing.line : line, unfinished: "" };
}
