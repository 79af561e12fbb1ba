import { escapeControls, shorten } from "../../common/text.ts";
import { delay } from "../../common/time.ts";
import { masked } from "../../log/capture/secrets.ts";
import { takesBursts } from "./bursts.ts";
import { type CommandPlan, PASTE_MODE, textOf } from "../command_plan.ts";
import type { ConsolePort } from "../console_port.ts";
import type { Echo } from "../echo.ts";
import type { Exchange } from "../exchange.ts";
import { addFeedIfAwaited, addReturnIfIgnored, IGNORED_LF_MS, SLOW_ECHO_MS } from "./line_ends.ts";
import { PASTE_PROMPT, PYTHON_CONTINUATION, PYTHON_PROMPT } from "../prompts.ts";
import { LostKeysError, Typist } from "./typist.ts";

const PASTE_LINE_MS = 250;
/** How long one of several lines waits for the prompt, so that it is not typed ahead. */
const NEXT_LINE_MS = 2000;
/** How long a board gets to show that it has dropped what was half typed. */
const ERASE_MS = 300;
const TAKE_BACK_MS = 5000;
/** A FIFO that is too small shows within this many keys. A later loss may mean a full line. */
const MAX_RETYPED_KEYS = 64;
const PASTE_BANNER = "paste mode; Ctrl-C to cancel, Ctrl-D to finish";
/** The keys after which a console shows its prompt: Ctrl-B, Ctrl-C, Ctrl-D and Ctrl-Z. */
const ENDING_KEY = /[\x02-\x04\x1a\r\n]$/;

/** Enters a command's lines as a person at a terminal would. */
export class CommandEntry {
  readonly echoes: Echo[] = [];
  readonly exchange: Exchange;
  readonly expectsEnd: boolean;
  /** The newest line when the last line end went out. */
  #lineAtEnd = 0;
  /** The line that is being typed, and how many characters had been typed before it. */
  #open: { echo: Echo; text: string; from: number } | undefined;
  readonly #firstRow: string;

