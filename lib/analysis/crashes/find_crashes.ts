import { stripVTControlCharacters } from "node:util";
import { escapeControls } from "../../common/text.ts";
import { Timeline } from "../timeline.ts";
import type { Crash } from "./crash.ts";

/** The bar of this server's replies, with what may stand before it, or the `>` of a quotation. */
const QUOTE_MARK = /^(?:[\d\s:.×!*+#>-]{0,40}\|(?: |$)|> )/;

/** The crashes in text that someone pasted. Line numbers count from 1. */
export function findCrashes(text: string): Crash[] {
  const lines = text.split(/\r{0,2}\n|\r/).map((line) =>
    escapeControls(stripVTControlCharacters(line).replace(QUOTE_MARK, ""))
  );
  const timeline = new Timeline();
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
