import { literalFinder } from "../../common/literal_finder.ts";
import { type FoundHeadline, headlineIn } from "./crash_record.ts";
import { CRASH_FORMATS } from "./formats.ts";
import { GENERAL, OWN_CRASH } from "./platforms/general.ts";

/** One of these is in every line that can begin a crash record. */
export const HEADLINE_HINTS: readonly string[] = CRASH_FORMATS
  .flatMap((format) => format.headlines.flatMap((headline) => headline.hints));

const findHint = literalFinder(HEADLINE_HINTS);

/** A line that the project file calls its own crash is fatal, and keeps any format that it has. */
export function headlineOf(
  text: string,
  hinted: boolean,
  isOwn: boolean = false,
): FoundHeadline | undefined {
  const found = hinted ? headlineIn(text) : undefined;
  if (!isOwn) return found;
  if (!found || (found.format.isFallback && found.headline.needsFrames)) {
    return { format: GENERAL, headline: OWN_CRASH, index: 0 };
  }
  const { needsFrames: _frames, survivable: _survivable, ...headline } = found.headline;
  return { format: found.format, headline, index: 0 };
}

/** Whether a line announces a crash by itself, and not only as a later part of a dump. */
export function isCrashHeadline(text: string): boolean {
  const found = findHint(`${text}\n`, 0) >= 0 ? headlineIn(text) : undefined;
  return found !== undefined && !found.headline.needsFrames;
}
