import { z } from "zod";
import { delay } from "../../common/time.ts";
import { portReply } from "../../render/reply.ts";
import { defineTool, portArgument, type Tool, WRITES } from "../tool.ts";
import { gatedWrite } from "../../session/write_gate.ts";

export const setSerialSignals: Tool = defineTool({
  name: "set_serial_signals",
  description: "Changes only the lines named (true asserts), or sends a break.",
  annotations: WRITES,
  schema: z.strictObject({
    port: portArgument,
    dtr: z.boolean().optional(),
    rts: z.boolean().optional(),
    break_ms: z.number().min(1).max(10_000).optional(),
  }),
  needs: () => "control",
  async run({ port, dtr, rts, break_ms: breakMs }, context) {
    const change = [
      dtr !== undefined && `DTR=${+dtr}`,
      rts !== undefined && `RTS=${+rts}`,
      breakMs && `break for ${breakMs} ms`,
    ].filter(Boolean).join(", ");
    if (change === "") throw new Error("Nothing to change. Pass dtr, rts or break_ms.");
    const board = await context.board(port);
    return await gatedWrite(context, board, "signal change", () => ({
      question: `set ${change}?`,
      async run({ signal }) {
        let marked = false;
        // Only a change that worked leaves a marker.
        const mark = (): void => {
          if (!marked) board.log.mark("TX", `signals: ${change}`);
          marked = true;
        };
        if (dtr !== undefined || rts !== undefined) {
          await board.setSignals({
            ...(dtr !== undefined && { dataTerminalReady: dtr }),
            ...(rts !== undefined && { requestToSend: rts }),
          });
          board.chosenSignals = board.signals;
          mark();
        }
        if (breakMs) {
          await board.setSignals({ break: true });
          mark();
          await delay(breakMs, signal).finally(() => board.setSignals({ break: false }));
        }
        const { dataTerminalReady, requestToSend } = board.signals;
        const facts = [
          `dtr: ${+dataTerminalReady}`,
          `rts: ${+requestToSend}`,
          breakMs && `break: ${breakMs} ms`,
        ];
        return await portReply(context, board, () => ({ facts, lines: [] }));
      },
    }));
  },
});
