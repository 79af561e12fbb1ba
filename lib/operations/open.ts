import type { Board } from "../ports/board.ts";
import type { SerialOptions, SerialPortInfo } from "../serial/serial_like.ts";
import { describeOptions } from "../serial/wire_time.ts";

/** Opens a board or changes its settings. `touches` says that the rate enters its bootloader. */
export async function openBoard(
  board: Board,
  info: SerialPortInfo,
  changes: Partial<SerialOptions>,
  touches: boolean,
): Promise<void> {
  const { options: before, state } = board;
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  await board.open(info, Object.fromEntries(given));
  if (state === "open" && board.options !== before) {
    board.log.mark("PORT", describeOptions(board.options).join(" "));
  }
  if (!touches) return;
  board.log.mark("RST", "opened at 1200 baud");
  // The approval was for this once. A reconnect at 1200 baud would enter the bootloader again.
  board.revertAfterGap({ ...board.options, baudRate: before.baudRate });
}
