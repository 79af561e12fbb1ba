import {
  countLines,
  formatMarker,
  type LineBatch,
  type LineRun,
  markerKindAt,
} from "../../analysis/line.ts";
import { type LineBlock, runsAround } from "../line_block.ts";

/** Lines of a file. `markers` are the numbers of those that the board did not say, in order. */
export function fileBlock(
  { first, count, text: plain }: Pick<LineBatch, "first" | "count" | "text">,
  markers: readonly number[],
  timeOf: (number: number) => number,
): LineBlock {
  const { text, offsets } = withMarkers(plain, markers.map((number) => number - first));
  const isMarker = new Set(offsets);
  // Lines are mostly asked for in order, so the count goes on from the one before.
  let known = { number: first, offset: 0 };
  const block: LineBlock = {
    first,
    count,
    text,
    margin: 0,
    timeAt(offset): number {
      const from = offset < known.offset ? { number: first, offset: 0 } : known;
      known = { number: from.number + countLines(text, from.offset, offset), offset };
      return timeOf(known.number);
    },
    markerAt: (offset) => isMarker.has(offset) && markerKindAt(text, offset),
    runs: () => Iterator.from(runsAround(block, offsets)).map((run) => ({ ...run, timeOf })),
    batches: () => Iterator.from(block.runs()).flatMap(batchesOf),
  };
  return block;
}

/** Gives these lines, counted from 0, the form of a marker, and says where they begin. */
function withMarkers(text: string, lines: readonly number[]): { text: string; offsets: number[] } {
  const offsets: number[] = [];
  let [done, copied, at, line] = ["", 0, 0, 0];
  for (const wanted of lines) {
    for (; line < wanted; line++) at = text.indexOf("\n", at) + 1;
    done += text.slice(copied, at);
    copied = at;
    offsets.push(done.length);
    const start = formatMarker(markerKindAt(text, at), "");
    if (!text.startsWith(start, at)) done += start;
  }
  return { text: done + text.slice(copied), offsets };
}

function* batchesOf({ first, count, text, marker, timeOf }: LineRun): Generator<LineBatch> {
  for (let start = 0, number = first; number < first + count;) {
    const [from, time] = [number, timeOf!(number)];
    let end = start;
    do end = text.indexOf("\n", end) + 1; while (
      ++number < first + count && timeOf!(number) === time
    );
    yield { first: from, count: number - from, time, marker, text: text.slice(start, end) };
    start = end;
  }
}
