import {
  countLines,
  type Line,
  type LineBatch,
  type LineRun,
  type MarkerKind,
} from "../analysis/line.ts";

/** Consecutive lines as they are stored, so that a search need not take them apart. */
export interface LineBlock {
  readonly first: number;
  readonly count: number;
  /** Every line ends in `\n`. */
  readonly text: string;
  /** How many characters stand before each line's own text. */
  readonly margin: number;
  /** When the line that starts at `offset` arrived. */
  timeAt(offset: number): number;
  markerAt(offset: number): MarkerKind | false;
  batches(): Iterable<LineBatch>;
  /** The same lines, cut only at markers. */
  runs(): Iterable<LineRun>;
}

export function blockOf(batch: LineBatch): LineBlock {
  return {
    first: batch.first,
    count: batch.count,
    text: batch.text,
    margin: 0,
    timeAt: () => batch.time,
    markerAt: () => batch.marker,
    batches: () => [batch],
    runs: () => [batch],
  };
}

/** A block's lines between the offsets `start` and `end`, the first of which is numbered `first`. */
function runOf(block: LineBlock, start: number, end: number, first: number): LineRun {
  const { text, margin } = block;
  const stored = text.slice(start, end);
  // Lines are mostly asked for in order, so the search goes on from the one before.
  let found = { number: first, offset: start };
  return {
    first,
    count: start === 0 && end === text.length ? block.count : countLines(stored),
    // Spelled out, the regex is twice as quick as with a count.
    text: margin === 0
      ? stored
      : stored.slice(margin).replace(new RegExp(`\\n${"[^\\n]".repeat(margin)}`, "g"), "\n"),
    time: block.timeAt(start),
    marker: block.markerAt(start),
    timeOf(wanted): number {
      let { number, offset } = wanted < found.number ? { number: first, offset: start } : found;
      for (; number < wanted; number++) offset = text.indexOf("\n", offset) + 1;
      found = { number, offset };
      return block.timeAt(offset);
    },
  };
}

/** `runs` for a block whose markers begin at these offsets, which must rise. */
export function* runsAround(block: LineBlock, markers: readonly number[]): Generator<LineRun> {
  const { text } = block;
  const cuts = [...markers.flatMap((at) => [at, text.indexOf("\n", at) + 1]), text.length];
  let [start, first] = [0, block.first];
  for (const end of cuts) {
    if (end <= start) continue;
    const run = runOf(block, start, end, first);
    yield run;
    [start, first] = [end, first + run.count];
  }
}

/** The lines that start at these offsets, which must rise. */
export function linesAt(block: LineBlock, offsets: readonly number[]): Line[] {
  let number = block.first;
  let counted = 0;
  return offsets.map((offset) => {
    number += countLines(block.text, counted, offset);
    counted = offset;
    const text = block.text.slice(offset + block.margin, block.text.indexOf("\n", offset));
    return { number, text, time: block.timeAt(offset), marker: block.markerAt(offset) };
  });
}

/** `take` lines of `text`, after the first `skip`. */
export function sliceLines(text: string, skip: number, take: number): string {
  const advance = (at: number, lines: number): number => {
    for (; lines > 0 && at < text.length; lines--) at = text.indexOf("\n", at) + 1;
    return at;
  };
  const start = advance(0, skip);
  return text.slice(start, take === Infinity ? undefined : advance(start, take));
}
