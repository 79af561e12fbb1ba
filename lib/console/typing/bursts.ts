/**
 * Which consoles take several characters at once. An echo cannot show that by itself: firmware
 * that polls a one-byte register echoes at once too, and drops a burst whenever it is busy.
 */
import type { ConsolePort } from "../console_port.ts";
import { isAtLinuxEditor } from "../linux_editor.ts";
import { PASTE_PROMPT, PYTHON_PROMPT } from "../prompts.ts";

/** Other firmware uses these prompts too, so the banner must be among its boot's first lines. */
const U_BOOT = { prompts: ["=> ", "U-Boot> "], banner: /^U-Boot (?:SPL )?\d{4}\./, lines: 60 };

/** Linux and Python buffer their input, and U-Boot's own tests send it 16 characters at a time. */
export function takesBursts(board: ConsolePort): boolean {
  if (board.dialogue.dropsBursts || board.charDelayMs !== undefined) return false;
  const isPython = [PYTHON_PROMPT, PASTE_PROMPT].includes(board.log.unfinished);
  return isPython || isAtLinuxEditor(board) || isAtUBoot(board);
}

function isAtUBoot({ log: { unfinished, timeline, buffer } }: ConsolePort): boolean {
  const boot = timeline.boots.at(-1);
  if (!boot || !U_BOOT.prompts.includes(unfinished)) return false;
  return buffer.lines(boot.line, boot.line + U_BOOT.lines).some(({ text }) =>
    U_BOOT.banner.test(text)
  );
}
