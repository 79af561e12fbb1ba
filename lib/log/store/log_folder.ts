import { dirname, join } from "node:path";
import { TimeSlicer } from "../../common/time.ts";
import { UNBOUNDED } from "../../common/waiting.ts";
import { isGranted } from "../../serial/permissions.ts";
import { parseSegmentName, type SegmentName, SIGNATURE, summaryPathOf } from "./history_format.ts";
import { NAMES_FILE } from "./port_names.ts";
import type { SegmentIndex } from "./segment_reader.ts";
import type { SegmentSummary } from "./segment_summary.ts";
import { Summarizer } from "./summarizer.ts";

export interface Segment extends SegmentName {
  path: string;
  bytes: number;
  index?: SegmentIndex;
  /** When its first and last lines came, as read when it had this size. */
  times?: { span: [number, number]; atBytes: number };
  summary?: SegmentSummary;
  /** The size of its summary on disk, if it has one. */
  summaryBytes?: number;
  /** Still being written, so it is removed only when no other is left. */
  active?: boolean;
}

const MAX_SEGMENT_BYTES = 4 * 1024 * 1024;
/** The file in a port's folder that holds its boots and crashes. */
export const INDEX_NAME = "events.index";
/** The one that holds what its crashes decoded to. */
export const DECODINGS_NAME = "decodings.json";
const SIDE_FILES = [INDEX_NAME, DECODINGS_NAME, NAMES_FILE];
/**
 * Other servers may write to the folder too. Each looks at it again whenever it has added this
 * share of the limit, and leaves room for what several may have added unseen.
 */
const SHARING = { surveyEvery: 1 / 128, keepFree: 4 / 128 };

/** The folder that holds every port's segments, and keeps them within the size limit. */
export class LogFolder {
  readonly segmentBytes: number;
  readonly summarizer: Summarizer = new Summarizer(this);
  readonly #maxBytes: number;
  readonly #ports = new Map<string, Segment[]>();
  readonly #sideBytes = new Map<string, number>();
  #addedSinceSurvey = Infinity;
  #tidying: Promise<void> = Promise.resolve();

