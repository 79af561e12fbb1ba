/// <reference lib="dom" />
import { formatDay, formatTimeOfDay } from "../../lib/common/time.ts";
import { element } from "../dom.ts";
import type { LineReader } from "../lines/line_reader.ts";
import { type LogLine, noteOf, type Port } from "../lines/line_store.ts";
import { endOf, pagesBetween, startOf } from "../lines/merge.ts";
import { unfinishedOf } from "./unfinished_lines.ts";

const KEEP_URL_MS = 60_000;
const PAGE_LINES = 5000;

/** Every line of these ports, unfiltered and unfolded, with its time and every break. */
export async function logFile(
  reader: LineReader,
  ports: Port[],
  onProgress: (lines: number) => void,
): Promise<Blob> {
  const format = (line: LogLine): string => {
    const stamp = line.time ? `[${formatDay(line.time)} ${formatTimeOfDay(line.time)}] ` : "";
    const lead = ports.length > 1 ? `${stamp}[${line.port.name}] ` : stamp;
    const resumed = line.position <= line.port.last && noteOf(line)?.resumed;
    return `${resumed ? `${lead}[GAP] ${resumed}\n` : ""}${lead}${line.text}\n`;
  };
  // A paused view still saves what came since.
  const present = ports.map((port) => ({ ...port, paused: undefined, lines: [...port.lines] }));
  const unfinished = unfinishedOf(present).map(format).join("");
  const options = { limit: PAGE_LINES, plain: true, signal: new AbortController().signal };
  const parts: Blob[] = [];
  let count = 0;
  for await (const { lines } of pagesBetween(reader, startOf(present), endOf(present), options)) {
    parts.push(new Blob([lines.map(format).join("")]));
    onProgress(count += lines.length);
  }
  return new Blob([...parts, unfinished], { type: "text/plain" });
}

/** The file is named `NAME_DAY_TIME` and then `ending`. */
export function download(file: Blob, name: string, ending: string): void {
  const now = Date.now();
  const time = formatTimeOfDay(now).slice(0, 8).replaceAll(":", "");
  const link = element("a", "");
  link.href = URL.createObjectURL(file);
  link.download = `${name.replace("…", "")}_${formatDay(now)}_${time}${ending}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_URL_MS);
}
