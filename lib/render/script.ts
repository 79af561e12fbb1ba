import type { Board } from "../ports/board.ts";
import { masked } from "../console/command_plan.ts";
import type { Step, StepResult } from "../operations/script.ts";
import { escapeControls, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { ScriptOutcome } from "../operations/script_plan.ts";
import type { Bookmark } from "../session/bookmark.ts";
import type { Body, Result } from "../session/result.ts";
import { Budget } from "./budget.ts";
import { positionAfter, responseFacts, showResponse, showWait, unreadFact } from "./output.ts";
import { factLine } from "./reply.ts";

const MAX_COMMAND_LENGTH = 32;
/** With less room than this a step shows only where its output is. */
const MIN_STEP_BYTES = 200;

/** Each step's heading and output. Short outputs are whole, and long ones share what is left. */
export function scriptResult(
  board: Board,
  bookmark: Bookmark,
  { steps, results, ms }: ScriptOutcome,
): Result {
  const last = results.at(-1)!;
  const startsWithWrite = (steps[0].reset ?? steps[0].plan ?? steps[0].bytes) !== undefined;
  const unread = unreadFact(bookmark.unreadBefore(results[0].after + (startsWithWrite ? 0 : 1)));
  const showStep = async (index: number, maxBytes: number): Promise<string[]> => {
    const result = results[index];
    if (maxBytes < MIN_STEP_BYTES) return [`(get_recent_logs since=${result.after})`];
    const isCommand = steps[index].plan && !steps[index].reset;
    return (await (isCommand ? showResponse : showWait)(board, result, maxBytes)).lines;
  };

  const show = async (maxBytes: number): Promise<Body> => {
    const failure = last.failure
      ? [
        shorten(
          `step ${results.length} failed: ${
            escapeControls(masked(last.failure, board.log.secrets.lasting))
          }`,
          300,
        ),
      ]
      : [];
    let headings = results.map((result, index) => headingOf(steps[index], result, index, true));
    if (sizeOf(headings) > maxBytes / 3) {
      headings = results.map((result, index) => headingOf(steps[index], result, index, false));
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
      read: positionAfter(last.line, last),
    };
  };
  return { board, endedBy: last.crash, show };
}

function headingOf(step: Step, result: StepResult, index: number, withCommand: boolean): string {
  const plan = withCommand ? step.plan?.() : undefined;
  const command = plan &&
    masked(plan.lines[0].text, plan.secrets).replace(`; echo ${plan.exitTag}$?`, "");
  const expected = result.ended === "prompt" || result.ended === "match" || !result.waited;
  return factLine([
    `step ${index + 1}${
      command?.trim()
        ? `: ${escapeControls(command).slice(0, MAX_COMMAND_LENGTH).toWellFormed()}`
        : ""
    }`,
    !expected && result.ended,
    ...responseFacts(result),
  ]);
}
