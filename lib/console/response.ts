import { savedTextNote } from "../analysis/saved_text.ts";
import type { ConsolePort } from "./console_port.ts";
import { type CommandPlan, textOf } from "./command_plan.ts";
import { exitCodeIn, exitPatternOf } from "./exchange.ts";
import { IGNORED_LF_MS } from "./typing/line_ends.ts";
import { looksLikePrompt, PYTHON_CONTINUATION, SHELL_PROMPT_END } from "./prompts.ts";
import { STARTS_DATA } from "./result_codes.ts";
import type { Sent, SentCommand } from "./send.ts";
import { answerQueriesMeanwhile, noteUnheeded } from "./terminal_queries.ts";
import { waitOn, type WaitRequest, type WaitResult } from "./wait.ts";

export const DEFAULT_WAIT_MS = 10_000;
/** For a command whose end cannot be recognised. */
const BLIND_WAIT_MS = 500;
/** A board that has been quiet for this long has stopped printing. */
const SILENCE_MS = 400;
/** How long a prompt may take to follow an exit code, or a data prompt an `OK`. */
const TRAILING_PROMPT_MS = 200;
/** How long a result code is held to be an earlier command's, which may never have got one. */
const EARLIER_CODE_MS = 2000;

export interface CommandEnd {
  waitMs?: number;
  until?: RegExp;
  idleMs?: number;
  /** Ends it early, as pattern 0. */
  fail?: RegExp;
  /** A longer wait is left `running` after this long. */
  limitMs?: number;
}

/** What the board had done when the time was up. */
export type Silence = "printing" | "answered" | "echoed" | "nothing";

export interface Response extends WaitResult {
  /** The response lies after this line. */
  after: number;
  exitTag?: string;
  exit?: number;
  echoDiffers?: boolean;
  silence?: Silence;
  /** What else its reader must know. */
  caveats?: Caveat[];
  joinedTo?: string;
}

export type Caveat = "unawaited" | "empty" | "ahead" | "dropped" | "lineFeed" | "tab";

/** Waits for the end of a command that has been sent. */
export async function awaitResponse(
  board: ConsolePort,
  plan: CommandPlan,
  sent: SentCommand,
  end: CommandEnd,
  signal: AbortSignal,
): Promise<Response> {
  const { dialogue, log } = board;
  const { exchange, marker, joinedTo } = sent;
  if (end.waitMs === 0) {
    const caveats: Caveat[] = ["unawaited"];
    return { ended: "idle", after: marker, line: marker, unfinished: "", caveats, joinedTo };
  }
  using _ = answerQueriesMeanwhile(board, signal);
  const result = await awaitEnd(board, plan, sent, end, signal);
  const row = dialogue.promptIn(result.unfinished);
  const atPrompt = result.ended === "prompt" || (!result.match && dialogue.promptIsBack && row);
  // That Python is still inside a block is news.
  if (atPrompt && !PYTHON_CONTINUATION.test(result.unfinished)) {
    result.unfinished = row?.answer ?? "";
  }
  if (atPrompt) exchange.settle();
  const isUnheard = sent.expectsEcho && !sent.echoes.some(({ seen, differs }) => seen || differs);
  if (result.ended === "prompt" && exchange.behind > 0 && !exchange.answerAfter && isUnheard) {
    // The prompt was the earlier command's, and so is all that came.
    const { line } = result;
    return { ended: "timeout", after: line, line, unfinished: "", caveats: ["dropped"], joinedTo };
  }
  if (result.quoted) result.line = log.mark("PORT", savedTextNote(marker));

  const { exitTag } = plan;
  const texts = [...log.buffer.lines(marker), ...result.match ? [result.match] : []];
  const exit = exitTag === undefined
    ? undefined
    : texts.map(({ text }) => exitCodeIn(text, exitTag)).findLast((code) => code !== undefined);
  if (exit !== undefined) exchange.told(exitTag!);

  const isOpen = result.ended === "timeout" || (result.ended === "idle" && !result.waitsForInput);
  const silence = isOpen
    ? silenceOf(board, sent, result.ended === "idle" ? 0 : end.waitMs)
    : undefined;
  if (silence === "nothing") noteUnheeded(log);
  const triedFeed = plan.mayAddReturn && dialogue.lineFeed === "unknown";
  const hasRun = atPrompt || result.match || (result.ended === "idle" && silence !== "echoed");
  if (triedFeed && hasRun && sent.echoes.at(-1)?.seen) dialogue.lineFeed = "works";
  // A lone CR has run, at once, the line that an LF had left waiting.
  const endedEarlier = atPrompt && exchange.behind > 0 && textOf(plan) === "\r" &&
    performance.now() - log.quietMs - sent.time < IGNORED_LF_MS.shell;
  if (endedEarlier && dialogue.lineFeed === "unknown") dialogue.lineFeed = "ignored";
  const caveats: (Caveat | false)[] = [
    result.ended === "idle" && (silence === "echoed" || silence === "nothing") && "empty",
    exchange.behind > 0 && (result.after ?? exchange.answerAfter) === undefined && "ahead",
    triedFeed && silence === "echoed" && "lineFeed",
    sent.echoes.some(({ text, seen, differs, started }) =>
      (plan.paste ? text.trim() : text).includes("\t") && !seen && (differs || started)
    ) && "tab",
  ];
  return {
    ...result,
    after: result.after ?? exchange.answerAfter ?? marker,
    exitTag,
    exit,
    echoDiffers: sent.echoes.some((echo) => echo.differs),
    silence: result.ended === "timeout" ? silence : undefined,
    waitsForInput: result.waitsForInput || exchange.awaitsData !== undefined,
    caveats: caveats.filter((caveat) => caveat !== false),
    joinedTo,
  };
}

