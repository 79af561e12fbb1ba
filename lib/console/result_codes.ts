/** Consoles that have no prompt, and end each answer with a result code. */

export const AT_COMMAND = /^at(?:$|[+&^#$%*!@\\]|[a-z]$|[a-z][\d+*#]|d[tp][\d+*#])/i;

const AT_CODES = [
  // V.250 and 3GPP
  "OK|ERROR|\\+CM[ES] ERROR:.*|CONNECT(?: .*)?|NO (?:CARRIER|ANSWER|DIALTONE)|BUSY",
  // SIMCom, Quectel and Espressif, with the number of a connection or without
  "(?:\\d, ?)?(?:(?:SEND|SHUT|CLOSE|DEACT|SET) (?:OK|FAIL(?:ED)?|Canceled)|ALREADY CONNECT)",
  "FAIL|DATA ACCEPT:.*|DOWNLOAD|(?:NORMAL POWER|POWERED) DOWN|\\+MQTTPUB:(?:OK|FAIL)",
  // Huawei, and RAKwireless
  "COMMAND NOT SUPPORT|AT_(?:\\w+_)?ERROR",
].join("|");

export const AT_RESULT: RegExp = new RegExp(`^(?:${AT_CODES})\\s*$`);
/** SIMCom's `AT+CIFSR` answers with the address alone. */
const ADDRESS_RESULT = new RegExp(`^(?:${AT_CODES}|\\d+(?:\\.\\d+){3})\\s*$`);
/** Marlin's `Error:` is not the end: an `ok` follows it. */
const GCODE_RESULT = /^(?:ok(?: .*)?|error(?:[: ].*)?)$/;

/** After these a modem may take what comes next as data, a line feed included. */
export const STARTS_DATA =
  /^at(?:o\d?$|d\*99|[+^#]\w*(?:SEND|CMG[SWC]|DATA|UPL|WR|PUB|URL|POST|PUT|DWN|DOWN|CFSW))/i;
/** The text of a short message is sent in lines, and ends with Ctrl-Z. */
export const STARTS_MESSAGE = /^at\+CMG[SWC]/i;
export const DATA_PROMPT = /^> ?$/;
/** The result codes that ask for data. */
export const DATA_RESULT = /^(?:DOWNLOAD|CONNECT)\s*$/;

/** G-code, and GRBL's own commands. */
const GCODE =
  /^(?:N\d+ *)?[GM]\d{1,4}(?:\.\d)?(?:$|[ ;(]|[A-Z][-\d.])|^\$(?:[$#]?$|[A-Z]{1,3}\d?(?:$|=)|\d+=)/i;

/**
 * The line that ends the answer to these lines, if there is one. A console that has answered
 * G-code (`proven`) ends every line so, also a bare `X10`.
 */
export function resultCodeFor(
  lines: readonly string[],
  { hasPrompt, proven }: { hasPrompt: boolean; proven?: RegExp },
): RegExp | undefined {
  const texts = lines.map((line) => line.trim());
  if (texts.every((text) => AT_COMMAND.test(text))) {
    return texts.some((text) => /^at\+cifsr$/i.test(text)) ? ADDRESS_RESULT : AT_RESULT;
  }
  const isGcode = proven === GCODE_RESULT || texts.some((text) => GCODE.test(text));
  return isGcode && !hasPrompt ? GCODE_RESULT : undefined;
}
