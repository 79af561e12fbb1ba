import type { Board } from "../ports/board.ts";
import type { Position } from "../console/pattern_scan.ts";
import { type Checkpoint, checkpointOf } from "../console/wait.ts";

/** How far one client has read on one port, and what it has been told. */
export class Bookmark {
  /** The raw offset up to which `exchange_bytes` has read. */
  rawOffset = 0;
  told: Checkpoint & { gaps: number } = { boot: 0, crash: 0, gaps: 0 };
  #position: Position = { line: 0 };

  constructor(private readonly board: Board) {}

  get position(): Position {
    const { line } = this.board.log.cleared;
    return this.#position.line < line ? { line } : this.#position;
  }

  /** Never moves back, or a later wait would match old text. */
  advance(position: Position): void {
    if (position.line >= this.#position.line) this.#position = position;
  }

  markAllTold(): void {
    this.told = { ...checkpointOf(this.board.log), gaps: this.board.gaps.count };
  }
}

/** One client's bookmarks. */
export class Reader {
  readonly #bookmarks = new WeakMap<Board, Bookmark>();

  bookmark(board: Board): Bookmark {
    if (!this.#bookmarks.has(board)) this.#bookmarks.set(board, new Bookmark(board));
    return this.#bookmarks.get(board)!;
  }
}
