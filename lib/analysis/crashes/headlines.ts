import { literalFinder } from "../../common/literal_finder.ts";
import { headlineIn } from "./crash_record.ts";
import { CRASH_FORMATS } from "./formats.ts";

/** One of these is in every line that can begin a crash record. */
export const HEADLINE_HINTS: readonly string[] = CRASH_FORMATS
  .flatMap((format) => format.headlines.flatMap((headline) => headline.hints));

const findHint = literalFinder(HEADLINE_HINTS);

/** Whether a line announces a crash by itself, and not only as a later part of a dump. */
export function isCrashHeadline(text: string): boolean {
  const found = findHint(`${text}\n`, 0) >= 0 ? headlineIn(text) : undefined;
  return found !== undefined && !found.headline.needsFrames;
}
