import { masked } from "../log/capture/secrets.ts";
import { byteLength, escapeControls, shorten } from "../common/text.ts";
import { formatHex } from "../protocol/hex.ts";
import type { ConsolePort } from "./console_port.ts";
import { AT_RESULT, type CommandPlan, PASTE_MODE, textOf } from "./command_plan.ts";
import type { Echo } from "./echo.ts";
import { looksLikePrompt, PASTE_PROMPT, PYTHON_CONTINUATION, PYTHON_PROMPT } from "./prompts.ts";
import { describeShortWrite, ShortWriteError } from "../serial/transmit.ts";
import { Typist } from "./typist.ts";
import { type Checkpoint, checkpointOf } from "../analysis/timeline.ts";

/**
 * A board that has echoed the text and then stays this silent has ignored the LF. A shell that is
 * not Python gets longer, since some print nothing until they have done their work.
 */
const IGNORED_LF_MS = { usual: 250, shell: 800 };
/** An echo that has begun may pause this long between two characters. */
const SLOW_ECHO_MS = 1000;
const PASTE_LINE_MS = 250;
/** How long one of several lines waits for the prompt, so that it is not typed ahead. */
const NEXT_LINE_MS = 2000;
const PASTE_BANNER = "paste mode; Ctrl-C to cancel, Ctrl-D to finish";
const MAX_MARKER_BYTES = 4096;

export interface Sent {
  /** The number of its marker. The answer comes after it. */
  marker: number;
  /** The boots and crashes before it. */
  known: Checkpoint;
  echoes: Echo[];
  /** Of several lines, the last was typed after the line with this number. */
  lastLineAfter?: number;
  /** When its last byte went out, by `performance.now`. */
  time: number;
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

const beingTyped = new WeakSet<ConsolePort>();

/** Whether a command has been begun, and its last line has yet to go out. */
export function isBeingTyped(board: ConsolePort): boolean {
  return beingTyped.has(board);
}

/** Marks and types a command. With a `waitMs` of 0 it does not wait on the board between lines. */
export async function sendCommand(
  board: ConsolePort,
  plan: CommandPlan,
  signal: AbortSignal,
  waitMs: number = Infinity,
): Promise<Sent> {
  board.connection.throwIfAborted();
  const { log } = board;
  const known = checkpointOf(log.timeline);
  log.secrets.add(...plan.secrets);
  const text = masked(plan.lines.map((line) => line.text).join("\n"), plan.secrets);
  const marker = log.mark("TX", shorten(text, MAX_MARKER_BYTES));
  using typist = new Typist(board, signal);
  const entry = new CommandEntry(board, plan, typist);
  const isFirst = !isBeingTyped(board);
  beingTyped.add(board);
  try {
    await (plan.paste ? entry.paste() : entry.type(waitMs));
    const { echoes, lastLineAfter } = entry;
    return { marker, known, echoes, lastLineAfter, time: typist.lastSentAt };
  } catch (error) {
    const short = error instanceof ShortWriteError ? error : undefined;
    const sent = typist.bytesSent + (short?.sent ?? 0);
    const message = describeShortWrite(sent, byteLength(textOf(plan)), short?.cause ?? error);
    log.mark("TX", message);
    throw new Error(message);
  } finally {
    if (isFirst) beingTyped.delete(board);
  }
}

/** Enters a command's lines as a person at a terminal would. */
class CommandEntry {
  readonly echoes: Echo[] = [];
  lastLineAfter: number | undefined;
  /** The newest line when the last line end went out. */
  #lineAtEnd = 0;

  constructor(
    private readonly board: ConsolePort,
    private readonly plan: CommandPlan,
    private readonly typist: Typist,
  ) {}

