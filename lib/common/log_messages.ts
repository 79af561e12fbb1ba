/** How a log message begins, in the formats that can be told from the text before them. */
export const MESSAGE_START: RegExp = new RegExp(
  [
    // Linux
    /(?:<[0-7]>)?\[ *\d+\.\d{3,6}\]/,
    // ESP-IDF
    /[EWIDV] \([\d:.]+\) /,
    // Zephyr
    /(?:\[[\d:.,]{8,}\] )?<(?:err|wrn|inf|dbg)> /,
    // Arduino-ESP32, and many more
    /(?:\[ *\d+\] ?)?\[(?:[EWIDV]|ERROR|WARN|INFO|DEBUG)\]/,
  ].map(({ source }) => source).join("|"),
);

/**
 * Log messages share the wire with a console, and cut into any row. This is the text before one:
 * empty for a line that is a message, and the whole line if it holds none.
 */
export function beforeMessage(line: string): string {
  const start = line.search(MESSAGE_START);
  return start < 0 ? line : line.slice(0, start);
}
