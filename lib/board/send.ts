import type { TypedSecret } from "../capture/secret_mask.ts";
import { byteLength, escapeControls, shorten } from "../common/text.ts";
import { formatHex } from "../protocol/hex.ts";
import type { Board } from "./board.ts";
import { type CommandPlan, masked, PASTE_MODE, textOf } from "./command_plan.ts";
import type { Echo } from "./echo.ts";
import { looksLikePrompt } from "./prompts.ts";
import { describeShortWrite, ShortWriteError } from "./transmit.ts";
import { Typist } from "./typist.ts";
import { type Tally, tallyOf } from "./wait.ts";

/** A board that has echoed the text and then stays this silent has ignored the LF. */
const IGNORED_LF_MS = 250;
/** How long one of several lines waits for the prompt, so that it is not typed ahead. */
const NEXT_LINE_MS = 2000;
const LATE_ECHO_MS = 1000;
const PASTE_BANNER = "paste mode; Ctrl-C to cancel, Ctrl-D to finish";
const PASTE_PROMPT = "=== ";
const MAX_MARKER_BYTES = 4096;

export interface Sent {
  /** The number of its marker. The answer comes after it. */
  marker: number;
  /** The boots and crashes before it. */
  known: Tally;
  echoes: Echo[];
  /** When its last byte went out, by `performance.now`. */
  time: number;
}

/** Marks and writes bytes in one piece. */
export async function sendBytes(
  board: Board,
  bytes: Uint8Array,
  signal: AbortSignal,
): Promise<Sent> {
  board.connection.throwIfAborted();
  const known = tallyOf(board.log);
  const marker = board.log.mark("TX", shorten(`hex ${formatHex(bytes)}`, MAX_MARKER_BYTES));
  board.dialogue.expectNoEcho();
  await board.write(bytes, signal);
  return { marker, known, echoes: [], time: performance.now() };
}

/** Marks and types a command. With a `waitMs` of 0 it does not wait on the board between lines. */
export async function sendCommand(
  board: Board,
  plan: CommandPlan,
  signal: AbortSignal,
  waitMs: number = Infinity,
): Promise<Sent> {
  board.connection.throwIfAborted();
  const { log } = board;
  const known = tallyOf(log);
  const secret = plan.secret ? log.secrets.add(plan.secret) : undefined;
  const text = masked(plan.lines.map((line) => line.text).join("\n"), plan);
  const marker = log.mark("TX", shorten(text, MAX_MARKER_BYTES));
  using typist = new Typist(board, signal);
  const entry = new CommandEntry(board, plan, typist, secret);
  try {
    await (plan.paste ? entry.paste() : entry.type(waitMs));
    return { marker, known, echoes: entry.echoes, time: typist.lastSentAt };
  } catch (error) {
    const short = error instanceof ShortWriteError ? error : undefined;
    const sent = typist.bytesSent + (short?.sent ?? 0);
    const message = describeShortWrite(sent, byteLength(textOf(plan)), short?.cause ?? error);
    log.mark("TX", message);
    throw new Error(message);
  } finally {
    secret?.sent();
    if (secret) setTimeout(() => secret.echoed(), LATE_ECHO_MS);
  }
}

/** Enters a command's lines as a person at a terminal would. */
class CommandEntry {
  readonly echoes: Echo[] = [];
  /** The newest line when the last line end went out. */
  #lineAtEnd = 0;

  constructor(
    private readonly board: Board,
    private readonly plan: CommandPlan,
    private readonly typist: Typist,
    private readonly secret: TypedSecret | undefined,
  ) {}

  async type(waitMs: number): Promise<void> {
    const { board: { dialogue }, plan, typist } = this;
    let promptsBetween = waitMs > 0;
    for (const [index, { text, eol }] of plan.lines.entries()) {
      if (index > 0 && promptsBetween && dialogue.prompts.expected) {
        const isReady = (): boolean => dialogue.promptIsBack || looksLikePrompt(dialogue.fresh);
        promptsBetween = await typist.until(isReady, NEXT_LINE_MS);
      }
      const end = plan.mayAddReturn && dialogue.lineFeed === "ignored" ? "\r" : eol;
      const echo = await this.#enter(text, end, index > 0);
      const mayBeIgnored = plan.mayAddReturn && dialogue.lineFeed === "unknown";
      if (mayBeIgnored && waitMs > IGNORED_LF_MS) await this.#addReturnIfIgnored(echo);
    }
  }

  /** Python would indent the lines itself if they were typed at its prompt. */
  async paste(): Promise<void> {
    const { dialogue, log } = this.board;
    const isReady = (): boolean => log.last > this.#lineAtEnd && log.unfinished === PASTE_PROMPT;
    dialogue.expectEcho("").sent = true;
    dialogue.expectEcho(PASTE_BANNER, true).sent = true;
    await this.typist.type(PASTE_MODE.enter, () => this.#lineAtEnd = log.last);
    for (const { text, eol } of [...this.plan.lines, { text: "", eol: PASTE_MODE.leave }]) {
      await this.typist.until(isReady, IGNORED_LF_MS);
      await this.#enter(text, eol, true);
    }
  }

  async #enter(text: string, eol: string, followsLine: boolean): Promise<Echo> {
    const { board: { dialogue, log }, plan } = this;
    const echo = dialogue.expectEcho(escapeControls(masked(text, plan)), followsLine);
    const isLast = this.echoes.push(echo) >= plan.lines.length;
    await this.typist.type(text + eol, () => {
      echo.sent = eol !== "";
      if (isLast) this.secret?.sent();
      this.#lineAtEnd = log.last;
      dialogue.awaitAnswer();
    });
    return echo;
  }

  async #addReturnIfIgnored(echo: Echo): Promise<void> {
    const { board: { log, dialogue }, typist } = this;
    // With nothing to echo, a board that ignores LF looks like one that is merely slow.
    if (echo.text === "") return;
    // Log lines may redraw the typed line, so only the end of the echo shows that LF was taken.
    const progress = (): number => echo.progressIn(log.unfinished, dialogue.prompts.all);
    const answered = (): boolean =>
      echo.seen || dialogue.promptIsBack || (log.last > this.#lineAtEnd && progress() <= 0);
    await typist.until(() => answered() || progress() < 0, IGNORED_LF_MS);
    if (echo.seen) dialogue.lineFeed = "works";
    else if (!answered() && progress() === echo.text.length) {
      dialogue.lineFeed = "ignored";
      await typist.type("\r", () => dialogue.awaitAnswer());
    }
  }
}