  constructor(
    private readonly board: ConsolePort,
    private readonly plan: CommandPlan,
    private readonly typist: Typist,
  ) {
    const { dialogue, log } = board;
    const { command, resultCode, exitTag } = plan;
    const isKeys = plan.lines[0].eol === "";
    const endsInput = ENDING_KEY.test(textOf(plan)) || dialogue.exchange.asking !== undefined;
    const lines = plan.lines.map(({ text }) => this.#asEchoed(text));
    this.#firstRow = log.unfinished;
    this.exchange = dialogue.begin({ command, lines, isKeys, resultCode, exitTag });
    this.expectsEnd = (resultCode ?? exitTag) !== undefined ||
      (dialogue.prompts.expected && endsInput);
  }

  get isWhole(): boolean {
    return !this.plan.paste && !this.#open && this.echoes.length === this.plan.lines.length;
  }

  async type(waitMs: number): Promise<void> {
    const { board, board: { dialogue }, plan, typist } = this;
    let pausesBetween = waitMs > 0;
    for (const [index, { text, eol }] of plan.lines.entries()) {
      if (index > 0 && pausesBetween && (plan.resultCode || dialogue.prompts.expected)) {
        pausesBetween = await typist.until(() => !dialogue.isBusy, NEXT_LINE_MS);
      }
      const end = plan.mayAddReturn && dialogue.lineFeed === "ignored" ? "\r" : eol;
      const echo = await this.#enter(text, end, index > 0);
      if (plan.feedAfterMs) await addFeedIfAwaited(board, typist, plan.feedAfterMs);
      const mayBeIgnored = plan.mayAddReturn && dialogue.lineFeed === "unknown";
      if (!mayBeIgnored) continue;
      // Until the line end is echoed, the board may be one that ignores LF and holds the text.
      if (echo.started && !echo.seen) dialogue.input.leftover = { text: echo.text, isCut: false };
      if (waitMs > IGNORED_LF_MS.usual) {
        await addReturnIfIgnored(board, typist, { echo, lineAtEnd: this.#lineAtEnd, waitMs });
      }
    }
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

  /** Clears what a write that was cut short has left on the board, and says how that went. */
  async takeBack(mayWrite: boolean): Promise<string> {
    const { board, board: { dialogue, log }, plan } = this;
    const open = this.#open;
    const keys = [...open?.text ?? ""].slice(0, this.typist.keysSent - (open?.from ?? 0));
    const text = [...this.#asEchoed(open?.text ?? "")].slice(0, keys.length).join("");
    const earlier = dialogue.input.leftover?.text ?? "";
    if (text !== "") dialogue.input.leftover = { text: earlier + text, isCut: true };
    else if (open) dialogue.expectNoEcho(true);
    using typist = new Typist(board, AbortSignal.timeout(TAKE_BACK_MS));
    try {
      if (!mayWrite || this.exchange.awaitsData) throw new Error("Nothing can be erased.");
      if (text !== "" && await this.#erase(typist, open!.echo, text, keys.length)) {
        dialogue.input.leftover = earlier === "" ? undefined : { text: earlier, isCut: true };
        if (earlier === "") board.sentText.record(Uint8Array.of(3));
      }
      // Whole lines wait inside a here-document, a block or paste mode, which Ctrl-C leaves.
      if (plan.lines.length > 1) await typist.until(() => !dialogue.isBusy, ERASE_MS);
      const row = log.unfinished;
      if (plan.lines.length > 1 && row !== this.#firstRow && /^(?:>|\.\.\.|===) /.test(row)) {
        await typist.type("\x03", () => dialogue.expectNoEcho());
        await typist.until(() => dialogue.promptIsBack, ERASE_MS);
      }
    } catch {
      // The leftover is on record, and the next question shows it.
    }
    const { leftover } = dialogue.input;
    if (text === "") return "";
    return leftover
      ? ` The board's line may still hold ${JSON.stringify(shorten(leftover.text, 200))}.`
      : " What was typed of the line has been erased.";
  }

  /** Whether a line that lost characters is gone, so that it can be typed again. */
  async #eraseDamaged(echo: Echo, count: number): Promise<boolean> {
    using typist = new Typist(this.board, AbortSignal.timeout(TAKE_BACK_MS));
    if (!await this.#erase(typist, echo, echo.text.slice(0, count), count)) return false;
    this.board.sentText.record(Uint8Array.of(3));
    this.echoes.pop();
    // The row is clear before the last backspace has left the board's FIFO.
    await delay(ERASE_MS);
    return true;
  }

  /** True only if the echo shows that the line is as it was. A Linux terminal knows only DEL. */
  async #erase(typist: Typist, echo: Echo, text: string, count: number): Promise<boolean> {
    const { log, dialogue } = this.board;
    const isShown = (): boolean => log.unfinished.trimEnd().endsWith(text.trimEnd().slice(-8));
    const isClear = (): boolean =>
      log.unfinished.trimEnd() === echo.prompt.trimEnd() || dialogue.prompts.has(log.unfinished);
    const echoes = (dialogue.dropsBursts && !isClear()) ||
      await typist.until(isShown, echo.started ? SLOW_ECHO_MS : ERASE_MS);
    dialogue.expectNoEcho(true);
    await typist.type("\b".repeat(count));
    if (!echoes) return false;
    await typist.until(() => isClear() || log.unfinished.endsWith("^H"), SLOW_ECHO_MS);
    if (log.unfinished.endsWith("^H")) await typist.type("\x7f".repeat(2 * count));
    return await typist.until(isClear, ERASE_MS);
  }

  /** U-Boot drops input while it is busy, so only the tail of the line would run. */
  #refuseIfStartIsLost(text: string): void {
    const { dialogue: { prompts: { latest } }, log: { unfinished } } = this.board;
    const rest = latest && unfinished.startsWith(latest) ? unfinished.slice(latest.length) : "";
    if (text.startsWith(rest) || !text.includes(rest)) return;
    throw new Error("The board was still busy and dropped the line's start. Send it again.");
  }

  #asEchoed(text: string): string {
    return escapeControls(masked(text, this.plan.secrets));
  }

  async #enter(text: string, eol: string, followsLine: boolean): Promise<Echo> {
    const { board: { dialogue, log }, plan, typist, exchange } = this;
    const echo = dialogue.expectEcho(this.#asEchoed(text), followsLine);
    this.echoes.push(echo);
    this.#open = { echo, text, from: typist.keysSent };
    const secretEcho = log.secrets.expectEcho(log.unfinished, text, plan.secrets);
    const write = takesBursts(this.board) && !secretEcho ? typist.typeInBursts : typist.type;
    const [bytesBefore, boots] = [typist.bytesSent, log.timeline.counts.boots];
    const beforeLast = (): void => {
      if (exchange.behind > 0) this.#refuseIfStartIsLost(echo.text);
      echo.sent = eol !== "";
      secretEcho?.sent();
      this.#lineAtEnd = log.last;
      if (this.expectsEnd) exchange.owed++;
      this.#noteOpenText(text + eol);
      dialogue.awaitAnswer();
    };
    try {
      await write.call(typist, text + eol, beforeLast);
    } catch (error) {
      const count = typist.keysSent - this.#open.from;
      const mayRetype = error instanceof LostKeysError && !plan.paste &&
        count <= MAX_RETYPED_KEYS && log.timeline.counts.boots === boots;
      if (!mayRetype || !await this.#eraseDamaged(echo, count)) throw error;
      typist.bytesSent = bytesBefore;
      return await this.#enter(text, eol, followsLine);
    } finally {
      secretEcho?.sent();
    }
    this.#open = undefined;
    return echo;
  }

  /** Text with no line end stays on the board's line. Ctrl-C has worked when the prompt is back. */
  #noteOpenText(typed: string): void {
    const { input } = this.board.dialogue;
    const pieces = typed.split(/[\r\n]/);
    const earlier = pieces.length > 1 ? undefined : input.leftover;
    const open = pieces.at(-1)!;
    const text = (earlier?.text ?? "") + (/\p{Cc}/u.test(open) ? "" : this.#asEchoed(open));
    const isHeld = text !== "" && !this.exchange.awaitsData;
    input.leftover = isHeld ? { isCut: false, ...earlier, text } : undefined;
  }
}
