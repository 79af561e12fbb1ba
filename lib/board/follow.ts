import type { LineBatch } from "../analysis/line.ts";
import { prefixLines } from "../capture/history_format.ts";
import { escapeControls, plural } from "../common/text.ts";
import type { Bench } from "./bench.ts";
import type { Board } from "./board.ts";

const RECENT_LINES = 10;
const MAX_QUEUED_BYTES = 8 * 1024 * 1024;
const UNFINISHED_EVERY_MS = 100;

/** The log of one board, or of all, as plain text. A slow reader loses lines, and is told so. */
export function followBoards(bench: Bench, only?: Board): ReadableStream<Uint8Array> {
  const cleanUps: (() => void)[] = [];
  const start = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
    const followed = new Set<Board>();
    const print = (text: string): void => controller.enqueue(new TextEncoder().encode(text));
    let dropped = 0;
    /** The unfinished line that the output ends in. */
    let open = "";
    const show = (board: Board, { text, count }: LineBatch): void => {
      if (controller.desiredSize! <= 0) return void (dropped += count);
      const name = followed.size > 1 ? `${escapeControls(board.alias ?? board.path)} | ` : "";
      if (name) text = prefixLines(text, name);
      if (dropped > 0) {
        text = `[GAP] ${plural(dropped, "line")} skipped: this reader is too slow\n${text}`;
      }
      print(text.startsWith(open) ? text.slice(open.length) : `\n${text}`);
      [open, dropped] = ["", 0];
    };
    const followNew = (): void => {
      const added = (only ? [only] : bench.boards).filter((board) => !followed.has(board));
      for (const board of added) followed.add(board);
      for (const board of added) {
        for (const batch of board.log.buffer.batches(board.log.last - RECENT_LINES + 1)) {
          show(board, batch);
        }
        cleanUps.push(board.log.subscribe(({ batch }) => batch && show(board, batch)));
      }
    };
    const timer = setInterval(() => {
      const [board] = followed;
      const unfinished = followed.size === 1 && controller.desiredSize! > 0
        ? board.log.unfinished
        : "";
      if (unfinished.length <= open.length || !unfinished.startsWith(open)) return;
      print(unfinished.slice(open.length));
      open = unfinished;
    }, UNFINISHED_EVERY_MS);
    cleanUps.push(bench.onChange(followNew), () => clearInterval(timer));
    followNew();
  };
  return new ReadableStream(
    { start, cancel: () => cleanUps.forEach((cleanUp) => cleanUp()) },
    new ByteLengthQueuingStrategy({ highWaterMark: MAX_QUEUED_BYTES }),
  );
}
