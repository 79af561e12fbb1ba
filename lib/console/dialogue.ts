import { statedLevelOf } from "../analysis/levels.ts";
import { type Line, type LineBatch, linesOf } from "../analysis/line.ts";
import { beforeMessage } from "../common/log_messages.ts";
import type { LogUpdate } from "../log/log.ts";
import type { PortLog } from "../log/port_log.ts";
import type { Echo } from "./echo.ts";
import { EchoFilter } from "./echo_filter.ts";
import { Exchange, type Expectation } from "./exchange.ts";
import { InputLine } from "./typing/input_line.ts";
import { doubtOf, nextPhase, type Phase, type PhaseEvent } from "./phase.ts";
import { isTelling, looksLikePrompt, type PromptRow, Prompts } from "./prompts.ts";

/** An unfinished line that has stood this long is no log line caught on its way. */
const STANDING_MS = 100;

/**
 * Follows a console: what is echo, what is answer, and when the prompt is back. It outlives each
 * command, since an echo or an answer may come after the call has returned. `nextPhase` holds its
 * states; all its times come from the log's `uptime`.
 */
export class Dialogue {
  readonly prompts: Prompts = new Prompts();
  readonly input: InputLine = new InputLine();
  /** What the board was seen to do with LF. */
  lineFeed: "unknown" | "works" | "ignored" = "unknown";
  /** A burst of characters has come back damaged, so it gets one at a time. */
  dropsBursts = false;
  /** A modem has answered a CR alone, or has waited this many milliseconds for the LF. */
  modemEnd: "cr" | number = 0;
  /** The latest command, and those before it that it was typed behind. */
  exchange: Exchange;
  readonly #log: PortLog;
  readonly #echoes: EchoFilter;
  #phase: Phase = { name: "idle" };

