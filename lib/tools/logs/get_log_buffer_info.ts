import { z } from "zod";
import { showBufferInfo } from "../../render/status.ts";
import { defineTool, portArgument, READS, type Tool } from "../tool.ts";

export const getLogBufferInfo: Tool = defineTool({
  name: "get_log_buffer_info",
  description: "Buffer size, oldest and newest line, totals, losses and log file paths.",
  annotations: READS,
  schema: z.strictObject({ port: portArgument }),
  async run({ port }, call) {
    const board = await call.board(port);
    await board.log.flush();
    return { board, show: () => showBufferInfo(board.log, call.bookmark(board)) };
  },
});
