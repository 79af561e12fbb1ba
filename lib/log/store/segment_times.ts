import { MAX_LINE_LENGTH } from "../capture/line_assembler.ts";
import { midnightIn, storedBlock } from "./history_format.ts";
import type { Segment } from "./log_folder.ts";

/** The header and one line's time fit in the first; the longest line, escaped, in the last. */
const READ_BYTES = { head: 128, tails: [512, 8 * MAX_LINE_LENGTH] };

/** When a segment's first and last lines came, or undefined if that cannot be read. */
export function timesOf(segment: Segment): [number, number] | undefined {
  if (segment.times?.atBytes === segment.bytes) return segment.times.span;
  try {
    using file = Deno.openSync(segment.path);
    const read = (offset: number, length: number): string => {
      const bytes = new Uint8Array(length);
      file.seekSync(Math.max(0, offset), Deno.SeekMode.Start);
      return new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0));
    };
    const head = read(0, READ_BYTES.head);
    const timeOf = (line: string): number => storedBlock(line, 0, 1, midnightIn(head)!).timeAt(0);
    for (const length of READ_BYTES.tails) {
      const [before, last] = read(segment.bytes - length, length).split("\n").slice(-3, -1);
      if (before === undefined || last === undefined) continue;
      const span: [number, number] = [timeOf(head.slice(head.indexOf("\n") + 1)), timeOf(last)];
      if (span.some(Number.isNaN)) return undefined;
      segment.times = { span, atBytes: segment.bytes };
      return span;
    }
  } catch {
    return undefined;
  }
}
