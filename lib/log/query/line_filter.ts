import { z } from "zod";
import { isAtLeast, type Level, levelOf } from "../../analysis/levels.ts";
import type { Line } from "../../analysis/line.ts";
import { PatternGuard } from "../../common/pattern.ts";
import type { PortLog } from "../port_log.ts";
import type { Settings } from "../../config/settings.ts";
import type { Fact } from "../../render/reply.ts";

export const levelArgument: z.ZodOptional<z.ZodEnum<{ [Name in Level]: Name }>> = z
  .enum(["error", "warning", "info", "debug"]).optional();

/** Tells whether a line is part of a crash record. */
export function crashLinesOf({ timeline }: PortLog): (line: number) => boolean {
  const crashes = [...timeline.crashes];
  return (line) => {
    let [low, high] = [0, crashes.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (crashes[middle].lastLine < line) low = middle + 1;
      else high = middle;
    }
    return line >= (crashes[low]?.firstLine ?? Infinity);
  };
}

/** `level`, `SERIAL_INCLUDE` and `SERIAL_EXCLUDE`. Crashes and markers always pass the last two. */
export class LineFilter {
  /** How many lines the two settings have hidden. */
  hidden = 0;
  readonly active: boolean;
  readonly #guard: PatternGuard;
  readonly #isInCrash: (line: number) => boolean;

  constructor(
    log: PortLog,
    private readonly settings: Pick<Settings, "include" | "exclude">,
    private readonly level?: Level,
  ) {
    const patterns = [settings.include, settings.exclude].filter((pattern) =>
      pattern !== undefined
    );
    this.active = patterns.length > 0 || level !== undefined;
    this.#guard = new PatternGuard(patterns);
    this.#isInCrash = crashLinesOf(log);
  }

  get fact(): Fact {
    return this.hidden && `hidden by filters: ${this.hidden}`;
  }

  apply(lines: Line[]): Line[] {
    if (!this.active) return lines;
    const { level, settings: { include, exclude } } = this;
    const atLevel = level === undefined
      ? lines
      : lines.filter(({ marker, text, number }) =>
        marker
          ? text.startsWith("[GAP]")
          : this.#isInCrash(number) || isAtLeast(levelOf(text), level)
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
