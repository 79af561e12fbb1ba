import type { LineBatch } from "../analysis/line.ts";
import { escapeControls, plural } from "../common/text.ts";
import type { PortRegistry } from "./port_registry.ts";
import type { Board } from "./board.ts";

const MAX_QUEUED_BYTES = 8 * 1024 * 1024;
const CATCH_UP_EVERY_MS = 100;

export interface FollowOptions {
  /** Without it every board is followed, those that join later too. */
  only?: Board;
  /** How many lines from before the start are shown. */
  recentLines: number;
}

/** The logs as plain text, until `ended` aborts. A slow reader loses lines, and is told so. */
export function followBoards(
  registry: PortRegistry,
  ended: AbortSignal,
  { only, recentLines }: FollowOptions,
): ReadableStream<Uint8Array> {
  const cleanUps: (() => void)[] = [];
  const cancel = (): void => cleanUps.splice(0).forEach((cleanUp) => cleanUp());
  const start = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
    const output = new Output(controller);
    const followed = new Set<Board>();
    const show = ({ alias, path }: Board, { text, count }: LineBatch): void => {
      const name = `${escapeControls(alias ?? path)} | `;
      output.addLines(followed.size > 1 ? text.replace(/^(?=[^])/gm, () => name) : text, count);
    };
    const followNew = (): void => {
      const added = (only ? [only] : registry.boards).filter((board) => !followed.has(board));
      for (const board of added) followed.add(board);
      for (const board of added) {
        const { log } = board;
        const from = Math.max(1, log.last - recentLines + 1);
        for (const batch of log.buffer.batches(from)) show(board, batch);
        cleanUps.push(log.subscribe(({ batch }) => batch && show(board, batch)));
      }
    };
    const timer = setInterval(() => {
      const [board] = followed;
      output.catchUp(followed.size === 1 ? board.log.unfinished : "");
    }, CATCH_UP_EVERY_MS);
    const end = (): void => {
      cancel();
      output.close();
    };
    ended.addEventListener("abort", end);
    cleanUps.push(
      registry.onChange(followNew),
      () => clearInterval(timer),
      () => ended.removeEventListener("abort", end),
    );
    followNew();
    if (ended.aborted) end();
  };
  return new ReadableStream(
    { start, cancel },
    new ByteLengthQueuingStrategy({ highWaterMark: MAX_QUEUED_BYTES }),
  );
}

/** Text for a terminal, where an unfinished line is shown once and completed in place. */
class Output {
  #dropped = 0;
  /** The unfinished line that the output ends in. */
  #open = "";

  constructor(private readonly controller: ReadableStreamDefaultController<Uint8Array>) {}

  addLines(text: string, count: number): void {
    if (this.controller.desiredSize! <= 0) return void (this.#dropped += count);
    this.#tellOfGap();
    this.#printLines(text);
  }

  /** Shows what no new line would bring out: a gap at the end of a flood, a prompt. */
  catchUp(unfinished: string): void {
    if (this.controller.desiredSize! <= 0) return;
    this.#tellOfGap();
    if (unfinished.length <= this.#open.length || !unfinished.startsWith(this.#open)) return;
    this.#print(unfinished.slice(this.#open.length));
    this.#open = unfinished;
  }

  close(): void {
    this.#tellOfGap();
    this.controller.close();
  }

  #tellOfGap(): void {
    if (this.#dropped === 0) return;
    this.#printLines(`[GAP] ${plural(this.#dropped, "line")} skipped: this reader is too slow\n`);
    this.#dropped = 0;
  }

  #printLines(text: string): void {
    this.#print(text.startsWith(this.#open) ? text.slice(this.#open.length) : `\n${text}`);
    this.#open = "";
  }

  #print(text: string): void {
    this.controller.enqueue(new TextEncoder().encode(text));
  }
}
