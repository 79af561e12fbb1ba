import { type Checkpoint, type Crash, eventsAfter } from "../analysis/timeline.ts";
import { TimeSlicer } from "../common/time.ts";
import { afterInput, boundedWait, UNBOUNDED } from "../common/waiting.ts";
import { blockOf } from "../log/line_block.ts";
import type { LogUpdate } from "../log/log.ts";
import type { ConsolePort } from "./console_port.ts";
import { type Match, PatternScan, type Position, type UnfinishedReach } from "./pattern_scan.ts";
import { isQuestion, looksLikePrompt } from "./prompts.ts";

export type Ending =
  | "match"
  | "prompt"
  | "idle"
  | "timeout"
  | "crash"
  | "reboot"
  | "disconnect"
  | "cancelled"
  | "running";

export interface WaitRequest {
  from: Position;
  /** Later boots and fatal crashes end the wait. */
  known: Checkpoint;
  /** The first boot after `known` is expected, and does not end it. */
  allowsBoot?: boolean;
  timeoutMs: number;
  /** The time that its call has left. A wait that is cut short by it ends as `running`. */
  limitMs?: number;
  signal: AbortSignal;
  patterns?: readonly RegExp[];
  /** A match in the unfinished line ends it at once, because an answer has to go out. */
  eager?: boolean;
  unfinished?: UnfinishedReach;
  /** A known prompt ends it, and so does a quiet line that looks like one. */
  atPrompt?: boolean;
  idleMs?: number;
  /** With `atPrompt`: a crash or a boot that the prompt follows at once may be saved text. */
  mayQuote?: (interruption: WaitResult) => boolean;
  /** It goes on while the port is away, as native USB is during a reset. */
  acrossGap?: boolean;
}

export interface WaitResult {
  ended: Ending;
  /** The last line that belongs to it. */
  line: number;
  /** The unfinished line, if that belongs to it too. */
  unfinished: string;
  match?: Match;
  crash?: Crash;
  /** It ended at a question, a pager, a data prompt or a prompt that is not known. */
  waitsForInput?: boolean;
  /** The crashes and boots in it were saved text. */
  quoted?: boolean;
}

/** How long a match in the unfinished line waits for the rest of that line. */
const REST_OF_LINE_MS = 50;
/** How long a reboot waits for the line of its banner that gives the cause. */
const REST_OF_BANNER = { ms: 30, lines: 3 };
/** How long a row must stand to count as waiting: one that might, and one that plainly does. */
const ASKING_MS = { likely: 500, plain: 100 };
/** Saved text flows without a pause this long. */
const QUOTE_PAUSE_MS = 500;
/** How long past its timeout a wait may go on reading the lines that came before it. */
const CATCH_UP_MS = 10_000;

/** The one way to wait on a board's text. Rejects only for a regex that runs away. */
export function waitOn(board: ConsolePort, request: WaitRequest): Promise<WaitResult> {
  return new Wait(board, request).run();
}

type TimerName = "deadline" | "quiet" | "line" | "prompt" | "banner";

class Wait {
  readonly #scan: PatternScan | undefined;
  readonly #outcome = Promise.withResolvers<WaitResult>();
  readonly #timers = new Map<TimerName, () => void>();
  readonly #started = performance.now();
  readonly #stageLines: number[] = [];
  #match: Match | undefined;
  #unfinishedMatch: Match | undefined;
  #done = false;

  constructor(private readonly board: ConsolePort, private readonly request: WaitRequest) {
    const { patterns, from, unfinished } = request;
    if (patterns?.length) {
      this.#scan = new PatternScan(patterns, board.dialogue, from.seen, unfinished);
    }
  }

