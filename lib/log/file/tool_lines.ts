/** Lines that the saving program added to what the board said. They become markers. */
import { countLines, MARKER_KINDS } from "../../analysis/line.ts";
import type { Timestamps } from "./timestamps.ts";

/** An address that a monitor has turned into a function and a source line. */
export const DECODED_ADDRESS: string = [
  // idf.py monitor.
  String.raw`(?:--- )?(?:0x[\da-f]{8}: | ?\(inlined by\) )\S.* (?:at \S.*:[\d?]+|in ROM)`,
  // PlatformIO's exception decoder.
  String.raw` +#\d+ +0x[\da-f]{8}(?::0x[\da-f]{8})? in \S.* at `,
].join("|");

const TOOL_LINES = [
  DECODED_ADDRESS,
  // idf.py monitor and PlatformIO.
  "--- (?:esp-idf-monitor |idf_monitor |Quit: Ctrl|Terminal on |Miniterm on |Available filters |" +
  "More details at |Logging an output |(?:forcing )?[DR]T[RS] (?:in)?active|Stack dump detected|exit ---|" +
  "Logging is (?:en|dis)abled |Waiting for the device to reconnect|" +
  "Warning: (?:GDB cannot|Checksum mismatch)|WARNING: GDB cannot|Using \\S+ instead)",
  // tio.
  String.raw`\[tio \d\d:\d\d:\d\d\] |tio v?\d+\.\d+\S*$|Press ctrl-t q to quit$`,
  String.raw`Connected to /dev/\S+$|Waiting for tty device`,
  // minicom.
  String.raw`Welcome to minicom |OPTIONS: I18n|Port /dev/\S+, \d\d:|Press CTRL-A Z for help`,
  // PuTTY, script(1) and PowerShell.
  "=~=~=~=~=~=~=~=~=~=~=~= PuTTY log |Script (?:started|done) on ",
  // CI servers, and history files that were joined.
  String.raw`##\[\w+\]|\[Pipeline\] |ERROR: Job failed|# uartlens log 1 `,
].join("|");
const OWN_MARKER = String.raw`\[(?:${MARKER_KINDS.join("|")})\] `;

const ANYWHERE = new RegExp(`\\n(?:${TOOL_LINES})`, "gm");
/** A tee file shows markers as it shows the board's lines. */
const IN_TEE = new RegExp(`\\n(?:${TOOL_LINES}|${OWN_MARKER})`, "gm");
const IN_HISTORY = /\n(?:\d\d:\d\d:\d\d\.\d{3} \* |# uartlens log 1 )/g;

/** Which lines they are, counted from 0. `saved` is the text with its stamps. */
export function toolLinesIn(text: string, saved: string, stamps: Timestamps | undefined): number[] {
  const isHistory = stamps?.format === "history";
  // A search for a line end is much quicker than one for the start of a line.
  const lines = `\n${isHistory ? saved : text}`;
  const pattern = isHistory ? IN_HISTORY : stamps?.format === "tee" ? IN_TEE : ANYWHERE;
  let [line, counted] = [0, 0];
  return Array.from(lines.matchAll(pattern), ({ index }) => {
    line += countLines(lines, counted, index);
    counted = index;
    return line;
  });
}
