import { z } from "zod";
import { escapeControls } from "../../common/text.ts";
import { FLASH } from "../control/flash_board.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

export const closeSerialPort: Tool = defineTool({
  name: "close_serial_port",
  description: "Frees the device and keeps its log. It stays closed until open_serial_port.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  needs: () => "control",
  async run({ port }, context) {
    const board = await context.board(port);
    // Only cancel_operation stops a flasher.
    if (board.turns.current?.name !== FLASH) await board.turns.stop();
    await board.close("closed", "It was closed.");
    context.reader.bookmark(board).told.gaps = board.gaps.count;
    const head = `${escapeControls(board.label)}  state: ${board.state}  cursor: ${board.log.last}`;
    return { text: board.state === "lent" ? `${head}\nIt stays closed when the loan ends.` : head };
  },
});
