/** Milliseconds since 1970. Passed in, so that tests can cross midnight. */
export type Clock = () => number;

/** Resolves after `ms`, or rejects with the signal's reason. */
export function delay(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Lets long work share the event loop with other calls, and notice that it was cancelled. */
export class TimeSlicer {
  #since = performance.now();

  constructor(private readonly signal: AbortSignal) {}

  async yieldIfDue(): Promise<void> {
    this.signal.throwIfAborted();
    if (performance.now() - this.#since < 15) return;
    await delay(0, this.signal);
    this.#since = performance.now();
  }
}

function pad(value: number, width: number = 2): string {
  return String(value).padStart(width, "0");
}

/** `YYYY-MM-DD` in local time. */
export function formatDay(time: number): string {
  const date = new Date(time);
  return `${pad(date.getFullYear(), 4)}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;
}

/** `HH:MM:SS.mmm` in local time. */
export function formatTimeOfDay(time: number): string {
  const date = new Date(time);
  const seconds = `${pad(date.getSeconds())}.${pad(date.getMilliseconds(), 3)}`;
  return `${pad(date.getHours())}:${pad(date.getMinutes())}:${seconds}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return `${(ms / 3_600_000).toFixed(1)} h`;
}
