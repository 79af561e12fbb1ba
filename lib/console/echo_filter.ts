import { statedLevelOf } from "../analysis/levels.ts";
import { type Line, linesOf } from "../analysis/line.ts";
import { beforeMessage } from "../common/log_messages.ts";
import type { LogUpdate } from "../log/log.ts";
import type { PortLog } from "../log/port_log.ts";
import { Echo, isReprint, sharedLength } from "./echo.ts";
import { looksLikePrompt, type Prompts } from "./prompts.ts";

/** How much of a line's start is old text or echo: not to be matched, and not to be shown. */
interface Overlap {
  unmatched: number;
  unshown: number;
  /** An answer with no line end, which stands before the prompt of an echo. */
  answer?: string;
}

const ECHO: Overlap = { unmatched: Infinity, unshown: Infinity };
const MAX_OVERLAPS = 4096;
const RECENT_BYTES = 8192;
/** An echo that has not come within this time, or this many lines, is not coming. */
const ECHO_PATIENCE = { ms: 10_000, lines: 5000 };

/** What the filter needs of the exchange that it is part of. */
export interface EchoListener {
  /** The last byte of the latest write has gone out, and its answer has not ended. */
  isAnswering(): boolean;
  onEcho(line: number): void;
}

/** Tells what a board answered from what was there before and from its echo. */
export class EchoFilter {
  /** The number of the newest line that has an overlap. */
  lastOverlap = 0;
  readonly #log: PortLog;
  readonly #prompts: Prompts;
  readonly #listener: EchoListener;
  readonly #overlaps = new Map<number, Overlap>();
  #pending: Echo[] = [];
  #echoes = false;
  /** The unfinished line as it stood at the last write. */
  #stale = "";
  /** The row before the latest command, if an earlier answer with no line end begins it. */
  #answered: { row: string; answer: string } | undefined;
  /** The last row of an echo, while it is the newest line. */
  #echoRow: string | undefined;
  #patience = { until: 0, line: 0 };

  constructor(log: PortLog, prompts: Prompts, listener: EchoListener) {
    this.#log = log;
    this.#prompts = prompts;
    this.#listener = listener;
  }

  /** Whether the board has been seen to echo. */
  get isOn(): boolean {
    return this.#echoes;
  }

  /** The part of the unfinished line that came after the last write. */
  get arrived(): string {
    const { unfinished } = this.#log;
    return unfinished.slice(this.#staleLength(unfinished));
  }

  /** The same, unless it is an echo on its way. */
  get fresh(): string {
    const progress = this.#pending[0]?.progressIn(this.#log.unfinished, this.#prompts.all) ?? -1;
    return progress > 0 || (progress === 0 && this.isDue) ? "" : this.arrived;
  }

  /** A key that is sent with no line end is often read without an echo, as a password is. */
  get isDue(): boolean {
    return this.#pending.some((echo) =>
      !echo.differs && (echo.sent || !this.#listener.isAnswering()) &&
      (echo.started || (this.#echoes && (echo.prompt === "" || !/[:?] *$/.test(echo.prompt))))
    );
  }

  matchableFrom(line: number): number {
    return this.#overlaps.get(line)?.unmatched ?? 0;
  }

  shown(line: Line): Line | undefined {
    const { unshown = 0, answer = "" } = this.#overlaps.get(line.number) ?? {};
    if (unshown === 0) return line;
    const text = answer + line.text.slice(unshown);
    return text === "" ? undefined : { ...line, text };
  }

  expect(text: string, followsLine: boolean): Echo {
    const { unfinished } = this.#log;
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
    const echo = new Echo(text, unfinished);
    echo.anyPrompt = this.#echoes || followsLine;
    const answer = this.#prompts.endOf(unfinished)?.answer;
    if (followsLine) echo.answer = answer;
    this.#answered = answer && !followsLine ? { row: unfinished, answer } : undefined;
    this.#pending.push(echo);
    return echo;
  }

  /** Called just before the last byte of a write goes out. */
  sent(): void {
    this.#stale = this.#log.unfinished;
    this.#patience = {
      until: this.#log.uptime() + ECHO_PATIENCE.ms,
      line: this.#log.last + ECHO_PATIENCE.lines,
    };
  }

  /** No echo is on its way any more. */
  clear(): void {
    this.#pending = [];
  }

  /** The same, and the board may not echo at all. */
  abandon(): void {
    this.clear();
    this.#echoes = false;
  }

  /** Leaves the start of a line out of answers, but for its `answer`. Waits still match it. */
  hide(line: number, length: number, answer: string): void {
    const { unmatched = 0, unshown = 0 } = this.#overlaps.get(line) ?? {};
    if (length <= unshown) return;
    this.#setOverlap(line, {
      unmatched: length === Infinity ? length : unmatched,
      unshown: length,
      answer: answer.slice(unshown),
    });
  }