  async run(): Promise<WaitResult> {
    const { board, request } = this;
    const { signal, limitMs = Infinity } = request;
    const { ms, ended } = boundedWait(request.timeoutMs, limitMs);
    const connection = board.connection;
    for (let scanned = request.from.line; this.#scan && !this.#match && scanned < board.log.last;) {
      const to = board.log.last;
      const slicer = new TimeSlicer(UNBOUNDED.signal);
      for await (const block of board.log.blocks(scanned + 1, to)) {
        if (signal.aborted) return { ended: "cancelled", line: request.from.line, unfinished: "" };
        // What is left unread may hold the match, so this is no timeout.
        if (performance.now() - this.#started > Math.min(ms + CATCH_UP_MS, limitMs + 100)) {
          return { ended: "running", line: block.first - 1, unfinished: "" };
        }
        if ((this.#match = this.#scan.inBlock(block))) break;
        if (block.first < board.log.buffer.oldest) await slicer.yieldIfDue();
      }
      scanned = to;
    }

    const check = (update?: LogUpdate): void =>
      this.#guarded(() => this.#check(connection, update));
    const recheck = (): void => check();
    const subscriptions = [board.log.subscribe(check), board.onChange(recheck)];
    request.signal.addEventListener("abort", recheck);
    try {
      check();
      this.#after("deadline", this.#started + ms - performance.now(), () => this.#timeOut(ended));
      if (request.atPrompt || request.idleMs !== undefined) this.#checkQuiet();
      return await this.#outcome.promise;
    } finally {
      for (const unsubscribe of subscriptions) unsubscribe();
      for (const cancel of this.#timers.values()) cancel();
      request.signal.removeEventListener("abort", recheck);
    }
  }

  #check(connection: AbortSignal, update?: LogUpdate): void {
    const { board, request } = this;
    for (const event of update?.events ?? []) {
      if (event.type === "stage") this.#stageLines.push(event.line);
    }
    if (update?.batch) this.#match ??= this.#scan?.inBlock(blockOf(update.batch));

    const interruption = this.#interruption();
    if (this.#match && this.#match.line <= (interruption?.line ?? Infinity)) {
      return this.#finish({
        ended: "match",
        line: this.#match.line,
        unfinished: "",
        match: this.#match,
      });
    }
    const mayBeQuoted = interruption && request.mayQuote?.(interruption);
    if (mayBeQuoted && !request.signal.aborted && !connection.aborted) return this.#checkQuote();
    if (interruption?.crash) return this.#finish(interruption);
    if (interruption) {
      return this.#after("banner", REST_OF_BANNER.ms, () => this.#finish(this.#interruption()!));
    }
    if (request.signal.aborted) return this.#finishHere("cancelled");
    this.#checkUnfinished();
    if (request.atPrompt) this.#checkPrompt();
    const mayReturn = request.acrossGap && (board.state === "waiting" || board.state === "open");
    if (connection.aborted && !mayReturn) this.#finishHere("disconnect");
  }

