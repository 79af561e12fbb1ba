import { z } from "zod";
import { signalsIntent } from "../../operations/signals.ts";
import { plainResult } from "../../session/result.ts";
import { gatedWrite } from "../../session/write_gate.ts";
import { defineTool, portArgument, type Tool, WRITES } from "../tool.ts";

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
  async run({ port, dtr, rts, break_ms: breakMs }, call) {
    const board = await call.board(port);
    const intent = signalsIntent(board, { dtr, rts, breakMs });
    return await gatedWrite(call, board, {
      name: "signal change",
      signalsOnly: true,
      prepare: () => intent,
      present({ dataTerminalReady, requestToSend }) {
        const facts = [
          `dtr: ${+dataTerminalReady}`,
          `rts: ${+requestToSend}`,
          breakMs && `break: ${breakMs} ms`,
        ];
        return plainResult({ facts, lines: [] }, board);
      },
    });
  },
});
