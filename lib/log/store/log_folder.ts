import { dirname, join } from "node:path";
import { isGranted } from "../../serial/permissions.ts";
import { parseSegmentName, type SegmentName, SIGNATURE } from "./history_format.ts";
import type { SegmentIndex } from "./segment_reader.ts";

export interface Segment extends SegmentName {
  path: string;
  bytes: number;
  index?: SegmentIndex;
  /** Still being written, so it is never removed. */
  active?: boolean;
}

const MAX_SEGMENT_BYTES = 4 * 1024 * 1024;

/** The folder that holds every port's segments, and keeps them within the size limit. */
export class LogFolder {
  readonly segmentBytes: number;
  readonly #maxBytes: number;
  readonly #ports = new Map<string, Segment[]>();
  #surveyed: Promise<unknown> | undefined;
  #bytes = 0;

  constructor(readonly path: string, maxMegabytes: number) {
    this.#maxBytes = maxMegabytes * 1024 * 1024 || Infinity;
    this.segmentBytes = Math.min(MAX_SEGMENT_BYTES, this.#maxBytes / 8);
  }

  /** A port's segments, oldest first. The array stays current. */
  segmentsOf(port: string): Segment[] {
    if (!this.#ports.has(port)) this.#ports.set(port, []);
    return this.#ports.get(port)!;
  }

  /** Looks at a port's files again, since another server may have written some. */
  async survey(port: string): Promise<void> {
    const found: Segment[] = [];
    for (const name of await namesIn(join(this.path, port))) {
      const segment = parseSegmentName(name);
      const path = join(this.path, port, name);
      const bytes = segment && await sizeIfOurs(path);
      if (segment && bytes !== undefined) found.push({ ...segment, path, bytes });
    }
    const segments = this.segmentsOf(port);
    this.#bytes += totalBytes(found) - totalBytes(segments);
    segments.splice(0, Infinity, ...found.sort((a, b) => a.first - b.first));
  }

  /** False once another server has written later lines of its port. */
  async isNewest({ path, first }: Segment): Promise<boolean> {
    const firsts = (await namesIn(dirname(path))).map((name) => parseSegmentName(name)?.first ?? 0);
    return firsts.includes(first) && firsts.every((other) => other <= first);
  }

  /** Counts bytes that were added to a segment, and makes room for them. */
  async grow(segment: Segment, bytes: number): Promise<void> {
    segment.bytes += bytes;
    this.#bytes += bytes;
    await (this.#surveyed ??= this.#surveyOtherPorts());
    while (this.#bytes > this.#maxBytes) {
      const [largest] = [...this.#ports.values()]
        .filter((segments) => segments.length > 0 && !segments[0].active)
        .sort((a, b) => totalBytes(b) - totalBytes(a));
      const oldest = largest?.shift();
      if (!oldest) return;
      this.#bytes -= oldest.bytes;
      await Deno.remove(oldest.path).catch(() => {});
    }
  }

  async #surveyOtherPorts(): Promise<void> {
    for (const port of await namesIn(this.path)) {
      if (!this.#ports.has(port)) await this.survey(port);
    }
  }
}

function totalBytes(segments: Segment[]): number {
  return segments.reduce((sum, { bytes }) => sum + bytes, 0);
}

function namesIn(folder: string): Promise<string[]> {
  if (!isGranted({ name: "read", path: folder })) return Promise.resolve([]);
  return Array.fromAsync(Deno.readDir(folder), ({ name }) => name).catch(() => []);
}

/** A file counts as ours only if it begins with the signature. */
async function sizeIfOurs(path: string): Promise<number | undefined> {
  try {
    const { isFile, size } = await Deno.lstat(path);
    if (!isFile) return undefined;
    using file = await Deno.open(path);
    const start = new Uint8Array(SIGNATURE.length);
    await file.read(start);
    return new TextDecoder().decode(start) === SIGNATURE ? size : undefined;
  } catch {
    return undefined;
  }
}
