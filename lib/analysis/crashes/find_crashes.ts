import { stripVTControlCharacters } from "node:util";
import { escapeControls } from "../../common/text.ts";
import type { LinePatterns } from "../../config/project.ts";
import { Timeline } from "../timeline.ts";
import type { Crash } from "./crash.ts";

/** The bar of this server's replies, with what may stand before it, or the `>` of a quotation. */
const QUOTE_MARK = /^(?:[\d\s:.×!*+#>-]{0,40}\|(?: |$)|> )/;

/** A shell takes its prompt back before it prints a log line. */
// deno-lint-ignore no-control-regex
const ERASED_PROMPT = /^.*\x1b\[\d+D\x1b\[J/;

/** A colour whose ESC a monitor or a clipboard has dropped, or spelled out. */
const SPELLED_COLOUR = /(?:␛|\^\[|\\e|\\x1b|\\033|\\u001b)?\[\d\d?(?:;\d\d?){0,3}m/g;

function plainLine(line: string): string {
  const bare = stripVTControlCharacters(line.replace(ERASED_PROMPT, "")).replace(SPELLED_COLOUR, "")
    .replaceAll("\u00a0", " ");
  return escapeControls(bare.replace(QUOTE_MARK, ""));
}

/** The crashes in text that someone pasted. Line numbers count from 1. */
export function findCrashes(text: string, patterns?: LinePatterns): Crash[] {
  const lines = text.split(/\r{0,2}\n|\r/).map(plainLine);
  const timeline = new Timeline(patterns);
  timeline.feed({
    first: 1,
    count: lines.length,
    time: 0,
    text: `${lines.join("\n")}\n`,
    marker: false,
  });
  timeline.settle();
  return [...timeline.crashes];
}
