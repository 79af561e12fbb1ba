/** A timer that fires this much too late shows that the thread was busy. */
const LATE_MS = 20;
/** Long enough for what arrived during the busy spell to be read. */
const CATCH_UP_MS = 5;

/** What bounds a piece of work: the caller's cancel, and the time that its call has left. */
export interface TimeBound {
  readonly signal: AbortSignal;
  readonly remainingMs: number;
}

export const UNBOUNDED: TimeBound = { signal: new AbortController().signal, remainingMs: Infinity };

/**
 * A timer for judging silence. After a busy spell, timers run before the input that came
 * meanwhile, so a late one gives way to that input first. Returns the way to cancel it.
 */
export function afterInput(ms: number, work: () => void): () => void {
  const due = performance.now() + ms;
  let timer = setTimeout(() => {
    if (performance.now() - due < LATE_MS) work();
    else timer = setTimeout(work, CATCH_UP_MS);
  }, Math.max(0, ms));
  return () => clearTimeout(timer);
}

/**
 * Waits for the callback that it hands to `subscribe`, for a signal to abort, or for `ms`.
 * `subscribe` may return the way to unsubscribe. True if the callback came first. Never rejects.
 */
export function nextEvent(
  subscribe: (wake: () => void) => unknown,
  { ms = Infinity, signals = [] }: { ms?: number; signals?: readonly AbortSignal[] },
): Promise<boolean> {
  if (signals.some(({ aborted }) => aborted)) return Promise.resolve(false);
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const giveUp = (): void => resolve(false);
  const unsubscribe = subscribe(() => resolve(true));
  const cancelTimer = ms < Infinity ? afterInput(ms, giveUp) : undefined;
  for (const signal of signals) signal.addEventListener("abort", giveUp);
  return promise.finally(() => {
    for (const signal of signals) signal.removeEventListener("abort", giveUp);
    cancelTimer?.();
    if (typeof unsubscribe === "function") unsubscribe();
  });
}

/** Waits until `work` settles, but at most `ms`. False if time ran out. Never rejects. */
export function settlesWithin(
  ms: number,
  work: Promise<unknown>,
  ...signals: AbortSignal[]
): Promise<boolean> {
  return nextEvent((wake) => work.then(wake, wake), { ms, signals });
}

/** Waits for the callback that it hands to `start`, or rejects with the signal's reason. */
export async function untilCalled(
  signal: AbortSignal,
  start: (done: () => void) => unknown,
): Promise<void> {
  if (!await nextEvent(start, { signals: [signal] })) throw signal.reason;
}

/** How long a wait may block, and what its end is called if nothing comes before that. */
export function boundedWait(
  wantedMs: number,
  limitMs: number = Infinity,
): { ms: number; ended: "timeout" | "running" } {
  return wantedMs > limitMs
    ? { ms: limitMs, ended: "running" }
    : { ms: wantedMs, ended: "timeout" };
}
