import type { Board } from "../ports/board.ts";
import { masked } from "../log/capture/secrets.ts";
import type { Position } from "../console/pattern_scan.ts";
import { type Step, type StepResult, writes } from "../operations/script.ts";
import { escapeControls, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { ScriptOutcome } from "../operations/script_runs.ts";
import type { Body, Result } from "../session/result.ts";
import type { Session } from "../session/session.ts";
import { Budget } from "./budget.ts";
import {
  positionAfter,
  responseFacts,
  responseNotes,
  showResponse,
  showWait,
  unreadFact,
} from "./output.ts";
import { factLine } from "./reply.ts";
import { showScreen } from "./screen.ts";

const MAX_COMMAND_LENGTH = 32;
/** With less room than this a step shows only where its output is. */
const MIN_STEP_BYTES = 200;

/** Each step's heading and output. Short outputs are whole, and long ones share what is left. */
export function scriptResult(session: Session, outcome: ScriptOutcome): Result {
  const { steps, results, ms } = outcome;
  const last = results.at(-1)!;
  const { board } = steps[results.length - 1];
  const first = steps.findIndex((step) => step.board === board);
  const unread = unreadFact(
    session.bookmark(board).unreadBefore(results[first].after + (writes(steps[first]) ? 0 : 1)),
  );
  const showStep = async (index: number, maxBytes: number): Promise<string[]> => {
    const result = results[index];
    if (maxBytes < MIN_STEP_BYTES) return [`(get_recent_logs since=${result.after})`];
    if (result.screen) return showScreen(result.screen, maxBytes).lines;
    const isCommand = steps[index].plan && !steps[index].reset;
    return (await (isCommand ? showResponse : showWait)(steps[index].board, result, maxBytes))
      .lines;
  };

  const show = async (maxBytes: number): Promise<Body> => {
    const failure = last.failure
      ? [`step ${results.length} failed: ${describeFailure(board, last)}`, ...responseNotes(last)]
      : [];
    let headings = results.map((result, index) => headingOf(steps, result, index, true));
    if (sizeOf(headings) > maxBytes / 3) {
      headings = results.map((result, index) => headingOf(steps, result, index, false));
    }
    const outputs = await Promise.all(results.map((_, index) => showStep(index, maxBytes)));
    const budget = new Budget(maxBytes);
    budget.spend(...failure, ...headings);
    const bySize = [...outputs.keys()].sort((a, b) => sizeOf(outputs[a]) - sizeOf(outputs[b]));
    for (const [done, index] of bySize.entries()) {
      const share = budget.left / (bySize.length - done);
      if (sizeOf(outputs[index]) > share) outputs[index] = await showStep(index, share);
      budget.left -= sizeOf(outputs[index]);
    }
    const passed = results.length - (last.failure ? 1 : 0);
    return {
      facts: [
        `ended: ${last.ended}`,
        `steps: ${passed}/${steps.length}`,
        formatDuration(ms),
        `cursor: ${last.line}`,
        unread,
      ],
      lines: [...failure, ...headings.flatMap((heading, index) => [heading, ...outputs[index]])],
      isError: last.failure !== undefined,
      alsoRead: positionsAfter(outcome),
    };
  };
  return { board, endedBy: last.crash, wroteAt: results[first].after, show };
}

export function describeFailure({ log }: Board, { failure = "" }: StepResult): string {
  return shorten(escapeControls(masked(failure, log.secrets.lasting)), 280);
}

/** Each port has been read up to the end of its last step. */
export function positionsAfter({ steps, results }: ScriptOutcome): Map<Board, Position> {
  return new Map(
    results.map((result, at) => [steps[at].board, positionAfter(result.line, result)]),
  );
}

/** Its number, its port if the script has several, and the start of its command. */
export function nameOfStep(steps: readonly Step[], index: number, withCommand: boolean): string {
  const { board, plan: planOf } = steps[index];
  const plan = withCommand ? planOf?.() : undefined;
  const command = plan &&
    masked(plan.lines[0].text, plan.secrets).replace(`; echo ${plan.exitTag}$?`, "");
  const port = steps.some((step) => step.board !== board) ? ` on ${board.alias ?? board.path}` : "";
  const start = command?.trim()
    ? `: ${escapeControls(command).slice(0, MAX_COMMAND_LENGTH).toWellFormed()}`
    : "";
  return `step ${index + 1}${escapeControls(port)}${start}`;
}

function headingOf(steps: Step[], result: StepResult, index: number, withCommand: boolean): string {
  const expected = result.ended === "prompt" || result.ended === "match" || !result.waited;
  return factLine([
    nameOfStep(steps, index, withCommand),
    !expected && result.ended,
    result.caveats?.includes("empty") && "empty answer",
    ...responseFacts(result),
  ]);
}