/** A short wait cannot hold a long silence, so there half of it counts. */
export function isStillPrinting({ log }: ConsolePort, waitMs: number = Infinity): boolean {
  return log.quietMs < Math.min(SILENCE_MS, waitMs / 2);
}

export function silenceOf(board: ConsolePort, sent: Sent, waitMs?: number): Silence {
  const { log, dialogue } = board;
  if (log.raw.end === sent.offset) return "nothing";
  const hasAnswered = dialogue.fresh.trim() !== "" || log.buffer.oldest > sent.marker ||
    log.buffer.lines(sent.marker + 1).some((line) => !line.marker && dialogue.shown(line)?.text);
  return !hasAnswered ? "echoed" : isStillPrinting(board, waitMs) ? "printing" : "answered";
}

async function awaitEnd(
  board: ConsolePort,
  plan: CommandPlan,
  sent: SentCommand,
  { until, idleMs, fail, limitMs, waitMs: givenMs }: CommandEnd,
  signal: AbortSignal,
): Promise<WaitResult & { after?: number }> {
  const { exchange, known } = sent;
  const natural = until === undefined && idleMs === undefined;
  const exitPattern = plan.exitTag ? exitPatternOf(plan.exitTag) : undefined;
  const closing = natural ? exitPattern ?? plan.resultCode : until;
  const isBlind = natural && !sent.expectsEnd;
  const waitMs = givenMs ?? (isBlind ? BLIND_WAIT_MS : DEFAULT_WAIT_MS);
  const patterns = [fail, closing].filter((pattern) => pattern !== undefined);
  const started = performance.now();
  const wait = (line: number, changes: Partial<WaitRequest> = {}): Promise<WaitResult> =>
    waitOn(board, {
      from: { line },
      known,
      allowsBoot: until !== undefined,
      timeoutMs: waitMs - (performance.now() - sent.time),
      limitMs: limitMs && limitMs - (performance.now() - started),
      signal,
      patterns,
      atPrompt: natural,
      idleMs: until ? undefined : idleMs,
      mayQuote: natural ? (event) => mayQuote(board, exchange.quotes, event) : undefined,
      acrossGap: until !== undefined,
      ...changes,
    });
  const isClosed = ({ match }: WaitResult): boolean =>
    natural && closing !== undefined && match?.pattern === patterns.length - 1;

  let result = await wait(sent.marker);
  if (isClosed(result) && exitPattern) return await passTrailingPrompt(wait, result.line);
  if (isClosed(result)) {
    // Each line has a result code, and so has each earlier command that it was typed behind.
    const ends = [result.line];
    while (ends.length < exchange.behind + plan.lines.length) {
      const hasOwn = ends.length >= plan.lines.length;
      const leftMs = waitMs - (performance.now() - sent.time);
      const next = await wait(ends.at(-1)!, {
        timeoutMs: hasOwn ? Math.min(leftMs, EARLIER_CODE_MS) : leftMs,
      });
      if (hasOwn && next.ended === "timeout") break;
      if (!isClosed(result = next)) return result;
      ends.push(result.line);
    }
    if (STARTS_DATA.test(plan.lines.at(-1)!.text) && result.match?.text.trim() === "OK") {
      await wait(result.line, { patterns: [/^> ?$/], eager: true, timeoutMs: TRAILING_PROMPT_MS });
    }
    exchange.owed = 0;
    return { ...result, after: ends.at(-1 - plan.lines.length) };
  }
  if (result.ended !== "timeout" || until) return result;
  if (natural && exchange.asking && !isStillPrinting(board, waitMs)) {
    return { ...result, ended: "idle", waitsForInput: true };
  }
  if (natural && !isBlind) return result;
  // An answer that came just before the default bound may be whole, and only silence shows that.
  const quietMs = board.log.quietMs;
  if (isBlind && givenMs === undefined && quietMs < SILENCE_MS) {
    result = await wait(result.line, { timeoutMs: SILENCE_MS + 10 - quietMs });
    if (result.ended !== "timeout") return result;
  }
  const isPrinting = silenceOf(board, sent, givenMs) === "printing" ||
    (idleMs !== undefined && idleMs < waitMs);
  if (isPrinting && exchange.asking) return { ...result, ended: "idle", waitsForInput: true };
  return isPrinting ? result : { ...result, ended: "idle" };
}

/** A kernel that has panicked shows no prompt. Firmware may, and may reboot to one in an instant. */
function mayQuote({ dialogue }: ConsolePort, quotes: boolean, { crash }: WaitResult): boolean {
  const prompt = dialogue.prompts.latest;
  if (prompt === undefined) return false;
  return crash ? quotes || crash.platform === "Linux" : quotes && /[#$] ?$/.test(prompt);
}

/** The next command would otherwise start before the shell is ready for it. */
async function passTrailingPrompt(
  wait: (line: number, changes: Partial<WaitRequest>) => Promise<WaitResult>,
  line: number,
): Promise<WaitResult> {
  const trailing = await wait(line, {
    timeoutMs: TRAILING_PROMPT_MS,
    patterns: [SHELL_PROMPT_END],
    eager: true,
  });
  const prompted = looksLikePrompt(trailing.unfinished);
  return {
    ended: "prompt",
    line: prompted ? trailing.line : line,
    unfinished: "",
    quoted: trailing.quoted,
  };
}