  /** The first crash or reboot that the caller did not reckon with. */
  #interruption(): WaitResult | undefined {
    const { timeline, last } = this.board.log;
    const { boots, crashes } = eventsAfter(timeline, this.request.known);
    const crash = crashes.find(({ fatal }) => fatal);
    const boot = boots.at(this.request.allowsBoot ? 1 : 0);
    if (crash && !(boot && boot.line < crash.firstLine)) {
      const unfinished = crash.lastLine > last ? this.board.dialogue.fresh : "";
      return { ended: "crash", line: Math.min(crash.lastLine, last), unfinished, crash };
    }
    if (!boot) return undefined;
    const banner = this.#stageLines.filter((line) => line <= boot.line + REST_OF_BANNER.lines);
    return { ended: "reboot", line: Math.max(boot.line, ...banner), unfinished: "" };
  }

  /** A traceback ends at the prompt. A fatal dump does not, as a shell may redraw one within it. */
  #crashIsArriving(): boolean {
    const { log } = this.board;
    if (log.timeline.openCrash?.fatal === false) log.settleCrash();
    return log.timeline.openCrash !== undefined;
  }

  #checkPrompt(): void {
    const { promptIsBack, doubtMs } = this.board.dialogue;
    if (!promptIsBack) return;
    if (doubtMs > 0) this.#after("prompt", doubtMs, () => this.#checkPrompt());
    else if (!this.#crashIsArriving() && !this.#interruption()) this.#finishHere("prompt");
  }

  /** A board that has really crashed does not go straight on to its prompt. */
  #checkQuote(): void {
    const { log, dialogue } = this.board;
    const { boots } = eventsAfter(log.timeline, this.request.known);
    const isPossible = boots.length === 0 || this.request.mayQuote!(this.#here("reboot"));
    const isBack = dialogue.promptIsBack && dialogue.doubtMs === 0 &&
      (dialogue.promptIn(dialogue.arrived) || log.timeline.crashes.at(-1)?.lastLine !== log.last);
    if (isPossible && isBack) {
      log.settleCrash();
      this.#finish({ ...this.#here("prompt"), quoted: true });
    } else if (!isPossible || log.quietMs >= QUOTE_PAUSE_MS) this.#finish(this.#interruption()!);
    else this.#after("banner", 20, () => this.#checkQuote());
  }

  #checkUnfinished(): void {
    const { log, dialogue } = this.board;
    const line = {
      number: log.last + 1,
      text: log.unfinished,
      time: log.lastByteTime ?? 0,
      marker: false,
    } as const;
    const match = this.#unfinishedMatch = this.#scan?.inUnfinished(line);
    if (!match) return this.#cancel("line");
    const standing = log.quietMs >= REST_OF_LINE_MS;
    if (this.request.eager || standing || dialogue.prompts.has(dialogue.fresh)) {
      this.#finishHere("match");
    } else this.#after("line", REST_OF_LINE_MS, () => this.#finishHere("match"));
  }

  #checkQuiet(): void {
    const { log, dialogue } = this.board;
    const { idleMs } = this.request;
    const waitedMs = performance.now() - this.#started;
    const quietMs = Math.min(log.quietMs, waitedMs);
    const needed = idleMs ?? ASKING_MS.likely;
    const isClear = !log.timeline.openCrash && !this.#interruption();
    if (isClear && quietMs >= needed) {
      if (idleMs !== undefined) return this.#finishHere("idle");
      if (dialogue.prompts.has(dialogue.arrived) && dialogue.doubtMs === 0) {
        dialogue.acceptPrompt();
        return this.#finishHere("prompt");
      }
      if (!dialogue.promptIsBack && looksLikePrompt(dialogue.fresh)) return this.#finishAsking();
    }
    // Log messages may keep the line from ever being quiet.
    const { asking, awaitsData } = dialogue.exchange;
    if (isClear && idleMs === undefined && asking) {
      const isPlain = awaitsData || isQuestion(asking.text);
      if (log.uptime() - asking.since >= (isPlain ? ASKING_MS.plain : needed)) {
        return dialogue.promptIn(asking.text) ? this.#finishHere("prompt") : this.#finishAsking();
      }
    }
    const nextMs = idleMs !== undefined && quietMs < needed ? needed - quietMs : 50;
    this.#after("quiet", nextMs, () => this.#checkQuiet());
  }

  #finishAsking(): void {
    this.#finish({ ...this.#here("idle"), waitsForInput: true });
  }

  #timeOut(ended: Ending): void {
    const interruption = this.#interruption();
    if (interruption) this.#finish(interruption);
    else if (this.#unfinishedMatch) this.#finishHere("match");
    else if (this.request.atPrompt && this.board.dialogue.promptIsBack) this.#finishHere("prompt");
    else this.#finishHere(this.board.state === "open" ? ended : "disconnect");
  }

  #here(ended: Ending): WaitResult {
    return { ended, line: this.board.log.last, unfinished: this.board.dialogue.fresh };
  }

  #finishHere(ended: Ending): void {
    const match = ended === "match" ? this.#unfinishedMatch : undefined;
    this.#finish({ ...this.#here(ended), match });
  }

  #finish(result: WaitResult): void {
    this.#done = true;
    this.#outcome.resolve(result);
  }

  #guarded(work: () => void): void {
    try {
      if (!this.#done) work();
    } catch (error) {
      this.#done = true;
      this.#outcome.reject(error);
    }
  }

  /** Does nothing while that timer is already running. */
  #after(name: TimerName, ms: number, work: () => void): void {
    if (this.#done || this.#timers.has(name)) return;
    const fire = (): void => {
      this.#timers.delete(name);
      this.#guarded(work);
    };
    this.#timers.set(name, afterInput(ms, fire));
  }

  #cancel(name: TimerName): void {
    this.#timers.get(name)?.();
    this.#timers.delete(name);
  }
}
