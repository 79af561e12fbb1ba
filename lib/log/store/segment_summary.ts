/** What is known of a history file without reading it. It is a short cut, and may be deleted. */
import { Buffer } from "node:buffer";
import { gunzipSync, gzipSync } from "node:zlib";
import { Digest, type DigestSnapshot, type Problem } from "../../analysis/digest.ts";
import { levelOf } from "../../analysis/levels.ts";
import { Timeline } from "../../analysis/timeline.ts";
import { byteLength } from "../../common/text.ts";
import { addTrigrams, TRIGRAM_BYTES } from "../../common/trigrams.ts";
import { VERSION } from "../../common/version.ts";
import type { Line } from "../../analysis/line.ts";
import { isGranted } from "../../serial/permissions.ts";
import { linesAt } from "../line_block.ts";
import { LineMatcher } from "../query/line_matcher.ts";
import { storedBlock, summaryPathOf } from "./history_format.ts";
import type { Segment } from "./log_folder.ts";
import { SegmentReader } from "./segment_reader.ts";

/** With more errors or warnings than this, it is no slower to search the file. */
const MAX_PLACES = 3000;
const MAX_DIGEST_LENGTH = 300_000;

/** A line's number, and where its bytes begin and end. */
export type Place = [number: number, start: number, end: number];

export interface SegmentSummary {
  /** It covers this many lines and bytes, which is all unless the file is still growing. */
  count: number;
  bytes: number;
  midnight: number;
  trigrams: Uint8Array;
  /** How many lines have each level, of the board's and the gaps, which a search by level shows too. */
  problems: Record<Problem, number>;
  /** Unless the summary is saved, where these stay until they are wanted. */
  details?: string;
}

export interface SummaryDetails {
  /** The lines of each level, markers too, unless there are too many. */
  places: Partial<Record<Problem, Place[]>>;
  /** One for each boot, since a value's course begins anew there. */
  digests?: DigestSnapshot[];
}

/** Another release may judge lines differently, and another file may have had this name. */
function keyOf({ path }: Segment): string {
  const { size, mtime } = Deno.statSync(path);
  return `${VERSION} ${size} ${mtime?.getTime()}`;
}

/** Reads a segment. `pause` is awaited after each block. Returns the size of the file that it saves. */
export async function summarizeSegment(
  segment: Segment,
  pause: () => Promise<void>,
): Promise<number> {
  const key = keyOf(segment);
  const trigrams = new Uint8Array(TRIGRAM_BYTES);
  const places: Record<Problem, Place[]> = { error: [], warning: [] };
  const problems = { error: 0, warning: 0 };
  const timeline = new Timeline();
  const matcher = new LineMatcher([/(?:)/], "warning");
  let [count, bytes] = [0, 0];
  for await (const block of new SegmentReader().blocks(segment, segment.first, Infinity)) {
    const { text } = block;
    bytes ||= segment.index!.marks[0].offset;
    addTrigrams(trigrams, text);
    for (const run of block.runs()) timeline.feed(run);
    const offsets = [...matcher.scan(block)].flat();
    let measured = 0;
    const byteAt = (offset: number): number =>
      bytes += byteLength(text.slice(measured, measured = offset));
    linesAt(block, offsets).forEach((line, index) => {
      const level = levelOf(line.text) as Problem;
      if (!line.marker || line.marker === "GAP") problems[level]++;
      if (places[level].length > MAX_PLACES) return;
      const start = offsets[index];
      places[level].push([line.number, byteAt(start), byteAt(text.indexOf("\n", start) + 1)]);
    });
    byteAt(text.length);
    count += block.count;
    await pause();
  }
  // Bytes that are no UTF-8 have moved the places, so such a file is always read.
  if (bytes !== segment.index?.marks.at(-1)?.offset) throw new Error("It is damaged.");
  timeline.settle();
  const starts = new Set([segment.first, ...timeline.boots.map(({ line }) => line)]);
  const digests = await digestsOf(segment, [...starts, segment.first + count], pause);
  const details = JSON.stringify(
    {
      places: Object.fromEntries(
        Object.entries(places).filter(([, all]) => all.length <= MAX_PLACES),
      ),
      digests,
    } satisfies SummaryDetails,
  );
  const head = { count, bytes, midnight: segment.index.midnight, problems };
  segment.summary = { ...head, trigrams, details };
  const path = summaryPathOf(segment.path);
  if (segment.active || keyOf(segment) !== key || !isGranted({ name: "write", path })) return 0;
  const text = JSON.stringify({ ...head, key, trigrams: trigrams.toBase64() });
  const file = gzipSync(`${text}\n${details}`);
  await Deno.writeFile(path, file, { mode: 0o600 });
  segment.summary.details = undefined;
  return file.length;
}

/** Those of the lines from each of `cuts` up to the next, unless one is lossy or they are too large. */
async function digestsOf(
  segment: Segment,
  cuts: number[],
  pause: () => Promise<void>,
): Promise<DigestSnapshot[] | undefined> {
  const snapshots: DigestSnapshot[] = [];
  const reader = new SegmentReader();
  for (let at = 1, length = 0; at < cuts.length; at++) {
    const digest = new Digest();
    for await (const block of reader.blocks(segment, cuts[at - 1], cuts[at] - 1)) {
      for (const run of block.runs()) digest.add(run);
      await pause();
    }
    const snapshot = digest.snapshot();
    if (!snapshot || (length += JSON.stringify(snapshot).length) > MAX_DIGEST_LENGTH) return;
    snapshots.push(snapshot);
  }
  return snapshots;
}

function readSaved(segment: Segment): string[] {
  const text = gunzipSync(Deno.readFileSync(summaryPathOf(segment.path))).toString();
  return text.split("\n");
}

/** Undefined if there is none, or it is damaged or out of date. Then it is made again. */
export function summaryOf(segment: Segment): SegmentSummary | undefined {
  if (segment.summary || !segment.summaryBytes) return segment.summary;
  try {
    const { key, trigrams, ...head } = JSON.parse(readSaved(segment)[0]);
    if (key === keyOf(segment)) {
      return segment.summary = { ...head, trigrams: Uint8Array.fromBase64(trigrams) };
    }
  } catch {
    // Below, as for one that is out of date.
  }
  segment.summaryBytes = 0;
}

export function detailsOf(segment: Segment): SummaryDetails {
  try {
    return JSON.parse(segment.summary?.details ?? readSaved(segment)[1]);
  } catch {
    return { places: {} };
  }
}

/** Undefined if the file is gone. */
export function linesAtPlaces(segment: Segment, places: readonly Place[]): Line[] | undefined {
  try {
    using file = Deno.openSync(segment.path);
    return places.flatMap(([number, start, end]) => {
      const bytes = Buffer.allocUnsafe(end - start);
      file.seekSync(start, Deno.SeekMode.Start);
      if (file.readSync(bytes) !== bytes.length) throw new Error("It has shrunk.");
      return linesAt(storedBlock(bytes.toString(), number, 1, segment.summary!.midnight), [0]);
    });
  } catch {
    return undefined;
  }
}
