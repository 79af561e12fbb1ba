import { z } from "zod";
import { escapeControls } from "../../common/text.ts";
import { FLASH } from "../../operations/flash.ts";
import { plainResult } from "../../session/result.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

export const closeSerialPort: Tool = defineTool({
  name: "close_serial_port",
  description: "Frees the device and keeps its log. It stays closed until open_serial_port.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  async run({ port }, call) {
    // Naming a port would otherwise open it, and may reset what the caller wants left alone.
    const unopened = port && !call.findBoard(port) &&
      await call.registry.scanner.findUnopened(call.session, port);
    if (unopened) return plainResult({ lines: [`${unopened.info.path} has not been opened.`] });
    const board = await call.board(port);
    const gaps = board.capture.gaps.count;
    call.session.wants.set(board, false);
    const writer = call.session.otherWriterOn(board);
    if (writer && !writer.wants.has(board)) call.registry.want(board, writer);
    const others = call.registry.usersOf(board).map(({ name }) => escapeControls(name)).join(", ");
    if (!others) {
      // Only cancel_operation stops a flasher.
      if (board.turns.current?.name !== FLASH) await board.turns.stop();
      await board.close("closed", "It was closed.");
    }
    const note = others
      ? `It stays open for ${others}. To free it for a flasher, use flash_board or uartlens lend.`
      : board.state === "lent" && "It stays closed when the loan ends.";
    const facts = [`state: ${board.state}`, `cursor: ${board.log.last}`];
    const ownGaps = board.capture.gaps.count - gaps;
    return { ...plainResult({ facts, lines: note ? [note] : [] }, board), ownGaps };
  },
});
