import { messageOf } from "../common/errors.ts";
import type { Board } from "./board.ts";
import { awaitResponse, DEFAULT_WAIT_MS, type Response } from "./command.ts";
import type { CommandPlan } from "./command_plan.ts";
import type { Position } from "./pattern_scan.ts";
import { resetBoard, type ResetMethod } from "./reset.ts";
import { sendBytes, sendCommand, type Sent } from "./send.ts";
import type { Operation } from "./turns.ts";
import { type Tally, tallyOf, waitOn } from "./wait.ts";

export interface Step {
  reset?: ResetMethod;
  /** Asked for when the step's turn comes, since the line end depends on what the board has shown. */
  plan?: () => CommandPlan;
  bytes?: Uint8Array;
  expect?: RegExp;
  fail?: RegExp;
  timeoutMs?: number;
  delayMs?: number;
}

export interface StepResult extends Response {
  /** Whether it waited for anything, so that `ended` has a meaning. */
  waited: boolean;
  /** Why the script stopped here. */
  failure?: string;
}

/** Runs steps up to the first that fails. Their results cover the log without a hole. */
export async function runScript(
  board: Board,
  steps: Step[],
  operation: Operation,
): Promise<StepResult[]> {
  const run = new ScriptRun(board, operation.signal);
  const results: StepResult[] = [];
  for (const [index, step] of steps.entries()) {
    operation.progress = `step ${index + 1} of ${steps.length}`;
    const next = steps[index + 1];
    const answerFollows = next !== undefined && (next.plan ?? next.bytes) !== undefined;
    const previous = results.at(-1);
    const result = await run.step(step, answerFollows, previous?.line);
    results.push(result);
    if (previous && previous.line < result.after) {
      [previous.line, previous.unfinished] = [result.after, ""];
    }
    if (result.failure) break;
  }
  return results;
}

class ScriptRun {
  #position: Position;
  #known: Tally;
  #hasWritten = false;

  constructor(private readonly board: Board, private readonly signal: AbortSignal) {
    this.#position = { line: board.log.last };
    this.#known = tallyOf(board.log);
  }

  async step(
    step: Step,
    answerFollows: boolean,
    shown: number = this.#position.line,
  ): Promise<StepResult> {
    let result: StepResult = {
      ended: "idle",
      after: shown,
      line: shown,
      unfinished: "",
      waited: false,
    };
    try {
      this.signal.throwIfAborted();
      if (step.reset) result.after = this.#wrote(await resetBoard(this.board, step.reset)).marker;
      const plan = step.plan?.();
      if (plan || step.bytes) {
        const sent = this.#wrote(
          plan
            ? await sendCommand(this.board, plan, this.signal)
            : await sendBytes(this.board, step.bytes!, this.signal),
        );
        if (!step.reset) result.after = sent.marker;
        if (plan && !step.expect && plan.lines[0].eol !== "") {
          const end = { waitMs: step.timeoutMs, fail: step.fail };
          const response = await awaitResponse(this.board, plan, sent, end, this.signal);
          result = { ...response, after: result.after, waited: true };
          this.#position = { line: response.line };
        } else result.exitTag = plan?.exitTag;
      }
      if (step.expect) {
        result = { ...result, ...await this.#expect(step, answerFollows), waited: true };
      }
      result.line = Math.max(result.line, result.after);
      result.failure = failureOf(step, result);
      if (!result.failure && step.delayMs) result = await this.#delay(step.delayMs, result);
    } catch (error) {
      const ended = this.signal.aborted
        ? "cancelled"
        : this.board.state === "open"
        ? "idle"
        : "disconnect";
      return {
        ...result,
        ended,
        line: this.board.log.last,
        waited: ended !== "idle",
        failure: messageOf(error),
      };
    }
    return result;
  }

  #wrote(sent: Sent): Sent {
    this.#position = { line: sent.marker };
    this.#known = sent.known;
    this.#hasWritten = true;
    return sent;
  }

  async #expect(step: Step, eager: boolean): Promise<Partial<StepResult>> {
    const result = await waitOn(this.board, {
      ...this.#allowances(),
      from: this.#position,
      timeoutMs: step.timeoutMs ?? DEFAULT_WAIT_MS,
      patterns: [step.fail, step.expect].filter((pattern) => pattern !== undefined),
      eager,
      unfinished: this.#hasWritten || this.#position.seen !== undefined ? "unseen" : "whole",
    });
    if (result.match) this.#position = result.match.end;
    return result;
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
  #allowances(): { known: Tally; signal: AbortSignal; acrossGap: boolean } {
    const known = { ...this.#known, boot: this.#known.boot + 1 };
    return { known, signal: this.signal, acrossGap: this.#hasWritten };
  }
}

function failureOf(step: Step, { ended, match, waited }: StepResult): string | undefined {
  if (!waited) return undefined;
  if (ended === "match") {
    return step.fail && match?.pattern === 0 ? `${step.fail} matched` : undefined;
  }
  if (ended === "timeout") return `${step.expect} did not come`;
  return ended === "prompt" || ended === "idle" ? undefined : ended;
}
