/** How a command ended, in words. */
import { shorten } from "../common/text.ts";
import type { Caveat, Response, Silence } from "../console/response.ts";
import type { Fact } from "../session/result.ts";

const SILENCES: Record<Silence, string> = {
  printing: "the board is still printing; go on with wait_for_output",
  answered: "the board echoed or printed this and was then silent; it may be busy or hung",
  echoed: "the board echoed the command and was then silent; it may be busy or hung",
  nothing: "no byte at all came back; the board may be hung, off, or at another baud rate",
};

const CAVEATS: Record<Caveat, string> = {
  unawaited: "sent; the answer was not waited for",
  empty: "the answer is empty",
  ahead: "an earlier command had not ended, so its output may be in this reply",
  lineFeed: 'if it ends lines only at CR, send "" with eol=cr, and set eol in open_serial_port',
  tab: "the board took a TAB for completion or dropped it, so the line did not arrive as written",
};

export function responseFacts({ exit, exitTag, echoDiffers, waitsForInput }: Response): Fact[] {
  return [
    waitsForInput && "waits for input",
    exitTag && `exit: ${exit ?? "unknown"}`,
    echoDiffers && "echo: differs",
  ];
}

export function responseNotes({ ended, silence, caveats = [], joinedTo }: Response): string[] {
  return [
    joinedTo &&
    `the board may have read this after ${JSON.stringify(shorten(joinedTo, 80))}, ` +
      "left by a write that was cut short",
    silence && SILENCES[silence],
    ...caveats.map((caveat) => CAVEATS[caveat]),
    ended === "running" && "go on with wait_for_output",
  ].flatMap((note) => note ? `(${note})` : []);
}
