/** The text of what a board said during a command or a wait. */
import { isAtLeast, levelOf } from "../analysis/levels.ts";
import { type Line, quoted } from "../analysis/line.ts";
import type { Board } from "../ports/board.ts";
import type { Response } from "../console/response.ts";
import { LineMatcher } from "../log/query/line_matcher.ts";
import type { PortLog } from "../log/port_log.ts";
import { byteLength, plural, shorten } from "../common/text.ts";
import { condensedNote, Condenser, NOTE_BYTES } from "./condense.ts";
import { crashLinesOf } from "../log/query/line_filter.ts";
import { readPage } from "./page.ts";
import type { Fact } from "./reply.ts";
import { search, type SearchResult } from "../log/query/search.ts";
import type { ToolContext } from "../session/call.ts";

/** Folding is slower than capture, so of a longer flood only the end and the trouble are folded. */
const FLOOD = { lines: 65_536, foldedLines: 2048, searchedLines: 131_072 };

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
  const room = maxBytes - NOTE_BYTES - byteLength(last.join(""));
  const condenser = new Condenser(room, {}, crashLinesOf(log));
  const add = (lines: Line[]): void => {
    const isPlain = lines.every(({ number, marker }) =>
      !marker && number > board.dialogue.lastOverlap
    );
    condenser.add((isPlain ? lines : answersIn(board, lines)).map((line) => ({ line, count: 1 })));
  };
  const { signal } = new AbortController();
  const isFlood = span.line - span.after > FLOOD.lines;
  const foldedAfter = isFlood ? span.line - FLOOD.foldedLines : span.after;
  const trouble = isFlood
    ? await troubleIn(log, span.after, foldedAfter, signal)
    : { matches: [], lost: 0 };
  add(trouble.matches);
  let lost = trouble.lost + span.line - foldedAfter;
  for await (const chunk of log.chunks(foldedAfter + 1, span.line, signal)) {
    lost -= chunk.length;
    add(chunk);
  }
  const condensed = condenser.finish();
  condensed.leftOut += foldedAfter - span.after - trouble.matches.length - trouble.lost;
  const missing = plural(lost + condensed.leftOut, "line");
  const notes = lost > 0
    ? [`(${missing} left out, of which ${lost} lost: not in the buffer or on disk)`]
    : condensedNote(condensed, span.after);
  return {
    cursor: span.line,
    lines: [...notes, ...withoutOuterBlanks([...condensed.lines, ...last])],
  };
}

/** The errors, warnings and gaps near the end of a flood, found without taking it apart. */
function troubleIn(
  log: PortLog,
  after: number,
  to: number,
  signal: AbortSignal,
): Promise<SearchResult> {
  const matters = (text: string): boolean =>
    text.startsWith("[GAP]") || isAtLeast(levelOf(text), "warning");
  const since = Math.max(after, to - FLOOD.searchedLines);
  return search(log, {
    since,
    to,
    matcher: new LineMatcher([/./], matters),
    maxResults: FLOOD.lines,
    signal,
  });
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
