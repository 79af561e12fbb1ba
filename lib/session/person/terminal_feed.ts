import { nextEvent } from "../../common/waiting.ts";
import type { Board } from "../../ports/board.ts";

/** Enough earlier output to fill a screen, and some to scroll back to. */
const REPLAY_BYTES = 16 * 1024;
const CHUNK_BYTES = 64 * 1024;
const LINE_FEED = 0x0a;
/** Strings for the terminal program itself, which can set its title or fill the clipboard. */
const COMMAND_STRING = /\x1b[\]PX^_][^\x07\x1b\n]{0,4096}(?:\x07|\x1b\\)?|[\x05\x80-\x9f]/g;
const UNENDED_STRING = /\x1b(?:[\]PX^_][^\x07\x1b\n]{0,4096}\x1b?)?$/;

/** A board's output for a terminal. A reader that falls behind skips ahead, and is told so. */
export async function* terminalFeed(board: Board, ended: AbortSignal): AsyncGenerator<string> {
  const { log } = board;
  const { raw } = log;
  let offset = Math.max(raw.start, raw.end - REPLAY_BYTES);
  if (offset > 0) offset += raw.slice(offset).indexOf(LINE_FEED) + 1;
  const decoder = new TextDecoder(log.encoding);
  let unended = "";
  let wasOpen = true;
  while (!ended.aborted) {
    const isOpen = board.state === "open";
    if (offset < raw.start) {
      const skipped = raw.start - offset;
      offset = raw.start;
      yield notice(`${skipped} bytes were skipped here. The log has them.`);
    } else if (offset < raw.end) {
      const bytes = raw.slice(offset, offset + CHUNK_BYTES);
      offset += bytes.length;
      const text = unended + decoder.decode(bytes, { stream: true });
      unended = UNENDED_STRING.exec(text)?.[0] ?? "";
      yield withoutCommandStrings(text.slice(0, text.length - unended.length));
    } else if (isOpen !== wasOpen) {
      wasOpen = isOpen;
      yield notice(isOpen ? "The port is open again." : "The port is not open.");
    } else {
      await nextEvent((wake) => {
        const stops = [log.subscribe(wake), board.onChange(wake)];
        return () => stops.forEach((stop) => stop());
      }, { signals: [ended] });
    }
  }
}

/** An ESC that begins nothing goes too, or it could join what follows a string that was removed. */
function withoutCommandStrings(text: string): string {
  return text.replace(/\x1b(?![ -~])/g, "").replace(COMMAND_STRING, "");
}

function notice(text: string): string {
  return `\r\n[uartlens: ${text}]\r\n`;
}
