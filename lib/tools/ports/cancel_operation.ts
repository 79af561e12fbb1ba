import { z } from "zod";
import { plainResult } from "../../session/result.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

/** A transfer tells the other side before it ends. */
const WIND_DOWN_MS = 15_000;

export const cancelOperation: Tool = defineTool({
  name: "cancel_operation",
  description: "Stops the port's running script, transfer or flash.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  async run({ port }, call) {
    const board = await call.board(port);
    const turns = board.turns.current ? board.turns : call.bookmark(board).turns;
    const operation = turns.current;
    await turns.stop(WIND_DOWN_MS);
    const facts = !operation ? ["nothing is running"] : [
      `ended: ${turns.current === operation ? "running" : "cancelled"}`,
      `operation: ${operation.name}`,
      operation.progress,
    ];
    return plainResult({ facts, lines: [] }, board);
  },
});
