const CLOCK = String
  .raw`(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d(?:[.,:]\d+){0,2}(?:Z|[+-]\d\d:?\d\d)?`;
const UPTIME = String.raw` *\d+(?:\.\d+)?`;
/** Stray bytes, as a line shows them. */
const NOISE = String.raw`(?:\\x[0-9a-f]{2}|\ufffd)*`;

/** What terminals, loggers and kernels put before a line: times, a caller, a level, RTT's channel. */
const TIMESTAMPS = new RegExp(
  String
    .raw`^${NOISE}(?:\s*(?:\[(?:${CLOCK}|${UPTIME}| *[TC]\d+)\]|${CLOCK}(?: -?>)?|<\d>|\d\d?>)){0,4}`,
);

/** The line as the crash handler or the boot code wrote it, without the space around it. */
export function withoutTimestamp(text: string): string {
  return text.replace(TIMESTAMPS, "").trim();
}

/** The whole lines of a text, each without its timestamp. */
export function plainLines(text: string): string[] {
  return text.split("\n").slice(0, -1).map(withoutTimestamp);
}
