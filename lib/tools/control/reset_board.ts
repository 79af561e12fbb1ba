import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import { RESET_METHODS, resetIntent } from "../../operations/reset.ts";
import { bootResult } from "../../render/writes.ts";
import { gatedWrite } from "../../session/write_gate.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";

export const resetBoardTool: Tool = defineTool({
  name: "reset_board",
  description: "Resets the board through DTR and RTS and returns its boot log.",
  annotations: WRITES,
  schema: z.strictObject({
    port: portArgument,
    wait_ms: msArgument.describe("Default 2000, or 10000 with until"),
    until: z.string().optional().describe("Regex that ends the wait"),
    method: z.enum(RESET_METHODS).optional(),
  }),
  async run({ port, wait_ms: waitMs, until, method = "auto" }, call) {
    const board = await call.board(port);
    const wait = { waitMs, until: until ? compilePattern(until) : undefined, time: call };
    return await gatedWrite(call, board, {
      name: "reset",
      signalsOnly: true,
      prepare: () => resetIntent(board, method, wait),
      present: (boot) => bootResult(board, call.bookmark(board), boot),
    });
  },
});
