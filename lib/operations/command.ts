import type { TimeBound } from "../common/waiting.ts";
import {
  type CommandText,
  describeInput,
  describePlan,
  planCommand,
  textOf,
} from "../console/command_plan.ts";
import { awaitResponse, type CommandEnd } from "../console/response.ts";
import { type ScreenResponse, ScreenWatch } from "../console/screen_watch.ts";
import { awaitEarlierCommand, sendCommand } from "../console/send.ts";
import type { Board } from "../ports/board.ts";
import { describeRisk, type Intent, limitOf } from "./intent.ts";

export interface CommandRequest extends CommandText, Omit<CommandEnd, "limitMs"> {
  /** The user's own risky commands. */
  risky: readonly RegExp[];
}

export interface CommandOutcome extends ScreenResponse {
  ms: number;
}

/** Throws at once for a command that cannot be sent. The plan is made anew at each turn. */
export function commandIntent(
  board: Board,
  request: CommandRequest,
  time: TimeBound,
): () => Intent<CommandOutcome> {
  const { exitTag } = planCommand(board, request);
  let hidden: string[] = [];
  return () => {
    const plan = planCommand(board, request, exitTag);
    if (hidden.some((secret) => !plan.secrets.includes(secret))) {
      throw new Error("Not sent: it was approved as a password, and the prompt for one has gone.");
    }
    hidden = plan.secrets;
    return {
      question: `send ${describePlan(plan)}?${describeInput(board, plan)}`,
      risk: describeRisk(board.sentText.judge([textOf(plan)], request.risky), plan.secrets),
      // What the board does with LF may be learned meanwhile, and the question allows for that.
      gist: JSON.stringify([
        plan.paste,
        plan.lines.map(({ text }) => text),
        board.dialogue.input.leftover,
      ]),
      async commit({ signal, cancel }): Promise<CommandOutcome> {
        const started = performance.now();
        if (plan.command === "\x03") board.dialogue.input.interrupt();
        await awaitEarlierCommand(board, plan, signal, request.waitMs);
        const watch = new ScreenWatch(board);
        const { interrupts } = board.dialogue.input;
        const sent = await sendCommand(board, plan, signal, request.waitMs).catch((error) => {
          if (board.dialogue.input.interrupts > interrupts) cancel();
          throw error;
        });
        const end = { ...request, limitMs: limitOf(time) };
        const response = await watch.around(
          (signal) => awaitResponse(board, plan, sent, end, signal),
          signal,
          request.until === undefined && request.idleMs === undefined,
        );
        return { ...response, ms: performance.now() - started };
      },
    };
  };
}
