import { delay } from "../lib/common/time.ts";

/** Repeats `load` while its view is open, one call at a time. */
export class Poller {
  #running?: AbortController;
  readonly #intervalMs: number;

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
  }

  /** Replaces what ran before. `load` must drop its answer once the signal is aborted. */
  async start(load: (stopped: AbortSignal) => Promise<void>): Promise<void> {
    this.stop();
    const { signal } = this.#running = new AbortController();
    while (!signal.aborted) {
      // The connection banner reports a server that is away, and the next round tries again.
      if (!document.hidden) await load(signal).catch(() => {});
      await delay(this.#intervalMs);
    }
  }

  stop(): void {
    this.#running?.abort();
  }
}
