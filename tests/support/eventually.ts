import { delay } from "../../lib/common/time.ts";

/** Retries until `check` neither throws nor returns false. The limit only stops a hang. */
export async function eventually<T>(check: () => T | Promise<T>, limitMs = 20_000): Promise<T> {
  const deadline = performance.now() + limitMs;
  for (;;) {
    try {
      const result = await check();
      if (result === false) throw new Error(`Still false: ${check}`);
      return result;
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await delay(10);
  }
}
