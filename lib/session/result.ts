import type { Crash } from "../analysis/timeline.ts";
import type { Position } from "../console/pattern_scan.ts";
import type { LineRange } from "../log/query/line_range.ts";
import type { Board } from "../ports/board.ts";

/** A fact that does not apply is left out by being falsy. */
export type Fact = string | false | 0 | undefined;

/** A result as text, and how far that text takes its reader. */
export interface Body {
  /** For the first line. */
  facts?: Fact[];
  lines: string[];
  isError?: boolean;
  /** The session's read position and raw offset move here once the reply is delivered. */
  read?: Position;
  rawRead?: number;
  /** The same for each port of a reply about several. */
  alsoRead?: Map<Board, Position>;
}

/** What a tool returns. It changes nothing in the session until its reply has been delivered. */
export interface Result {
  /** The port that it is about. The reply then names it, and tells its news. */
  board?: Board;
  /** What the reply names in place of a port. */
  label?: string;
  /** The same for each port of a reply about several, whose news stands behind `name`. */
  ports?: readonly (Pick<Result, "board" | "covers"> & { name: string })[];
  /** The crash that ended the work, which the news shows at more length. */
  endedBy?: Crash;
  /** The marker of its write. A crash or a boot before that is not its doing. */
  wroteAt?: number;
  /** The body itself tells of the boots and crashes in these lines. */
  covers?: LineRange & { only?: "crashes" };
  /** How many of the new gaps the call has made on purpose. */
  ownGaps?: number;
  /** It reads logs and changes nothing, so it may be called any number of times. */
  show(maxBytes: number): Body | Promise<Body>;
}

/** What the client gets. */
export interface Reply {
  text: string;
  isError?: boolean;
}

/** A result that is short whatever the room. */
export function plainResult(body: Body, board?: Board): Result {
  return { board, show: () => body };
}
