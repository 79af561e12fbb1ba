import { messageOf } from "../common/errors.ts";
import { nextEvent } from "../common/waiting.ts";
import type { Board } from "../ports/board.ts";
import { awaitResponse, DEFAULT_WAIT_MS, silenceOf } from "../console/response.ts";
import type { CommandPlan } from "../console/command_plan.ts";
import type { Position } from "../console/pattern_scan.ts";
import { resetBoard, type ResetMethod } from "./reset.ts";
import { type ScreenResponse, ScreenWatch } from "../console/screen_watch.ts";
import { awaitEarlierCommand, sendBytes, sendCommand, type Sent } from "../console/send.ts";
import { answerQueriesMeanwhile } from "../console/terminal_queries.ts";
import { asksForLogin, mentionsPassword } from "../console/typed_secrets.ts";
import { waitOn, type WaitRequest } from "../console/wait.ts";
import { type Checkpoint, checkpointOf, eventsWithin } from "../analysis/timeline.ts";

const PASSWORD_PROMPT_MS = 2000;

export interface Step {
  board: Board;
  reset?: ResetMethod;
  /** Asked for when the step's turn comes, since the line end depends on what the board has shown. */
  plan?: (isNow?: boolean) => CommandPlan;
  /** Those of the whole script. */
  secrets: readonly string[];
  /** No `secret` marks it, but a question hides its text. */
  mayBePassword?: boolean;
  /** The person has approved it so, as a password and not as a command. */
  wasHidden?: boolean;
  bytes?: Uint8Array;
  expect?: RegExp;
  fail?: RegExp;
  timeoutMs?: number;
  delayMs?: number;
}

export interface StepResult extends ScreenResponse {
  /** Whether it waited for anything, so that `ended` has a meaning. */
  waited: boolean;
  /** Why the script stopped here. */
  failure?: string;
  /** How long it took, without a delay that follows other work. */
  ms: number;
}

export function writes({ reset, plan, bytes }: Step): boolean {
  return (reset ?? plan ?? bytes) !== undefined;
}

/** A script on one or more ports, each of which keeps its own place in its log. */
export class Script {
  readonly #runs = new Map<Board, ScriptRun>();

  constructor(private readonly steps: readonly Step[], private readonly signal: AbortSignal) {}

  /** Runs steps up to the first that fails. Their results cover each log without a hole. */
  async run(onStep: (index: number) => void): Promise<StepResult[]> {
    const { steps, signal } = this;
    const runs = this.#runs;
    for (const { board } of steps) runs.getOrInsert(board, new ScriptRun(board, signal));
    const results: StepResult[] = [];
    for (const [index, step] of steps.entries()) {
      onStep(index);
      const previous = results.findLast((_, at) => steps[at].board === step.board);
      const next = steps.slice(index + 1).find(({ board }) => board === step.board);
      const result = await runs.get(step.board)!.step(step, next, previous?.line);
      results.push(result);
      if (previous && previous.line < result.after) {
        [previous.line, previous.unfinished] = [result.after, ""];
      }
      if (result.failure) break;
    }
    // A late answer must not count for the next run. A script that only listens misses nothing.
    if (steps.some(writes) || results.at(-1)!.failure) runs.clear();
    else for (const run of runs.values()) run.allowBoot();
    return results;
  }
}

class ScriptRun {
  #position: Position;
  #known: Checkpoint;
  #sent: Sent | undefined;
  readonly #interrupts: number;

  constructor(private readonly board: Board, private readonly signal: AbortSignal) {
    this.#position = { line: board.log.last };
    this.#interrupts = board.dialogue.input.interrupts;
    this.#known = checkpointOf(board.log.timeline);
  }

