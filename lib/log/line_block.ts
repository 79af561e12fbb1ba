import { countLines, type Line, type LineBatch, type MarkerKind } from "../analysis/line.ts";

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
  };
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
