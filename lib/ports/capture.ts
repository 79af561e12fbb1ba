import { checkpointOf } from "../analysis/timeline.ts";
import { messageOf } from "../common/errors.ts";
import { plural } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import { limitGarbage } from "../common/garbage.ts";
import type { PortLog } from "../log/port_log.ts";
import type { Chunk, SerialLike } from "../serial/serial_like.ts";

/** No UART delivers this much at once, so the sender is one that can be held back. */
const FLOOD_CHUNK_BYTES = 16 * 1024;
/** How long after a loan a boot is put down to the flasher. */
const FLASHED_BOOT_MS = 10_000;

/** Moves a port's bytes into its log, and marks where some are missing. */
export class Capture {
  readonly #log: PortLog;
  #divert: ((chunk: Uint8Array) => void) | undefined;
  #gaps = { count: 0, latest: "" };
  #breaks = 0;
  /** When the port went, by the log's clock. */
  #awaySince: number | undefined;
  #sampleStart = 0;
  #flashed: { afterBoot: number; until: number } | undefined;

  constructor(log: PortLog) {
    this.#log = log;
  }

  /** How many gaps the log has, and the latest in words. */
  get gaps(): Readonly<{ count: number; latest: string }> {
    return this.#gaps;
  }

  /** How many of those are the end of a connection. */
  get breaks(): number {
    return this.#breaks;
  }

  /** The raw offset from which the bytes came by this connection and its present settings. */
  get sampleStart(): number {
    return this.#sampleStart;
  }

  /** Whether a reset or a flash has just asked for a boot that has not shown yet. */
  get awaitsBoot(): boolean {
    const { timeline, clock } = this.#log;
    const flashed = this.#flashed;
    return timeline.awaitsReset(clock()) ||
      (flashed?.afterBoot === checkpointOf(timeline).boot && clock() < flashed.until);
  }

  /** Reads one connection to its end, and says why it ended. */
  async read(port: SerialLike): Promise<string> {
    const { path } = port.getInfo();
    this.startSample();
    if (this.#awaySince !== undefined) {
      const away = formatDuration(this.#log.clock() - this.#awaySince);
      this.#noteGap(`back on ${path} after ${away}; what it sent meanwhile may be missing`);
    }
    try {
      for await (const chunk of port.readable!) {
        this.#take(chunk);
        limitGarbage(chunk.length);
        if (chunk.length >= FLOOD_CHUNK_BYTES) await this.#log.history?.writer.catchUp();
      }
      return `${path} ended.`;
    } catch (error) {
      return messageOf(error);
    }
  }

  noteBreak(reason: string): void {
    this.#log.endStream();
    this.#awaySince = this.#log.clock();
    this.#breaks++;
    this.#noteGap(reason);
  }

  /** Another process held the port until this time, so the next connection follows a gap. */
  noteTakeOver(awaySince: number): void {
    this.#awaySince ??= awaySince;
  }

  /** A flasher's last act is a reset. */
  noteFlashed(): void {
    const { timeline, clock } = this.#log;
    this.#flashed = { afterBoot: checkpointOf(timeline).boot, until: clock() + FLASHED_BOOT_MS };
  }

  /** `earlierBytes` of those already in the log count as part of the sample. */
  startSample(earlierBytes: number = 0): void {
    this.#sampleStart = Math.max(0, this.#log.raw.end - earlierBytes);
  }

  /** While there is a `receiver`, it gets the incoming bytes and the log does not. */
  divertTo(receiver: ((chunk: Uint8Array) => void) | undefined): void {
    this.#divert = receiver;
  }

  #take(chunk: Chunk): void {
    const { time = Date.now(), overruns, echoed } = chunk;
    if (echoed) {
      const count = plural(echoed, "byte");
      this.#log.mark("PORT", `Linux echoed the next ${count} back to the board as the port opened`);
    }
    if (this.#divert) this.#divert(chunk);
    else if (chunk.length > 0) this.#log.ingest(chunk, Math.max(0, Date.now() - time));
    if (!overruns) return;
    this.#noteGap(
      `the driver counted ${plural(overruns, "overrun")}; bytes are missing about here`,
    );
  }

  #noteGap(text: string): void {
    this.#gaps = { count: this.#gaps.count + 1, latest: text };
    this.#log.mark("GAP", text);
  }
}
