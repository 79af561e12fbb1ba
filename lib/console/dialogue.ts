import { statedLevelOf } from "../analysis/levels.ts";
import { type Line, type LineBatch, linesOf } from "../analysis/line.ts";
import type { LogUpdate } from "../log/log.ts";
import type { PortLog } from "../log/port_log.ts";
import { Echo, reprintAfter, sharedLength } from "./echo.ts";
import { MIN_TELLING_PROMPT, nextPhase, type Phase, type PhaseEvent } from "./phase.ts";
import { looksLikePrompt, Prompts } from "./prompts.ts";

/** How much of a line's start is old text or echo: not to be matched, and not to be shown. */
interface Overlap {
  unmatched: number;
  unshown: number;
}

const ECHO: Overlap = { unmatched: Infinity, unshown: Infinity };
const MAX_OVERLAPS = 4096;
/** An echo that has not come within this time, or this many lines, is not coming. */
const ECHO_PATIENCE = { ms: 10_000, lines: 5000 };
/** An unfinished line that has stood this long is no log line caught on its way. */
const STANDING_MS = 100;

/**
 * Tells what a board answered from what was there before and from its echo, and knows when its
 * prompt is back. It outlives each command, since an echo may come after the call has returned.
 * `nextPhase` holds its states; all its times come from the log's `uptime`.
 */
export class Dialogue {
  readonly prompts: Prompts = new Prompts();
  /** What the board was seen to do with LF. */
  lineFeed: "unknown" | "works" | "ignored" = "unknown";
  /** The number of the newest line that has an overlap. */
  lastOverlap = 0;
  readonly #log: PortLog;
  readonly #overlaps = new Map<number, Overlap>();
  #pending: Echo[] = [];
  #echoes = false;
  /** The unfinished line as it stood at the last write. */
  #stale = "";
  /** The row that readline may add after the latest echo. */
  #reprint: string | undefined;
  #patience = { until: 0, line: 0 };
  #phase: Phase = { name: "idle" };

