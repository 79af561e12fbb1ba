import type { Kernel32 } from "./kernel32.ts";

const LINGER_MS = 1000;

/**
 * Timers on Windows tick about every 15 ms, which would stretch the gaps of paced typing and of a
 * reset. A 1 ms tick costs power, so it is asked for only while a port is being written to.
 */
export class FineTimers {
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly kernel: Kernel32) {}

  keep(): void {
    if (this.#timer === undefined) this.kernel.timeBeginPeriod(1);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), LINGER_MS);
  }

  end(): void {
    if (this.#timer !== undefined) this.kernel.timeEndPeriod(1);
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
