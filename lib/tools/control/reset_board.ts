import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import {
  describeReset,
  entersBootloader,
  RESET_METHODS,
  resetBoard,
} from "../../operations/reset.ts";
import { awaitBoot, showBoot } from "../../operations/boot.ts";
import { portReply } from "../../render/reply.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";
import { gatedWrite } from "../../session/write_gate.ts";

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
  needs: () => "control",
  async run({ port, wait_ms: waitMs, until, method = "auto" }, context) {
    const board = await context.board(port);
    const wait = { waitMs, until: until ? compilePattern(until) : undefined };
    return await gatedWrite(context, board, "reset", () => ({
      question: `reset the board by ${describeReset(board, method)}?`,
      risk: entersBootloader(method) ? "it enters the bootloader" : undefined,
      async run({ signal }) {
        const sent = await resetBoard(board, method);
        const result = await awaitBoot(context, board, sent, wait, signal);
        return await portReply(
          context,
          board,
          (maxBytes) => showBoot(context, board, sent.marker, result, maxBytes),
          result.crash,
        );
      },
    }));
  },
});
