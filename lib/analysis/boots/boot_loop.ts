import { formatDuration } from "../../common/time.ts";
import type { Boot } from "./boot.ts";

const FEWEST_BOOTS = 3;
/** A board that stays up longer than this is not looping. */
const LONGEST_UPTIME_MS = 60_000;

/** The latest run of boots that came in quick succession, unasked. */
function latestLoop(boots: readonly Boot[]): Boot[] | undefined {
  let run: Boot[] = [];
  for (const boot of boots.toReversed()) {
    const unasked = !boot.deepSleep && !boot.requested && !boot.downloadMode;
    const next = run.at(-1);
    if (!unasked || (next && next.time - boot.time > LONGEST_UPTIME_MS)) {
      if (run.length >= FEWEST_BOOTS) break;
      run = [];
    }
    if (unasked) run.push(boot);
  }
  return run.length >= FEWEST_BOOTS ? run.reverse() : undefined;
}

/**
 * The latest boot loop in the server's words, or undefined if there is none.
 * With `now`, only a loop that is still going on counts.
 */
export function describeBootLoop(boots: readonly Boot[], now?: number): string | undefined {
  const loop = latestLoop(boots);
  // A file with no timestamps cannot show how quickly its boots came.
  if (!loop || loop[0].time === 0) return undefined;
  const [first, last] = [loop[0], loop[loop.length - 1]];
  const over = last !== boots.at(-1) || (now ?? last.time) - last.time > LONGEST_UPTIME_MS;
  if (over && now !== undefined) return undefined;
  const period = formatDuration((last.time - first.time) / (loop.length - 1));
  return `boot loop${over ? " (over)" : ""}: ${loop.length} boots in a row ` +
    `(${first.number} to ${last.number}), one every ${period}` +
    (last.cause ? `, last cause: ${last.cause}` : "");
}
