import { createHash } from "node:crypto";
import { join } from "node:path";
import { BANNERS } from "../../analysis/boots/banners.ts";
import { briefOf } from "../../analysis/crashes/crash.ts";
import { CRASH_FORMATS } from "../../analysis/crashes/formats.ts";
import { keyOfPatterns } from "../../analysis/project_lines.ts";
import { type BootSigns, type Events, eventsWithin, Timeline } from "../../analysis/timeline.ts";
import { TimeSlicer } from "../../common/time.ts";
import { VERSION } from "../../common/version.ts";
import type { LinePatterns } from "../../config/project.ts";
import { isGranted } from "../../serial/permissions.ts";
import type { History } from "./history.ts";
import { INDEX_NAME } from "./log_folder.ts";

/** A smaller log is read again in no time, and needs no file beside it. */
const MIN_INDEXED_BYTES = 256 * 1024;

/** The events in the stored lines up to a number. */
export interface StoredEvents extends Events {
  /** The numbers of the latest boot and crash, which count those whose files were removed too. */
  counts: Timeline["counts"];
  bootSigns?: BootSigns;
  upTo: number;
}

interface IndexFile extends StoredEvents {
  /** When the line `upTo` came. It tells this log from a later one with the same numbers. */
  time: number | undefined;
}

/**
 * Finds the boots and crashes in a port's stored lines, and keeps them in a file beside those.
 * The file is only a short cut: if it is missing, damaged or from other tables, it is made again.
 */
export class EventIndex {
  readonly #history: History;
  readonly #path: string;
  readonly #stopped = new AbortController();

  /** Each index is for one set of the project's patterns. */
  constructor(history: History, readonly patterns: LinePatterns) {
    this.#history = history;
    this.#path = join(history.path, INDEX_NAME);
  }

  async eventsUpTo(upTo: number): Promise<StoredEvents> {
    const saved = await this.#load(upTo);
    const timeline = new Timeline(this.patterns);
    const slicer = new TimeSlicer(this.#stopped.signal);
    if (saved) timeline.continueFrom(saved.counts);
    if (saved?.bootSigns) timeline.inherit(saved.bootSigns);
    for await (const block of this.#history.blocks((saved?.upTo ?? 0) + 1, upTo)) {
      for (const run of block.runs()) timeline.feed(run);
      await slicer.yieldIfDue();
    }
    timeline.settle();
    const found = this.#stillStored({
      boots: [...saved?.boots ?? [], ...timeline.boots],
      crashes: [...saved?.crashes ?? [], ...timeline.crashes],
      counts: timeline.counts,
      bootSigns: timeline.bootSigns,
      upTo,
    });
    if (saved?.upTo !== upTo) await this.save(found);
    return found;
  }

  /** The line up to which the file spares the reading. */
  async reach(upTo: number): Promise<number> {
    return (await this.#load(upTo))?.upTo ?? 0;
  }

  /** Never rejects. */
  async save(events: StoredEvents): Promise<void> {
    const bytes = this.#history.segments.reduce((sum, { bytes }) => sum + bytes, 0);
    if (bytes < MIN_INDEXED_BYTES || !isGranted({ name: "write", path: this.#path })) return;
    const { crashes, ...rest } = this.#stillStored(events);
    const time = await this.#timeOf(events.upTo);
    const body = JSON.stringify(
      { ...rest, crashes: crashes.map(briefOf), time } satisfies IndexFile,
    );
    await Deno.writeTextFile(this.#path, `${checksumOf(body, this.patterns)}\n${body}`, {
      mode: 0o600,
    })
      .catch(() => {});
  }

  stop(): void {
    this.#stopped.abort(new Error("The log was closed."));
  }

  #stillStored(events: StoredEvents): StoredEvents {
    const oldest = this.#history.segments[0]?.first ?? Infinity;
    return { ...events, ...eventsWithin(events, oldest - 1, Infinity) };
  }

  async #load(upTo: number): Promise<IndexFile | undefined> {
    if (!isGranted({ name: "read", path: this.#path })) return undefined;
    const [checksum, body = ""] = (await Deno.readTextFile(this.#path).catch(() => "")).split("\n");
    if (checksum !== checksumOf(body, this.patterns)) return undefined;
    const saved: IndexFile = JSON.parse(body);
    const wasRemoved = saved.upTo < (this.#history.segments[0]?.first ?? 0);
    const isThisLog = wasRemoved || saved.time === await this.#timeOf(saved.upTo);
    return saved.upTo <= upTo && isThisLog ? saved : undefined;
  }

  async #timeOf(line: number): Promise<number | undefined> {
    for await (const block of this.#history.blocks(line, line)) return block.timeAt(0);
  }
}

/** It covers the tables and the patterns too, since others would find other events. */
function checksumOf(body: string, patterns: LinePatterns): string {
  const tables = JSON.stringify(
    [VERSION, BANNERS, CRASH_FORMATS, keyOfPatterns(patterns)],
    (_key, value) => value instanceof RegExp || value instanceof Function ? String(value) : value,
  );
  return createHash("sha256").update(tables).update(body).digest("hex");
}
