import type { RpcContext } from "../common/rpc.ts";
import { escapeControls, shorten } from "../common/text.ts";
import { quoted } from "../analysis/line.ts";
import type { FlasherResult, Program, Programs } from "../operations/flash.ts";

const LAST_LINES = 3;

export const FLASHER_GOES_ON = "busy: the host ended during the flash, and the flasher goes on. " +
  "Do not flash again. Once it has ended, the next reply gives its result.";

/**
 * A session's flashers. A board that is half flashed may not start again, so they outlast a host
 * that exits, as when the person closes another editor's window.
 */
export class LastingFlashers {
  /** Each resolves with the lines that tell its result. */
  readonly #running = new Set<Promise<string[]>>();

  /** `closed` aborts when the session ends. */
  constructor(private readonly programs: Programs, private readonly closed: AbortSignal) {}

  /** Defined while any runs. */
  get ended(): Promise<string[]> | undefined {
    if (this.#running.size === 0) return undefined;
    return Promise.all(this.#running).then((results) => results.flat());
  }

  /** `hostHasExited` tells a cancel from the end of the host that asked for the flash. */
  run(
    program: Program,
    { signal, emit }: RpcContext<string>,
    hostHasExited: () => boolean,
  ): Promise<FlasherResult> {
    signal.throwIfAborted();
    const cancelled = new AbortController();
    // A broken link aborts its calls before it says that it is broken.
    signal.addEventListener("abort", () => setTimeout(() => hostHasExited() || cancelled.abort()));
    const stopped = AbortSignal.any([cancelled.signal, this.closed]);
    const running = this.programs.runFlasher(program, { signal: stopped, emit });
    const told = running.then(describe, () => []).finally(() => this.#running.delete(told));
    this.#running.add(told);
    return running;
  }
}

function describe({ status: { code, signal }, lines }: FlasherResult): string[] {
  return [
    `The flasher that outlasted the host ended with ${signal ?? `exit code ${code}`}.`,
    ...lines.slice(-LAST_LINES).map((line) => quoted(shorten(escapeControls(line), 100))),
  ];
}