  async type(waitMs: number): Promise<void> {
    const { board: { dialogue, log }, plan, typist } = this;
    let pausesBetween = waitMs > 0;
    for (const [index, { text, eol }] of plan.lines.entries()) {
      if (index > 0 && pausesBetween && (plan.isAt || dialogue.prompts.expected)) {
        pausesBetween = await typist.until(() => this.#isReadyForNext(), NEXT_LINE_MS);
        this.lastLineAfter = log.last;
      }
      const end = plan.mayAddReturn && dialogue.lineFeed === "ignored" ? "\r" : eol;
      const echo = await this.#enter(text, end, index > 0);
      const mayBeIgnored = plan.mayAddReturn && dialogue.lineFeed === "unknown";
      if (mayBeIgnored && waitMs > IGNORED_LF_MS.usual) {
        await this.#addReturnIfIgnored(echo, waitMs);
      }
    }
  }

  #isReadyForNext(): boolean {
    const { dialogue, log } = this.board;
    return dialogue.promptIsBack || looksLikePrompt(dialogue.fresh) ||
      (this.plan.isAt &&
        log.buffer.lines(this.#lineAtEnd + 1).some(({ text }) => AT_RESULT.test(text)));
  }

  /** Python would indent the lines itself if they were typed at its prompt. */
  async paste(): Promise<void> {
    const { board: { dialogue, log }, typist } = this;
    const newPrompt = (): string => log.last > this.#lineAtEnd ? log.unfinished : "";
    const isInBlock = (): boolean => PYTHON_CONTINUATION.test(newPrompt());
    const isPlain = (): boolean => newPrompt() === PYTHON_PROMPT || isInBlock();
    const isReady = (): boolean => newPrompt() === PASTE_PROMPT || isPlain();
    dialogue.expectEcho("").sent = true;
    dialogue.expectEcho(PASTE_BANNER, true).sent = true;
    await typist.type(PASTE_MODE.enter, () => this.#lineAtEnd = log.last);
    await typist.until(isReady, PASTE_LINE_MS);
    let hasPasteMode = true;
    for (const { text, eol } of this.plan.lines) {
      await this.#enter(text, eol, true);
      await typist.until(isReady, hasPasteMode ? PASTE_LINE_MS : NEXT_LINE_MS);
      hasPasteMode &&= !isPlain();
    }
    // CPython has no such mode: there Ctrl-D ends a block, or else the interpreter.
    if (hasPasteMode || isInBlock()) await this.#enter("", PASTE_MODE.leave, true);
  }

  async #enter(text: string, eol: string, followsLine: boolean): Promise<Echo> {
    const { board: { dialogue, log }, plan } = this;
    const echo = dialogue.expectEcho(escapeControls(masked(text, plan.secrets)), followsLine);
    this.echoes.push(echo);
    const secretEcho = log.secrets.expectEcho(log.unfinished, text, plan.secrets);
    await this.typist.type(text + eol, () => {
      echo.sent = eol !== "";
      secretEcho?.sent();
      this.#lineAtEnd = log.last;
      dialogue.awaitAnswer();
    }).finally(() => secretEcho?.sent());
    return echo;
  }

  async #addReturnIfIgnored(echo: Echo, waitMs: number): Promise<void> {
    const { board: { log, dialogue, sentText }, typist } = this;
    // With nothing to echo, a board that ignores LF looks like one that is merely slow.
    if (echo.text === "") return;
    // Log lines may redraw the typed line, so only the end of the echo shows that LF was taken.
    const progress = (): number => echo.progressIn(log.unfinished, dialogue.prompts.all);
    const settled = (): boolean =>
      echo.seen || dialogue.promptIsBack || progress() < 0 ||
      (log.last > this.#lineAtEnd && progress() === 0);
    const lagMs = (): number => performance.now() - typist.lastSentAt;
    for (let shown = progress(); !settled() && shown < echo.text.length; shown = progress()) {
      const ms = Math.min(shown > 0 ? SLOW_ECHO_MS : IGNORED_LF_MS.usual, waitMs - lagMs());
      if (!await typist.until(() => settled() || progress() > shown, ms)) return;
    }
    const { usual, shell } = IGNORED_LF_MS;
    const isShell = echo.prompt !== "" && echo.prompt !== PYTHON_PROMPT;
    const patienceMs = lagMs() + (isShell ? Math.max(usual, Math.min(shell, waitMs / 2)) : usual);
    const leftMs = waitMs - lagMs();
    await typist.until(settled, Math.min(patienceMs, leftMs));
    if (echo.seen) dialogue.lineFeed = "works";
    if (settled() || progress() < echo.text.length || leftMs < patienceMs) return;
    // The CR would also run earlier lines that the board has joined to this one.
    if (sentText.joinsIntoRisk("\r")) return;
    dialogue.lineFeed = "ignored";
    await typist.type("\r", () => dialogue.awaitAnswer());
  }
}
