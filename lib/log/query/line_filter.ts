import { crashLinesOf } from "../../analysis/crashes/crash.ts";
import { isAtLeast, type Level, levelOf } from "../../analysis/levels.ts";
import type { Line } from "../../analysis/line.ts";
import { PatternGuard } from "../../common/pattern.ts";
import type { Settings } from "../../config/settings.ts";
import type { Log } from "../log.ts";

/** `level`, `SERIAL_INCLUDE` and `SERIAL_EXCLUDE`. Crashes and markers always pass the last two. */
export class LineFilter {
  /** How many lines the two settings have hidden. */
  hidden = 0;
  readonly active: boolean;
  readonly #guard: PatternGuard;
  readonly #isInCrash: (line: number) => boolean;

  constructor(
    log: Log,
    private readonly settings: Pick<Settings, "include" | "exclude">,
    private readonly level?: Level,
  ) {
    const patterns = [settings.include, settings.exclude].filter((pattern) =>
      pattern !== undefined
    );
    this.active = patterns.length > 0 || level !== undefined;
    this.#guard = new PatternGuard(patterns);
    this.#isInCrash = crashLinesOf(log.knownEvents.crashes);
  }

  apply(lines: Line[]): Line[] {
    if (!this.active) return lines;
    const { level, settings: { include, exclude } } = this;
    const atLevel = level === undefined
      ? lines
      : lines.filter(({ marker, text, number }) =>
        marker ? marker === "GAP" : this.#isInCrash(number) || isAtLeast(levelOf(text), level)
      );
    const kept = this.#guard.run(() =>
      atLevel.filter(({ marker, text, number }) =>
        marker || (include?.test(text) !== false && !exclude?.test(text)) || this.#isInCrash(number)
      )
    );
    this.hidden += atLevel.length - kept.length;
    return kept;
  }
}