  constructor(log: PortLog) {
    this.#log = log;
    this.#echoes = new EchoFilter(log, this.prompts, {
      isAnswering: () => this.phase === "answering",
      onEcho: (line) => {
        this.exchange.echoedAt = Math.min(this.exchange.echoedAt, line);
        this.#step({ type: "echoed", line });
      },
    });
    this.exchange = new Exchange(log, this.prompts);
    log.subscribe((update) => this.#follow(update));
  }

  get phase(): Phase["name"] {
    return this.#phase.name;
  }

  /** The prompt has come back since the last line end was sent. */
  get promptIsBack(): boolean {
    return this.phase === "prompted" || this.phase === "doubting";
  }

  /** How much longer `promptIsBack` may be taken back. */
  get doubtMs(): number {
    return this.#phase.name === "doubting"
      ? Math.max(0, this.#phase.until - this.#log.uptime())
      : 0;
  }

  /** A command has yet to end, and the board does not ask for input. */
  get isBusy(): boolean {
    return this.exchange.owed > 0 && !this.promptIsBack && !this.exchange.asking;
  }

  /** Whether the board has been seen to echo. */
  get echoes(): boolean {
    return this.#echoes.isOn;
  }

  /** The number of the newest line whose start is old text or echo. */
  get lastOverlap(): number {
    return this.#echoes.lastOverlap;
  }

  /** The part of the unfinished line that came after the last write. */
  get arrived(): string {
    return this.#echoes.arrived;
  }

  /** The same, unless it is an echo on its way. */
  get fresh(): string {
    return this.#echoes.fresh;
  }

  /** Where a wait may start to match in a line; Infinity for an echo. */
  matchableFrom(line: number): number {
    return this.#echoes.matchableFrom(line);
  }

  /** A line as a response shows it, without a prompt before it; undefined for an echo. */
  shown(line: Line): Line | undefined {
    return this.#echoes.shown(line);
  }

  /** Leaves a line out of responses, as if it were an echo. */
  hide(line: number): void {
    this.#echoes.hide(line, Infinity, "");
  }

  promptIn(row: string): PromptRow | undefined {
    return this.prompts.endOf(row, this.exchange.promptEffect);
  }

  /** Called before a command is typed. */
  begin(expectation: Expectation): Exchange {
    const { unfinished, quietMs } = this.#log;
    const { exchange, isBusy, prompts } = this;
    const stands = looksLikePrompt(unfinished) || quietMs > STANDING_MS;
    const row = exchange.asking?.text ?? (stands ? unfinished : "");
    if (!isBusy && !exchange.awaitsData) {
      const phase = this.#phase;
      const hadLines = phase.name !== "answering" || this.#log.last > phase.after;
      const origin = exchange.originOfRow(expectation.command, hadLines);
      prompts.propose(row, origin, exchange.promptEffect);
    }
    return this.exchange = exchange.next(expectation, isBusy);
  }

  /** Called before a line, or a part of one, is typed. */
  expectEcho(text: string, followsLine: boolean = false): Echo {
    const echo = this.#echoes.expect(text, followsLine);
    if (followsLine && !this.isBusy) this.exchange.settle();
    this.#step({ type: "typing" });
    return echo;
  }

  /** Called before bytes that are no text go out. Keys that only erase get no answer either. */
  expectNoEcho(erases: boolean = false): void {
    this.#echoes.clear();
    if (erases) {
      return this.#step({
        type: "erased",
        isOwed: this.exchange.owed > 0,
        nextLine: this.#log.last,
      });
    }
    this.exchange.settle();
    this.awaitAnswer();
  }

  /** Called just before the last byte of a write goes out. */
  awaitAnswer(): void {
    this.#echoes.sent();
    this.#step({ type: "sent", nextLine: this.#log.last + 1 });
  }

  /** Called when a prompt stands quiet with no echo before it. */
  acceptPrompt(): void {
    this.#echoes.abandon();
    this.exchange.settle();
  }

  #step(event: PhaseEvent): void {
    this.#phase = nextPhase(this.#phase, event, this.#log.uptime());
  }

  #follow(update: LogUpdate): void {
    const { events, bytes } = update;
    const batch = update.batch?.marker ? undefined : update.batch;
    const { exchange } = this;
    if ((this.promptIsBack && this.doubtMs === 0) || update.batch?.marker === "GAP") {
      exchange.settle();
    }
    if (bytes && this.phase === "doubting") {
      const row = batch ? batch.text.slice(0, batch.text.indexOf("\n")) : this.#log.unfinished;
      this.#step({ type: "output", row: beforeMessage(row) });
    }
    this.#echoes.follow(update);
    for (const { line, length, answer, isPrompt } of batch ? exchange.read(batch) : []) {
      this.#echoes.hide(line, length, answer);
      if (isPrompt) this.#step({ type: "overtaken", line });
    }
    if (events.some(({ type }) => type === "boot") && !(exchange.quotes && exchange.owed > 0)) {
      this.prompts.forget();
      this.#echoes.abandon();
      this.input.leftover = undefined;
      this.exchange = exchange.next();
      if (this.lineFeed === "works") this.lineFeed = "unknown";
    }
    if (this.phase !== "answering") return;
    if (batch) this.input.noteAnswer(batch.text);
    if (this.#echoes.isDue) return;
    this.#lookForPrompt(update, batch);
    if (bytes && !this.promptIsBack) this.exchange.lookForQuestion(batch, this.fresh);
  }

  #lookForPrompt({ erased, bytes }: LogUpdate, batch: LineBatch | undefined): void {
    if (this.#phase.name !== "answering") return;
    const answerAfter = this.#phase.after;
    const row = erased.find(({ text, after }) => after >= answerAfter && this.prompts.has(text))
      ?.text ?? (batch && this.#promptBeforeLog(batch, answerAfter)) ?? beforeMessage(this.arrived);
    const found = this.promptIn(row);
    if (!found) return;
    const trickled = (bytes?.length ?? Infinity) < row.length;
    const { owed, mayBeAhead } = this.exchange;
    const doubtMs = doubtOf(found, { trickled, isAhead: owed > 1, mayBeAhead });
    this.prompts.learn(found.prompt);
    this.#step({ type: "prompt", row, doubtMs });
    this.#echoes.clear();
    this.exchange.asking = this.input.leftover = undefined;
  }

  /** Firmware that does not redraw prints its next log line straight after the prompt. */
  #promptBeforeLog(batch: LineBatch, answerAfter: number): string | undefined {
    const prompt = this.prompts.latest;
    if (!prompt || !isTelling(prompt) || !batch.text.includes(prompt)) return undefined;
    return linesOf(batch).flatMap(({ number, text }) => {
      const row = beforeMessage(text);
      const isFollowed = row === text
        ? text.startsWith(prompt) && statedLevelOf(text.slice(prompt.length))
        : row.endsWith(prompt);
      return number > answerAfter && isFollowed ? [row === text ? prompt : row] : [];
    }).at(-1);
  }
}
