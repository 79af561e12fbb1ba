import { z } from "zod";
import { portReply } from "../../render/reply.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

/** A transfer tells the other side before it ends. */
const WIND_DOWN_MS = 15_000;

export const cancelOperation: Tool = defineTool({
  name: "cancel_operation",
  description: "Stops the port's running script, transfer or flash.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  needs: () => "control",
  async run({ port }, context) {
    const board = await context.board(port);
    const operation = board.turns.current;
    await board.turns.stop(WIND_DOWN_MS);
    const facts = operation
      ? [
        `ended: ${board.turns.current === operation ? "running" : "cancelled"}`,
        `operation: ${operation.name}`,
        operation.progress,
      ]
      : ["nothing is running"];
    return await portReply(context, board, () => ({ facts, lines: [] }));
  },
});
