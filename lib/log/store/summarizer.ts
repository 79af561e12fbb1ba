import { limitGarbage } from "../../common/garbage.ts";
import type { LogFolder, Segment } from "./log_folder.ts";

/** A smaller file is read in no time. */
const MIN_BYTES = 256 * 1024;
/** It works only when no flood was saved, and no long read went on, for this long. */
const CALM_MS = 300;
const FLOOD_BYTES = 64 * 1024;
/** After this long it pauses on a timer, which gives a waiting call the time to finish. */
const WORK_MS = 4;
/** A file that is still being written is summed up once its port has been silent for this long. */
const SILENCE_MS = 500;
/** About how long V8 takes over its old generation. */
const COLLECTING_MS = 50;

/** Sums up the history files of one folder in idle time, one at a time and the newest first. */
export class Summarizer {
  readonly #ports = new Map<string, { lastWrite: number }>();
  readonly #failed = new WeakSet<Segment>();
  #lastBusy = -Infinity;
  #lastPause = 0;
  #isWorking = false;

  constructor(private readonly folder: LogFolder) {}

  /** Says that a port is in use, and how much it has just saved. */
  note(port: string, bytes: number = 0): void {
    const now = performance.now();
    if (bytes >= FLOOD_BYTES) this.#lastBusy = now;
    this.#ports.set(port, { lastWrite: bytes > 0 ? now : this.#ports.get(port)?.lastWrite ?? 0 });
    // Writes come often, and only the last two files of a port can have become due by one.
    const segments = this.folder.segmentsOf(port).slice(bytes > 0 ? -2 : 0);
    if (!this.#isWorking && segments.some((segment) => this.#isDue(segment))) this.#work();
  }

  /** Says that a call is reading many files, which this would slow down. */
  standBack(): void {
    this.#lastBusy = performance.now();
  }

  forget(port: string): void {
    this.#ports.delete(port);
  }

  #isDue(segment: Segment): boolean {
    const { active, bytes, summary, summaryBytes } = segment;
    if (summaryBytes || this.#failed.has(segment)) return false;
    return bytes - (active ? summary?.bytes ?? 0 : 0) >= MIN_BYTES;
  }

  async #work(): Promise<void> {
    this.#isWorking = true;
    for (let pauseMs = CALM_MS;;) {
      await this.#calm(pauseMs);
      const due = [...this.#ports].flatMap(([port, { lastWrite }]) =>
        this.folder.segmentsOf(port).filter((segment) => this.#isDue(segment))
          .map((segment) => ({ port, segment, silentMs: performance.now() - lastWrite }))
      );
      if (due.length === 0) break;
      const ready = due.filter(({ segment, silentMs }) =>
        !segment.active || silentMs >= SILENCE_MS
      );
      pauseMs = ready.length > 0 ? 0 : SILENCE_MS / 2;
      for (const { port, segment } of ready.reverse()) {
        if (this.#ports.has(port)) await this.#summarize(port, segment);
        await this.#calm(0);
      }
    }
    this.#isWorking = false;
  }

  async #summarize(port: string, segment: Segment): Promise<void> {
    const { summarizeSegment } = await import("./segment_summary.ts");
    const wasActive = segment.active;
    const bytes = await summarizeSegment(segment, async () => {
      if (limitGarbage()) await this.#calm(COLLECTING_MS);
      if (performance.now() - this.#lastPause > WORK_MS) await this.#calm(0);
      if (!this.#ports.has(port)) throw new Error("The log was closed.");
    }).catch(() => undefined);
    if (bytes) await this.folder.addSummary(segment, bytes);
    else if (this.#ports.has(port) && (bytes === undefined || !wasActive)) {
      this.#failed.add(segment);
    }
  }

  /** Its timers never keep the process alive. */
  async #calm(ms: number): Promise<void> {
    do {
      await new Promise((resolve) => Deno.unrefTimer(setTimeout(resolve, ms)));
      ms = this.#lastBusy + CALM_MS - performance.now();
    } while (ms > 0);
    this.#lastPause = performance.now();
  }
}
