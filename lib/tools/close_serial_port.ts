import { z } from "zod";
import { escapeControls } from "../common/text.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "./tool.ts";

export const closeSerialPort: Tool = defineTool({
  name: "close_serial_port",
  description: "Frees the device and keeps its log. It stays closed until open_serial_port.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  needs: () => "control",
  async run({ port }, context) {
    const board = await context.board(port);
    if (board.state === "lent") {
      throw new Error(
        `${escapeControls(board.label)} is lent, so it is not held now. Close it when it is back.`,
      );
    }
    await board.turns.stop();
    await board.close("closed", "It was closed.");
    context.reader.bookmark(board).told.gaps = board.gaps.count;
    return { text: `${escapeControls(board.label)}  state: closed  cursor: ${board.log.last}` };
  },
});
