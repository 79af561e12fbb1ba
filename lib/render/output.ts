/** The text of what a board said during a command or a wait. */
import { crashLinesOf } from "../analysis/crashes/crash.ts";
import { isAtLeast, levelOf } from "../analysis/levels.ts";
import { formatMarker, isPersonsMarker, type Line, quoted } from "../analysis/line.ts";
import { byteLength, plural, shorten } from "../common/text.ts";
import { UNBOUNDED } from "../common/waiting.ts";
import type { Position } from "../console/pattern_scan.ts";
import type { Caveat, Response, Silence } from "../console/response.ts";
import type { WaitResult } from "../console/wait.ts";
import type { Log } from "../log/log.ts";
import { dumpRemover } from "../log/query/dump_lines.ts";
import { LineMatcher } from "../log/query/line_matcher.ts";
import { search, type SearchResult } from "../log/query/search.ts";
import type { Board } from "../ports/board.ts";
import type { Unread } from "../session/bookmark.ts";
import type { Fact } from "../session/result.ts";
import { type Condensed, condensedNote, Condenser, NOTE_BYTES } from "./condense.ts";
import type { LineStyle } from "./line_text.ts";
import { readPage } from "./page.ts";

/** Folding is slower than capture, so of a longer flood only the end and the trouble are folded. */
const FLOOD = { lines: 65_536, foldedLines: 2048, searchedLines: 131_072 };

export interface Shown {
  lines: string[];
  /** The last line that the text accounts for. */
  cursor: number;
}

interface Span extends Pick<Response, "after" | "line" | "unfinished"> {
  /** A marker that the reply says in its own words. */
  omitted?: number;
}

/** Without echoes, prompts and the markers of the sessions' writes. */
function answersIn(board: Board, lines: Line[]): Line[] {
  const { dialogue } = board;
  return lines.flatMap((line) => {
    if (isPersonsMarker(line)) return [line];
    if (line.marker) return line.marker === "TX" || line.marker === "RST" ? [] : [line];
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
  const last = unfinishedLine(response, maxBytes);
  const withoutDumps = dumpRemover(board.log);
  const page = await readPage(board.log, {
    since: response.after,
    to: response.line,
    maxBytes: maxBytes - byteLength(last.join("")),
    style: {},
    select: (lines) => withoutDumps(answersIn(board, lines)),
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
export async function showWait(
  board: Board,
  span: Span,
  maxBytes: number,
  isBrief?: boolean,
): Promise<Shown> {
  const last = unfinishedLine(span, maxBytes);
  const room = maxBytes - byteLength(last.join(""));
  const { notes, lines } = await condenseWait(board, span, room, {}, isBrief);
  return { cursor: span.line, lines: [...notes, ...withoutOuterBlanks([...lines, ...last])] };
}

/** The same without the unfinished line. */
export async function condenseWait(
  board: Board,
  waited: Span,
  maxBytes: number,
  style: LineStyle,
  isBrief?: boolean,
): Promise<Condensed & { notes: string[] }> {
  const { log } = board;
  const hasMoved = waited.after < log.movedStart && log.movedStart <= waited.line;
  const span = hasMoved ? { ...waited, after: log.movedStart } : waited;
  const isInCrash = crashLinesOf(log.knownEvents.crashes);
  const condenser = new Condenser(maxBytes - NOTE_BYTES, style, isInCrash, isBrief);
  // A wait that has matched ends at the line that it was for.
  const withoutDumps = dumpRemover(log, isBrief ? span.line : undefined);
  const add = (lines: Line[]): void => {
    const isPlain = lines.every(({ number, marker }) =>
      !marker && number > board.dialogue.lastOverlap
    );
    const shown = isPlain
      ? lines
      : answersIn(board, lines).filter(({ number }) => number !== span.omitted);
    condenser.add(withoutDumps(shown).map((line) => ({ line, count: 1 })));
  };
  const isFlood = span.line - span.after > FLOOD.lines;
  const foldedAfter = isFlood ? span.line - FLOOD.foldedLines : span.after;
  const trouble = isFlood
    ? await troubleIn(log, span.after, foldedAfter)
    : { matches: [], lost: 0 };
  add(trouble.matches);
  let lost = trouble.lost + span.line - foldedAfter;
  for await (const chunk of log.chunks(foldedAfter + 1, span.line)) {
    lost -= chunk.length;
    add(chunk);
  }
  const condensed = condenser.finish();
  condensed.leftOut += foldedAfter - span.after - trouble.matches.length - trouble.lost;
  const missing = plural(lost + condensed.leftOut, "line");
  const notes = lost > 0
    ? [`(${missing} left out, of which ${lost} lost: not in the buffer or on disk)`]
    : condensedNote(condensed, span.after);
  return { ...condensed, notes };
}

/** The errors, warnings and gaps near the end of a flood, found without taking it apart. */
function troubleIn(log: Log, after: number, to: number): Promise<SearchResult> {
  const matters = (text: string): boolean =>
    text.startsWith(formatMarker("GAP", "")) || isAtLeast(levelOf(text), "warning");
  const since = Math.max(after, to - FLOOD.searchedLines);
  return search(log, {
    since,
    to,
    matcher: new LineMatcher([/./], matters),
    maxResults: FLOOD.lines,
    time: UNBOUNDED,
  });
}

function withoutOuterBlanks(lines: string[]): string[] {
  const isText = (line: string): boolean => line !== quoted("");
  return lines.slice(Math.max(0, lines.findIndex(isText)), lines.findLastIndex(isText) + 1);
}

export function unreadFact({ count, since }: Unread): Fact {
  return count > 0 && `unread: ${count} (since=${since})`;
}

/** Where reading goes on. A match in the unfinished line must not match again. */
export function positionAfter(cursor: number, { match }: WaitResult): Position {
  return { line: cursor, seen: match && match.line > cursor ? match.end.seen : undefined };
}

const SILENCES: Record<Silence, string> = {
  printing: "the board is still printing; go on with wait_for_output",
  answered: "the board echoed or printed this and was then silent; it may be busy or hung",
  echoed: "the board echoed the command and was then silent; it may be busy or hung",
  nothing: "no byte at all came back; the board may be hung, off, or at another baud rate",
};

const CAVEATS: Record<Caveat, string> = {
  unawaited: "sent; the answer was not waited for",
  empty: "the answer is empty",
  ahead: "an earlier command had not ended, so its output may be in this reply",
  dropped:
    "the board was busy and never echoed this, so it has probably not run; its prompt is back",
  lineFeed: 'if it ends lines only at CR, send "" with eol=cr; later commands then get CR',
  tab: "the board took a TAB for completion or dropped it, so the line did not arrive as written",
};

export function responseFacts({ exit, exitTag, echoDiffers, waitsForInput }: Response): Fact[] {
  return [
    waitsForInput && "waits for input",
    exitTag && `exit: ${exit ?? "unknown"}`,
    echoDiffers && "echo: differs",
  ];
}

export function responseNotes({ ended, silence, caveats = [], joinedTo }: Response): string[] {
  return [
    joinedTo &&
    `the board may have read this after ${JSON.stringify(shorten(joinedTo, 80))}, ` +
      "left by a write that was cut short",
    silence && SILENCES[silence],
    ...caveats.map((caveat) => CAVEATS[caveat]),
    ended === "running" && "go on with wait_for_output",
  ].flatMap((note) => note ? `(${note})` : []);
}
