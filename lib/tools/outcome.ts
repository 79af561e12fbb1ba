/** The text of what a board said during a command or a wait. */
import { isAtLeast, levelOf } from "../analysis/levels.ts";
import { type Line, quoted } from "../analysis/line.ts";
import type { Board } from "../board/board.ts";
import type { Response } from "../board/command.ts";
import { byteLength, plural, shorten } from "../common/text.ts";
import { condensedNote, Condenser, NOTE_BYTES } from "./condense.ts";
import { crashLinesOf } from "./line_filter.ts";
import { readPage } from "./page.ts";
import type { Fact } from "./reply.ts";
import type { ToolContext } from "./tool_context.ts";

/** A wait looks through at most this many of its lines for what to show. */
const MAX_CONDENSED_LINES = 131_072;
/** Folding is slower than capture, so of a longer flood only the end and the trouble are folded. */
const FLOOD = { lines: 65_536, foldedLines: 4096 };

export interface Shown {
  lines: string[];
  /** The last line that the text accounts for. */
  cursor: number;
}

type Span = Pick<Response, "after" | "line" | "unfinished">;

/** Without echoes, prompts and the markers of the caller's own writes. */
function answersIn(board: Board, lines: Line[]): Line[] {
  const { dialogue } = board;
  return lines.flatMap((line) => {
    if (line.marker) return /^\[(?:TX|RST)\]/.test(line.text) ? [] : [line];
    return dialogue.shown(line) ?? [];
  });
}

function unfinishedLine({ unfinished }: Span, maxBytes: number): string[] {
  return unfinished === "" ? [] : [shorten(quoted(unfinished), maxBytes / 2)];
}

/** A command's response: oldest first, never folded, cut with a cursor to go on from. */
export async function showResponse(
  board: Board,
  response: Response,
  maxBytes: number,
): Promise<Shown> {
  const { exitTag } = response;
  const exitLine = exitTag && new RegExp(`${exitTag}\\d+$`);
  const last = unfinishedLine(response, maxBytes);
  const page = await readPage(board.log, {
    since: response.after,
    to: response.line,
    maxBytes: maxBytes - byteLength(last.join("")),
    style: {},
    signal: new AbortController().signal,
    select: (lines) =>
      answersIn(board, lines).flatMap((line) => {
        if (!exitLine || !exitLine.test(line.text)) return [line];
        const text = line.text.replace(exitLine, "");
        return text === "" ? [] : [{ ...line, text }];
      }),
  });
  const more = response.line - page.cursor;
  const { lines, cursor } = page;
  if (more > 0) {
    return {
      cursor,
      lines: [...lines, `(${plural(more, "more line")}: get_recent_logs since=${cursor})`],
    };
  }
  return { cursor, lines: withoutOuterBlanks([...lines, ...last]) };
}

/** What came during a wait, folded if there is too much of it. */
export async function showWait(board: Board, span: Span, maxBytes: number): Promise<Shown> {
  const { log } = board;
  const last = unfinishedLine(span, maxBytes);
  const isInCrash = crashLinesOf(log);
  const condenser = new Condenser(maxBytes - NOTE_BYTES - byteLength(last.join("")), {}, isInCrash);
  const foldedAfter = span.line - span.after > FLOOD.lines ? span.line - FLOOD.foldedLines : 0;
  const matters = ({ number, marker, text }: Line): boolean =>
    number > foldedAfter || marker || isInCrash(number) || isAtLeast(levelOf(text), "warning");
  let passedOver = 0;
  const from = Math.max(span.after, span.line - MAX_CONDENSED_LINES);
  let found = 0;
  for await (const chunk of log.chunks(from + 1, span.line, new AbortController().signal)) {
    found += chunk.length;
    const isPlain = chunk[0].number > board.dialogue.lastOverlap &&
      !chunk.some(({ marker }) => marker);
    const answers = isPlain ? chunk : answersIn(board, chunk);
    const kept = answers.filter(matters);
    passedOver += answers.length - kept.length;
    condenser.add(kept.map((line) => ({ line, count: 1 })));
  }
  const condensed = condenser.finish();
  const lost = span.line - from - found;
  condensed.leftOut += from - span.after + passedOver;
  const notes = lost > 0
    ? [
      `(${
        plural(lost + condensed.leftOut, "line")
      } left out, of which ${lost} lost: not in the buffer or on disk)`,
    ]
    : condensedNote(condensed, span.after);
  return {
    cursor: span.line,
    lines: [...notes, ...withoutOuterBlanks([...condensed.lines, ...last])],
  };
}

function withoutOuterBlanks(lines: string[]): string[] {
  const isText = (line: string): boolean => line !== quoted("");
  return lines.slice(Math.max(0, lines.findIndex(isText)), lines.findLastIndex(isText) + 1);
}

/** The lines that the client had not read when its write at `marker` passed over them. */
export function unreadFact(context: ToolContext, board: Board, marker: number): Fact {
  const { line } = context.reader.bookmark(board).position;
  // A reset turns the standing prompt into a line, which is no news.
  const [latest] = board.log.buffer.lines(marker - 1, marker - 1);
  const count = marker - 1 - line - Number(/^\S*[#$>] $/.test(latest?.text ?? ""));
  return count > 0 && `unread: ${count} (since=${line})`;
}

export function responseFacts({ exit, exitTag, echoDiffers }: Response): Fact[] {
  return [exitTag && `exit: ${exit ?? "unknown"}`, echoDiffers && "echo: differs"];
}