  constructor(readonly path: string, maxMegabytes: number) {
    this.#maxBytes = maxMegabytes * 1024 * 1024 || Infinity;
    this.segmentBytes = Math.min(MAX_SEGMENT_BYTES, this.#maxBytes / 8);
  }

  /** A port's segments, oldest first. The array stays current. */
  segmentsOf(port: string): Segment[] {
    if (!this.#ports.has(port)) this.#ports.set(port, []);
    return this.#ports.get(port)!;
  }

  /** The names of the ports' folders. */
  ports(): Promise<string[]> {
    return namesIn(this.path);
  }

  /** Gives a port's folder another name, unless one of that name has files already. */
  rename(from: string, to: string): void {
    if (!(["read", "write"] as const).every((name) => isGranted({ name, path: this.path }))) return;
    try {
      Deno.renameSync(join(this.path, from), join(this.path, to));
    } catch {
      // If it exists, it stays a stored log of its own.
      return;
    }
    this.#ports.delete(from);
    this.#sideBytes.delete(from);
  }

  /** Looks at a port's files again, since another server may have written or removed some. */
  async survey(port: string): Promise<void> {
    const segments = this.segmentsOf(port);
    const known = new Map(segments.map((segment) => [segment.path, segment]));
    const newest = segments.at(-1);
    const found = new Map<string, Segment>();
    let sideBytes = 0;
    const names = new Set(await namesIn(join(this.path, port)));
    const slicer = new TimeSlicer(UNBOUNDED.signal);
    for (const name of names) {
      await slicer.yieldIfDue();
      const path = join(this.path, port, name);
      if (SIDE_FILES.includes(name)) sideBytes += sizeOf(path) ?? 0;
      const parsed = parseSegmentName(name);
      const segment = known.get(path) ??
        (parsed && isOurs(path) ? { ...parsed, path, bytes: 0 } : undefined);
      if (!segment) continue;
      const mayHaveGrown = !known.has(path) || (segment === newest && !segment.active);
      if (mayHaveGrown) segment.bytes = sizeOf(path) ?? 0;
      if (names.has(summaryPathOf(name))) {
        segment.summaryBytes ??= sizeOf(summaryPathOf(path));
      }
      found.set(path, segment);
    }
    this.#sideBytes.set(port, sideBytes);
    // This server may have begun one meanwhile.
    for (const segment of segments) if (!known.has(segment.path)) found.set(segment.path, segment);
    segments.splice(0, Infinity, ...[...found.values()].sort((a, b) => a.first - b.first));
  }

  /** False once another server has written later lines of its port. */
  async isNewest({ path, first }: Segment): Promise<boolean> {
    const firsts = (await namesIn(dirname(path))).map((name) => parseSegmentName(name)?.first ?? 0);
    return firsts.includes(first) && firsts.every((other) => other <= first);
  }

  /** Counts bytes that were added to a segment, and makes room for them. */
  grow(segment: Segment, bytes: number): Promise<void> {
    segment.bytes += bytes;
    return this.#added(segment, bytes);
  }

  addSummary(segment: Segment, bytes: number): Promise<void> {
    segment.summaryBytes = bytes;
    return this.#added(segment, bytes);
  }

  #added(segment: Segment, bytes: number): Promise<void> {
    this.#addedSinceSurvey += bytes;
    const isDue = this.#addedSinceSurvey >= this.#maxBytes * SHARING.surveyEvery;
    if (!isDue || this.#maxBytes === Infinity) return Promise.resolve();
    this.#addedSinceSurvey = 0;
    return this.#tidying = this.#tidying.then(() => this.#makeRoom(segment));
  }

  async #makeRoom(growing: Segment): Promise<void> {
    for (const port of await this.ports()) await this.survey(port);
    const ports = [...this.#ports];
    const sizeOfPort = ([port, segments]: [string, Segment[]]): number =>
      totalBytes(segments) + (this.#sideBytes.get(port) ?? 0);
    const room = this.#maxBytes * (1 - SHARING.keepFree);
    while (ports.reduce((sum, port) => sum + sizeOfPort(port), 0) > room) {
      const bySize = ports.filter(([, [oldest]]) => oldest && oldest !== growing)
        .sort((a, b) => sizeOfPort(b) - sizeOfPort(a));
      const largest = bySize.find(([, [oldest]]) => !oldest.active) ?? bySize.at(0);
      if (!largest) return;
      const [port, segments] = largest;
      const { path } = segments.shift()!;
      for (const file of [path, summaryPathOf(path)]) await Deno.remove(file).catch(() => {});
      if (segments.length > 0) continue;
      this.#sideBytes.delete(port);
      for (const name of SIDE_FILES) {
        await Deno.remove(join(this.path, port, name)).catch(() => {});
      }
    }
  }
}

function totalBytes(segments: Segment[]): number {
  return segments.reduce((sum, { bytes, summaryBytes = 0 }) => sum + bytes + summaryBytes, 0);
}

function namesIn(folder: string): Promise<string[]> {
  if (!isGranted({ name: "read", path: folder })) return Promise.resolve([]);
  return Array.fromAsync(Deno.readDir(folder), ({ name }) => name).catch(() => []);
}

/** Undefined for what is no regular file. A trip to the thread pool would take ten times as long. */
function sizeOf(path: string): number | undefined {
  try {
    const { isFile, size } = Deno.lstatSync(path);
    return isFile ? size : undefined;
  } catch {
    return undefined;
  }
}

/** A file counts as ours only if it begins with the signature. */
function isOurs(path: string): boolean {
  try {
    if (sizeOf(path) === undefined) return false;
    using file = Deno.openSync(path);
    const start = new Uint8Array(SIGNATURE.length);
    file.readSync(start);
    return new TextDecoder().decode(start) === SIGNATURE;
  } catch {
    return false;
  }
}
