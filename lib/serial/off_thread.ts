/** A call that took longer to fail is not made again. */
const QUICK_FAILURE_MS = 1000;

/**
 * Makes a system call on another thread, since one that waits for a USB device takes seconds when
 * the device's CPU is halted. That thread's error code is out of reach, so a quick failure is
 * repeated `here` to learn it, and a slow one gives `timedOut`. A negative result is a failure.
 */
export async function offThread(
  elsewhere: () => Promise<number>,
  here: () => number,
  timedOut: number,
): Promise<number> {
  const started = performance.now();
  const result = await elsewhere();
  if (result >= 0) return result;
  return performance.now() - started < QUICK_FAILURE_MS ? here() : timedOut;
}
