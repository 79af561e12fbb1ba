const CLOCK = String.raw`(?:\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d(?:[.,:]\d+){0,2}Z?`;
const UPTIME = String.raw` *\d+(?:\.\d+)?`;

/** What terminals, loggers and kernels put before a line, with the kernel's caller and level. */
const TIMESTAMPS = new RegExp(
  String.raw`^(?:\s*(?:\[(?:${CLOCK}|${UPTIME}| *[TC]\d+)\]|${CLOCK}(?: -?>)?|<\d>)){0,4}`,
);

/** The line as the crash handler or the boot code wrote it, without the space around it. */
export function withoutTimestamp(text: string): string {
  return text.replace(TIMESTAMPS, "").trim();
}
