import type * as Xterm from "@xterm/headless";
import { escapeControls } from "../common/text.ts";
import { masked } from "./capture/secrets.ts";
import type { PortLog } from "./port_log.ts";

/** A serial line tells no size, so programs assume this one unless they are told another. */
const USUAL = { rows: 24, cols: 80 };
/** A cursor sent further than this is asking where the edge is. */
const LARGEST = { rows: 200, cols: 400 };
const REPLAYED_BYTES = 256 * 1024;

export interface Screen {
  /** Without the blank rows at the end. */
  rows: string[];
  /** From 1. */
  cursor: { row: number; column: number };
  /** The text in reverse video, which is how a menu shows its choice. */
  highlights: { row: number; text: string }[];
}

/** What a terminal shows after the port's latest bytes. */
export async function readScreen(log: PortLog): Promise<Screen> {
  // The package names a module file that it does not have, which the bundler would look for.
  const { default: xterm }: { default: typeof Xterm } = await import(
    "@xterm/headless/lib-headless/xterm-headless.js"
  );
  const bytes = log.raw.slice(log.raw.end - REPLAYED_BYTES);
  const text = new TextDecoder(log.encoding).decode(bytes);
  const terminal = new xterm.Terminal({
    ...sizeFor(text),
    scrollback: 0,
    // Much firmware ends its lines with LF alone.
    convertEol: !text.includes("\r\n"),
    allowProposedApi: true,
    logLevel: "off",
  });
  try {
    await new Promise<void>((done) => terminal.write(text, done));
    const buffer = terminal.buffer.active;
    const shown = (text: string): string => escapeControls(masked(text, log.secrets.lasting));
    const lines = Array.from({ length: terminal.rows }, (_, row) => buffer.getLine(row)!);
    const rows = lines.map((line) => shown(line.translateToString().trimEnd()));
    const highlights = lines.flatMap((line, index) => {
      const columns = Array.from({ length: terminal.cols }, (_, column) => column)
        .filter((column) => line.getCell(column)!.isInverse());
      const text = line.translateToString(true, columns[0] ?? 0, (columns.at(-1) ?? -1) + 1).trim();
      return text === "" ? [] : [{ row: index + 1, text: shown(text) }];
    });
    return {
      rows: rows.slice(0, rows.findLastIndex((row) => row !== "") + 1),
      cursor: { row: buffer.cursorY + 1, column: buffer.cursorX + 1 },
      highlights,
    };
  } finally {
    terminal.dispose();
  }
}

/** Large enough for every place that the text sends the cursor to. */
function sizeFor(text: string): typeof USUAL {
  let { rows, cols } = USUAL;
  for (const [, row, column] of text.matchAll(/\x1b\[(\d+);(\d+)[Hf]/g)) {
    if (Number(row) > LARGEST.rows || Number(column) > LARGEST.cols) continue;
    [rows, cols] = [Math.max(rows, Number(row)), Math.max(cols, Number(column))];
  }
  return { rows, cols };
}