  constructor(log: PortLog) {
    this.#log = log;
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

  /** The part of the unfinished line that came after the last write. */
  get arrived(): string {
    const { unfinished } = this.#log;
    return unfinished.slice(this.#staleLength(unfinished));
  }

  /** The same, unless it is an echo on its way. */
  get fresh(): string {
    const progress = this.#pending[0]?.progressIn(this.#log.unfinished, this.prompts.all) ?? -1;
    return progress > 0 || (progress === 0 && this.#echoIsDue) ? "" : this.arrived;
  }

  /** A key that is sent with no line end is often read without an echo, as a password is. */
  get #echoIsDue(): boolean {
    return this.#pending.some((echo) =>
      !echo.differs && (echo.sent || this.phase !== "answering") &&
      (echo.started || (this.#echoes && (echo.prompt === "" || !/[:?] *$/.test(echo.prompt))))
    );
  }

  /** Where a wait may start to match in a line; Infinity for an echo. */
  matchableFrom(line: number): number {
    return this.#overlaps.get(line)?.unmatched ?? 0;
  }

  /** A line as a response shows it, without a prompt before it; undefined for an echo. */
  shown(line: Line): Line | undefined {
    const unshown = this.#overlaps.get(line.number)?.unshown ?? 0;
    if (unshown === 0) return line;
    return unshown < line.text.length ? { ...line, text: line.text.slice(unshown) } : undefined;
  }

  /** Called before a line, or a part of one, is typed. */
  expectEcho(text: string, followsLine: boolean = false): Echo {
    const { unfinished, quietMs } = this.#log;
    this.#step({ type: "typing" });
    this.#patience = { until: Infinity, line: Infinity };
    this.#stale = unfinished;
    const open = this.#pending.at(-1);
    if (open && !open.sent && open.progressIn(unfinished, []) >= 0) {
      open.text += text;
      return open;
    }
    this.#pending = this.#pending.filter((echo) =>
      echo.sent && !echo.differs && (followsLine || this.#echoes)
    ).slice(-MAX_OVERLAPS);
    if (!followsLine) {
      this.prompts.propose(looksLikePrompt(unfinished) || quietMs > STANDING_MS ? unfinished : "");
    }
    const echo = new Echo(text, unfinished);
    echo.anyPrompt = this.#echoes || followsLine;
    this.#pending.push(echo);
    return echo;
  }

  /** Called before bytes that are no text go out. */
  expectNoEcho(): void {
    this.#pending = [];
    this.awaitAnswer();
  }

  /** Called just before the last byte of a write goes out. */
  awaitAnswer(): void {
    this.#stale = this.#log.unfinished;
    this.#step({ type: "sent", nextLine: this.#log.last + 1 });
    this.#patience = {
      until: this.#log.uptime() + ECHO_PATIENCE.ms,
      line: this.#log.last + ECHO_PATIENCE.lines,
    };
  }

  /** Called when a prompt stands quiet with no echo before it. */
  abandonEcho(): void {
    this.#pending = [];
    this.#echoes = false;
  }

  #step(event: PhaseEvent): void {
    this.#phase = nextPhase(this.#phase, event, this.#log.uptime());
  }

  #follow(update: LogUpdate): void {
    const { batch, events, erased, bytes } = update;
    if (this.#log.uptime() > this.#patience.until || this.#log.last > this.#patience.line) {
      this.#patience = { until: Infinity, line: Infinity };
      this.#pending = [];
    }
    const typing = this.#pending.at(-1);
    if (bytes && typing && !typing.sent) typing.anyPrompt = true;
    if (batch && !batch.marker && this.#expectsOverlap) {
      for (const line of linesOf(batch)) if (this.#expectsOverlap) this.#read(line);
    }
    if (erased.length > 0) this.#stale = "";
    if (typing && !typing.sent) {
      typing.started ||= typing.progressIn(this.#log.unfinished, this.prompts.all) > 0;
    }
    if (events.some(({ type }) => type === "boot")) {
      this.prompts.forget();
      this.abandonEcho();
      if (this.lineFeed === "works") this.lineFeed = "unknown";
    }
    if (bytes && this.phase === "doubting") {
      const row = batch ? batch.text.slice(0, batch.text.indexOf("\n")) : this.#log.unfinished;
      this.#step({ type: "output", row });
    }
    this.#lookForPrompt(update);
  }

  get #expectsOverlap(): boolean {
    return this.#stale !== "" || this.#pending.length > 0 || this.#reprint !== undefined;
  }

  #lookForPrompt({ erased, batch, bytes }: LogUpdate): void {
    if (this.#phase.name !== "answering" || this.#echoIsDue) return;
    const answerAfter = this.#phase.after;
    const prompt = [...erased.filter(({ after }) => after >= answerAfter), { text: this.arrived }]
      .find(({ text }) => this.prompts.has(text))?.text ??
      (batch && this.#promptBeforeLog(batch, answerAfter));
    if (!prompt) return;
    this.prompts.learn(prompt);
    this.#step({ type: "prompt", prompt, trickled: (bytes?.length ?? Infinity) < prompt.length });
    this.#pending = [];
  }

  /** Firmware that does not redraw prints its next log line straight after the prompt. */
  #promptBeforeLog(batch: LineBatch, answerAfter: number): string | undefined {
    const prompt = this.prompts.latest;
    if (!prompt || prompt.trim().length < MIN_TELLING_PROMPT) return undefined;
    if (batch.marker || !batch.text.includes(prompt)) return undefined;
    const isFollowed = linesOf(batch).some(({ number, text }) =>
      number > answerAfter && text.startsWith(prompt) && statedLevelOf(text.slice(prompt.length))
    );
    return isFollowed ? prompt : undefined;
  }

  #read(line: Line): void {
    const { number, text } = line;
    const reprint = this.#reprint;
    this.#reprint = undefined;
    if (text === reprint) return this.#setOverlap(number, ECHO);
    const prompts = this.prompts.all;
    const unmatched = this.#staleLength(text);
    const prompt = unmatched > 0 &&
      prompts.find((prompt) => text.startsWith(prompt) && looksLikePrompt(prompt));
    const overlap = { unmatched, unshown: prompt ? prompt.length : 0 };
    this.#stale = "";
    for (const [index, echo] of this.#pending.entries()) {
      const verdict = echo.judge(text, prompts);
      if (verdict === "whole") return this.#removeEcho(index, line);
      if (verdict === "other") continue;
      echo.differs = true;
      if (verdict === "part") echo.pieces.push(number);
      const isEcho = (this.#echoes || echo.started) && unmatched <= overlap.unshown;
      if (verdict === "cut") overlap.unmatched = Math.max(unmatched, echo.reachIn(text, prompts));
      else if (verdict === "part" || isEcho) overlap.unmatched = Infinity;
      break;
    }
    if (overlap.unmatched > 0) this.#setOverlap(number, overlap);
    if (text !== "" && !statedLevelOf(text) && !this.#echoIsDue) this.#answeredWithoutEcho();
  }

  /** From here on, only a line that follows a prompt can be the echo of what was sent. */
  #answeredWithoutEcho(): void {
    this.#pending = this.#pending.filter((echo) => echo.sent || this.phase !== "answering");
    for (const echo of this.#pending) if (echo.sent && echo.pieces.length === 0) echo.bare = false;
    this.#pending = this.#pending.filter((echo) => echo.bare || echo.prompt !== "");
  }

  #removeEcho(index: number, { number, text }: Line): void {
    this.#reprint = reprintAfter(text);
    const echo = this.#pending.splice(0, index + 1)[index];
    echo.differs = false;
    echo.seen = true;
    for (const piece of [...echo.pieces, number]) {
      this.#setOverlap(piece, ECHO);
    }
    this.#echoes ||= echo.text !== "";
    this.#step({ type: "echoed", line: number });
  }

  #setOverlap(number: number, overlap: Overlap): void {
    this.#overlaps.set(number, overlap);
    this.lastOverlap = Math.max(this.lastOverlap, number);
    if (this.#overlaps.size > MAX_OVERLAPS) {
      this.#overlaps.delete(this.#overlaps.keys().next().value!);
    }
  }

  /** A countdown rewrites the end of its line, and the rest is still old. */
  #staleLength(text: string): number {
    const stale = this.#stale;
    if (text.startsWith(stale)) return stale.length;
    const shared = sharedLength(text, stale);
    return shared * 2 > stale.length ? shared : 0;
  }
}