  follow({ batch, erased, bytes }: LogUpdate): void {
    if (this.#log.uptime() > this.#patience.until || this.#log.last > this.#patience.line) {
      this.#patience = { until: Infinity, line: Infinity };
      this.clear();
    }
    const typing = this.#pending.at(-1);
    if (bytes && typing && !typing.sent) typing.anyPrompt = true;
    if (batch && !batch.marker && this.#expectsOverlap) {
      for (const line of linesOf(batch)) if (this.#expectsOverlap) this.#read(line);
    }
    if (erased.length > 0) this.#stale = "";
    if (typing && !typing.sent) {
      typing.started ||= typing.progressIn(this.#log.unfinished, this.#prompts.all) > 0;
    }
  }

  get #expectsOverlap(): boolean {
    return this.#stale !== "" || this.#answered !== undefined || this.#pending.length > 0 ||
      this.#echoRow !== undefined;
  }

  #read(line: Line): void {
    const { number, text } = line;
    const echoRow = this.#echoRow ?? "";
    this.#echoRow = undefined;
    const recent = (): string => this.#log.raw.tail(RECENT_BYTES);
    if (isReprint(text, echoRow, recent)) return this.#setOverlap(number, ECHO);
    const prompts = this.#prompts.all;
    const unmatched = this.#staleLength(text);
    const prompt = unmatched > 0 &&
      prompts.find((prompt) => text.startsWith(prompt) && looksLikePrompt(prompt));
    const overlap = { unmatched, unshown: prompt ? prompt.length : 0 };
    // A redraw may erase the prompt, and leave that answer at the start of a log line.
    const { row = "", answer = "" } = this.#answered ?? {};
    const old = text.startsWith(row) ? row : text.startsWith(answer) ? answer : "";
    overlap.unshown = Math.max(overlap.unshown, old.length);
    overlap.unmatched = Math.max(unmatched, old.length);
    this.#answered = undefined;
    this.#stale = "";
    if (this.#isCutByMessage(line, overlap)) return;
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
    if (text !== "" && !statedLevelOf(text) && !this.isDue) this.#answeredWithoutEcho();
  }

  /** A log message may end the row of an echo anywhere. The echo then goes on in the next row. */
  #isCutByMessage({ number, text }: Line, overlap: Overlap): boolean {
    const head = beforeMessage(text);
    const [echo] = this.#pending;
    if (head === text || !echo || beforeMessage(echo.text) !== echo.text) return false;
    if (head !== "" && !echo.pauseAfter(head, this.#prompts.all)) return false;
    const length = Math.max(head.length, overlap.unshown);
    if (length > 0) this.#setOverlap(number, { unmatched: length, unshown: length });
    return true;
  }

  /** From here on, only a line that follows a prompt can be the echo of what was sent. */
  #answeredWithoutEcho(): void {
    this.#pending = this.#pending.filter((echo) => echo.sent || !this.#listener.isAnswering());
    for (const echo of this.#pending) if (echo.sent && echo.pieces.length === 0) echo.bare = false;
    this.#pending = this.#pending.filter((echo) => echo.bare || echo.prompt !== "");
  }

  #removeEcho(index: number, { number, text }: Line): void {
    this.#echoRow = text;
    const echo = this.#pending.splice(0, index + 1)[index];
    echo.differs = false;
    echo.seen = true;
    const rows = [...echo.pieces, number];
    for (const row of rows) this.#setOverlap(row, ECHO);
    if (echo.answer) this.#setOverlap(rows[0], { ...ECHO, answer: echo.answer });
    this.#echoes ||= echo.text !== "";
    this.#listener.onEcho(number);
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
