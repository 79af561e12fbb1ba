import type { Board } from "./board.ts";
import type { CommandPlan } from "./command_plan.ts";
import { looksLikePrompt } from "./prompts.ts";
import type { Sent } from "./send.ts";
import { waitOn, type WaitResult } from "./wait.ts";

export const DEFAULT_WAIT_MS = 10_000;
/** For a command whose end cannot be recognised. */
const BLIND_WAIT_MS = 500;
/** How long the prompt may take to follow an exit code or a result code. */
const TRAILING_PROMPT_MS = 200;

const AT_RESULT =
  /^(?:OK|ERROR|\+CM[ES] ERROR:.*|CONNECT(?: .*)?|NO (?:CARRIER|ANSWER|DIALTONE)|BUSY|(?:SEND )?FAIL|SEND OK)\s*$/;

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
  board: Board,
  plan: CommandPlan,
  sent: Sent,
  end: CommandEnd,
  signal: AbortSignal,
): Promise<Response> {
  const { until, idleMs, fail, limitMs = Infinity } = end;
  const { dialogue, log } = board;
  const exitPattern = plan.exitTag ? new RegExp(`${plan.exitTag}(\\d\\d?\\d?)$`) : undefined;
  const natural = until === undefined && idleMs === undefined;
  const closing = natural ? exitPattern ?? (plan.isAt ? AT_RESULT : undefined) : until;
  const recognisable = !natural || closing !== undefined || dialogue.prompts.expected;
  const waitMs = end.waitMs ?? (recognisable ? DEFAULT_WAIT_MS : BLIND_WAIT_MS);
  const from = { line: sent.marker };
  const sinceSent = performance.now() - sent.time;
  if (waitMs === 0) return { ended: "idle", after: sent.marker, line: sent.marker, unfinished: "" };

  const patterns = [fail, closing].filter((pattern) => pattern !== undefined);
  let result = await waitOn(board, {
    from,
    known: until ? { ...sent.known, boot: sent.known.boot + 1 } : sent.known,
    timeoutMs: Math.min(waitMs - sinceSent, limitMs),
    signal,
    patterns,
    atPrompt: natural,
    idleMs: until ? undefined : idleMs,
    acrossGap: until !== undefined,
  });
  if (result.ended === "timeout" && waitMs > limitMs) result.ended = "running";
  else if (result.ended === "timeout" && !until) result.ended = "idle";

  const exitLine = result.match?.text ??
    log.buffer.lines(sent.marker).findLast(({ text }) => exitPattern?.test(text))?.text;
  const exit = exitPattern?.exec(exitLine ?? "")?.[1];
  if (natural && exit !== undefined && result.ended === "match") {
    // The next command would otherwise start before the shell is ready for it.
    const trailing = await waitOn(board, {
      from: { line: result.line },
      known: sent.known,
      timeoutMs: TRAILING_PROMPT_MS,
      signal,
      atPrompt: true,
      patterns: [/[#$>] $/],
      eager: true,
    });
    const prompted = looksLikePrompt(trailing.unfinished);
    result = { ended: "prompt", line: prompted ? trailing.line : result.line, unfinished: "" };
  }
  return {
    ...result,
    after: sent.marker,
    exitTag: plan.exitTag,
    exit: exit === undefined ? undefined : Number(exit),
    echoDiffers: sent.echoes.some((echo) => echo.differs),
  };
}
