import { quoted } from "../analysis/line.ts";
import { sizeOf } from "../common/text.ts";
import type { Screen } from "../log/screen.ts";
import type { Body } from "../session/result.ts";
import { fitLines } from "./budget.ts";

const MAX_HIGHLIGHTS = 6;

export function showScreen({ rows, cursor, highlights }: Screen, maxBytes: number): Body {
  const marks = highlights.length > MAX_HIGHLIGHTS ? [] : highlights;
  // Device text stands only behind a bar, so a row that is highlighted in part is named with it.
  const notes = marks.map(({ row, text }) =>
    text === rows[row - 1].trim()
      ? `(row ${row} is highlighted)`
      : `(highlighted in row ${row}) ${quoted(text)}`
  );
  const lines = rows.length > 0 ? rows.map((row) => quoted(row)) : ["(the screen is blank)"];
  const shownNotes = sizeOf(notes) < maxBytes / 2 ? notes : [];
  return {
    facts: [`screen: row ${cursor.row} column ${cursor.column}`],
    lines: [...fitLines(lines, maxBytes - sizeOf(shownNotes)), ...shownNotes],
  };
}
