import type { Crash } from "../analysis/crashes/crash.ts";
import { delay } from "../common/time.ts";
import type { Board } from "../ports/board.ts";
import type { Session } from "./session.ts";

/** In a flood of crashes, only so many are decoded ahead of a call in each pause. */
const AHEAD = { crashes: 20, pauseMs: 250 };

/** Decodes a session's crashes as they come, before a rebuild can replace the ELF. */
export class CrashWatcher {
  readonly #subscriptions = new Map<Board, () => void>();
  readonly #waiting = new Map<Board, Crash[]>();
  #isBusy = false;

  constructor(private readonly session: Session) {}

  /** Follows these boards, and no others. */
  watch(boards: readonly Board[]): void {
    for (const [board, unsubscribe] of this.#subscriptions) {
      if (boards.includes(board)) continue;
      unsubscribe();
      this.#subscriptions.delete(board);
      this.#waiting.delete(board);
    }
    for (const board of boards) {
      this.#subscriptions.getOrInsertComputed(board, () =>
        board.log.subscribe(({ events }) => {
          for (const event of events) if (event.type === "crash") this.#add(board, event.crash);
        }));
    }
  }

  #add(board: Board, crash: Crash): void {
    const waiting = this.#waiting.getOrInsert(board, []);
    if (waiting.push(crash) > AHEAD.crashes) waiting.shift();
    if (!this.#isBusy) this.#work();
  }

  async #work(): Promise<void> {
    this.#isBusy = true;
    // Listeners run inside capture.
    await delay(0);
    for (const [board, crashes] of this.#waiting) {
      this.#waiting.delete(board);
      if (this.session.elfFor(board)?.from !== "setting") continue;
      // The session may have ended, and then nobody waits for this.
      await this.session.crashesOf(board, crashes).catch(() => {});
      if (crashes.length === AHEAD.crashes) await delay(AHEAD.pauseMs);
    }
    this.#isBusy = false;
  }
}
