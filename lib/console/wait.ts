import type { Crash } from "../analysis/timeline.ts";
import { blockOf } from "../log/line_block.ts";
import type { LogUpdate, PortLog } from "../log/port_log.ts";
import type { Board } from "../ports/board.ts";
import { type Match, PatternScan, type Position, type UnfinishedReach } from "./pattern_scan.ts";
import { looksLikePrompt } from "./prompts.ts";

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

/** The numbers of a port's latest boot and crash at some moment. */
export interface Checkpoint {
  boot: number;
  crash: number;
}

export interface WaitRequest {
  from: Position;
  /** Later boots and fatal crashes end the wait. */
  known: Checkpoint;
  timeoutMs: number;
  signal: AbortSignal;
  patterns?: readonly RegExp[];
  /** A match in the unfinished line ends it at once, because an answer has to go out. */
  eager?: boolean;
  unfinished?: UnfinishedReach;
  /** A known prompt ends it, and so does a quiet line that looks like one. */
  atPrompt?: boolean;
  idleMs?: number;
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
}

/** How long a match in the unfinished line waits for the rest of that line. */
const REST_OF_LINE_MS = 50;
/** How long a reboot waits for the line of its banner that gives the cause. */
const REST_OF_BANNER = { ms: 30, lines: 3 };
const PROMPT_LIKE_QUIET_MS = 500;

export function checkpointOf({ timeline }: PortLog): Checkpoint {
  return { boot: timeline.boots.at(-1)?.number ?? 0, crash: timeline.crashes.at(-1)?.number ?? 0 };
}

/** The one way to wait on a board's text. Rejects only for a regex that runs away. */
export function waitOn(board: Board, request: WaitRequest): Promise<WaitResult> {
  return new Wait(board, request).run();
}

type TimerName = "deadline" | "quiet" | "line" | "prompt" | "banner";

class Wait {
  readonly #scan: PatternScan | undefined;
  readonly #outcome = Promise.withResolvers<WaitResult>();
  readonly #timers = new Map<TimerName, ReturnType<typeof setTimeout>>();
  readonly #started = performance.now();
  readonly #stageLines: number[] = [];
  #match: Match | undefined;
  #unfinishedMatch: Match | undefined;
  #done = false;

  constructor(private readonly board: Board, private readonly request: WaitRequest) {
    const { patterns, from, unfinished } = request;
    if (patterns?.length) {
      this.#scan = new PatternScan(patterns, board.dialogue, from.seen, unfinished);
    }
  }

  async run(): Promise<WaitResult> {
    const { board, request } = this;
    const deadline = this.#started + request.timeoutMs;
    const connection = board.connection;
    let scanned = request.from.line;
    while (this.#scan && !this.#match && scanned < board.log.last) {
      const to = board.log.last;
      for await (const block of board.log.blocks(scanned + 1, to)) {
        if (request.signal.aborted || (this.#match = this.#scan.inBlock(block))) break;
      }
      scanned = to;
      if (!this.#match && (request.signal.aborted || performance.now() > deadline + 1000)) {
        const line = request.signal.aborted ? request.from.line : scanned;
        return { ended: request.signal.aborted ? "cancelled" : "timeout", line, unfinished: "" };
      }
    }

    const check = (update?: LogUpdate): void =>
      this.#guarded(() => this.#check(connection, update));
    const recheck = (): void => check();
    const subscriptions = [board.log.subscribe(check), board.onChange(recheck)];
    request.signal.addEventListener("abort", recheck);
    try {
      check();
      this.#after("deadline", deadline - performance.now(), () => this.#timeOut());
      if (request.atPrompt || request.idleMs !== undefined) this.#checkQuiet();
      return await this.#outcome.promise;
    } finally {
      for (const unsubscribe of subscriptions) unsubscribe();
      for (const timer of this.#timers.values()) clearTimeout(timer);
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
    const { known } = this.request;
    const { timeline, last } = this.board.log;
    const latest = checkpointOf(this.board.log);
    const crash = latest.crash > known.crash
      ? timeline.crashes.find(({ number, fatal }) => fatal && number > known.crash)
      : undefined;
    const boot = latest.boot > known.boot
      ? timeline.boots.find(({ number }) => number > known.boot)
      : undefined;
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
    else if (!this.#crashIsArriving()) this.#finishHere("prompt");
  }

  #checkUnfinished(): void {
    const { log, dialogue } = this.board;
    const line = {
      number: log.last + 1,
      text: log.unfinished,
      time: log.lastByteTime ?? 0,
      marker: false,
    };
    const match = this.#unfinishedMatch = this.#scan?.inUnfinished(line);
    if (!match) return this.#cancel("line");
    const standing = log.quietMs >= REST_OF_LINE_MS;
    if (this.request.eager || standing || dialogue.prompts.has(dialogue.fresh)) {
      this.#finishHere("match");
    } else this.#after("line", REST_OF_LINE_MS, () => this.#finishHere("match"));
  }

  #checkQuiet(): void {
    const { log, dialogue } = this.board;
    const quietMs = Math.min(log.quietMs, performance.now() - this.#started);
    const needed = this.request.idleMs ?? PROMPT_LIKE_QUIET_MS;
    if (quietMs >= needed && !log.timeline.openCrash) {
      if (this.request.idleMs !== undefined) return this.#finishHere("idle");
      if (dialogue.prompts.has(dialogue.arrived)) {
        dialogue.abandonEcho();
        return this.#finishHere("prompt");
      }
      if (looksLikePrompt(dialogue.fresh)) return this.#finishHere("idle");
    }
    this.#after("quiet", quietMs < needed ? needed - quietMs : 50, () => this.#checkQuiet());
  }

  #timeOut(): void {
    const interruption = this.#interruption();
    if (interruption) this.#finish(interruption);
    else if (this.#unfinishedMatch) this.#finishHere("match");
    else this.#finishHere(this.board.state === "open" ? "timeout" : "disconnect");
  }

  #finishHere(ended: Ending): void {
    const match = ended === "match" ? this.#unfinishedMatch : undefined;
    this.#finish({
      ended,
      line: this.board.log.last,
      unfinished: this.board.dialogue.fresh,
      match,
    });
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
    this.#timers.set(name, setTimeout(fire, Math.max(0, ms)));
  }

  #cancel(name: TimerName): void {
    clearTimeout(this.#timers.get(name));
    this.#timers.delete(name);
  }
}