  async step(
    step: Step,
    next: Step | undefined,
    shown: number = this.#position.line,
  ): Promise<StepResult> {
    const result: StepResult = {
      ended: "idle",
      after: shown,
      line: shown,
      unfinished: "",
      waited: false,
      ms: 0,
    };
    const started = performance.now();
    const answerFollows = (next?.plan ?? next?.bytes) !== undefined;
    try {
      this.signal.throwIfAborted();
      await this.#write(step, result);
      if (step.expect) {
        Object.assign(result, await this.#expect(step, answerFollows), { waited: true });
      }
      result.ms = writes(step) || step.expect ? performance.now() - started : step.delayMs!;
      result.line = Math.max(result.line, result.after);
      // A command that reboots the board has done its job if the next step waits for that boot.
      const bootIsAwaited = !step.expect && next !== undefined && !answerFollows &&
        (result.ended === "reboot" ||
          (result.ended === "disconnect" && this.board.state === "waiting"));
      result.failure = bootIsAwaited ? undefined : failureOf(step, result);
      return !result.failure && step.delayMs ? await this.#delay(step.delayMs, result) : result;
    } catch (error) {
      const interrupted = this.signal.aborted
        ? "cancelled"
        : this.board.state !== "open" && "disconnect";
      return {
        ...result,
        ended: interrupted || "idle",
        line: this.board.log.last,
        waited: interrupted !== false,
        failure: messageOf(error),
      };
    }
  }

  /** Reckons with the boots and crashes up to its place, as at the start. */
  allowBoot(): void {
    this.#known = checkpointOf(eventsWithin(this.board.log.timeline, 0, this.#position.line));
  }

  /** Does a step's reset and write, and fills in `result` as it goes. */
  async #write(step: Step, result: StepResult): Promise<void> {
    const { board, signal } = this;
    board.log.secrets.add(...step.secrets);
    const isInterrupted = board.dialogue.input.interrupts > this.#interrupts;
    if (isInterrupted && writes(step)) throw new Error("Ctrl-C was sent, so the script stopped.");
    if (step.reset) result.after = this.#wrote(await resetBoard(board, step.reset)).marker;
    if (step.wasHidden) await requirePasswordPrompt(board, signal);
    const plan = step.plan?.(true);
    if (plan && !this.#hasWritten) await awaitEarlierCommand(board, plan, signal);
    const watch = new ScreenWatch(board);
    const sent = plan && await sendCommand(board, plan, signal);
    const written = sent ?? (step.bytes && await sendBytes(board, step.bytes, signal));
    if (!written) return;
    this.#wrote(written);
    if (!step.reset) result.after = written.marker;
    if (!sent || step.expect || plan.lines[0].eol === "") return;
    const end = { waitMs: step.timeoutMs, fail: step.fail };
    const response = await watch.around(
      (signal) => awaitResponse(board, plan, sent, end, signal),
      signal,
      true,
    );
    if (response.quoted) this.#known = checkpointOf(board.log.timeline);
    Object.assign(result, response, {
      after: step.reset ? result.after : response.after,
      waited: true,
    });
  }

  #wrote(sent: Sent): Sent {
    this.#position = { line: sent.marker };
    this.#known = sent.known;
    return this.#sent = sent;
  }

  get #hasWritten(): boolean {
    return this.#sent !== undefined;
  }

  async #expect(step: Step, eager: boolean): Promise<Partial<StepResult>> {
    using _ = this.#hasWritten ? answerQueriesMeanwhile(this.board, this.signal) : undefined;
    const result = await waitOn(this.board, {
      ...this.#allowances(),
      from: this.#position,
      timeoutMs: step.timeoutMs ?? DEFAULT_WAIT_MS,
      patterns: [step.fail, step.expect].filter((pattern) => pattern !== undefined),
      eager,
      unfinished: this.#hasWritten || this.#position.seen !== undefined ? "unseen" : "whole",
    });
    if (result.match) this.#position = result.match.end;
    const sent = step.plan && result.ended === "timeout" ? this.#sent : undefined;
    return { ...result, silence: sent && silenceOf(this.board, sent) };
  }

  async #delay(timeoutMs: number, result: StepResult): Promise<StepResult> {
    const { ended, line, unfinished, crash } = await waitOn(this.board, {
      ...this.#allowances(),
      from: this.#position,
      timeoutMs,
    });
    const passed = ended === "timeout" ||
      (ended === "disconnect" && this.#hasWritten && this.board.state === "waiting");
    if (passed) return { ...result, line, unfinished: result.ended === "prompt" ? "" : unfinished };
    return {
      ...result,
      ended,
      line,
      unfinished,
      crash,
      waited: true,
      failure: `${ended} during the delay`,
    };
  }

  /** The start and each write allow one boot, since scripts are how a boot is caught. */
  #allowances(): Pick<WaitRequest, "known" | "allowsBoot" | "signal" | "acrossGap"> {
    return {
      known: this.#known,
      allowsBoot: true,
      signal: this.signal,
      acrossGap: this.#hasWritten,
    };
  }
}

async function requirePasswordPrompt({ log }: Board, signal: AbortSignal): Promise<void> {
  await nextEvent((wake) => log.subscribe(() => asksForLogin(log) && wake()), {
    ms: asksForLogin(log) ? 0 : PASSWORD_PROMPT_MS,
    signals: [signal],
  });
  signal.throwIfAborted();
  if (asksForLogin(log) || mentionsPassword(log)) return;
  throw new Error(
    "not sent: the person approved it unseen, as a password, and no password prompt came. " +
      "Give the step secret: false if it is a command, or secret: true.",
  );
}

function failureOf(step: Step, { ended, match, waited }: StepResult): string | undefined {
  if (!waited) return undefined;
  if (ended === "match") {
    return step.fail && match?.pattern === 0 ? `${step.fail} matched` : undefined;
  }
  if (ended === "timeout" || ended === "running") {
    return step.expect ? `${step.expect} did not come` : "the command did not end in time";
  }
  return ended === "prompt" || ended === "idle" ? undefined : ended;
}
