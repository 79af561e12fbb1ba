import { Buffer } from "node:buffer";
import { encodeText } from "../common/encoding.ts";
import { delay } from "../common/time.ts";
import { nextEvent } from "../common/waiting.ts";
import type { ConsolePort } from "./console_port.ts";

/** Slow firmware drops characters, so this is the gap unless the echo shows that it keeps up. */
const CHARACTER_GAP_MS = 10;
/** A burst fits the FIFO of a 16550, the smallest UART that Linux boards have. */
const BURST = /[ -~]{1,16}|\r\n|[^]/gu;
const KEY = /\r\n|[^]/gu;
const ECHO_BYTES = 16;

/** Types text on a board, and waits for each character's echo or for a gap. */
export class Typist implements Disposable {
  bytesSent = 0;
  /** Characters, with one that may be on its way. */
  keysSent = 0;
  readonly #unsubscribe: () => void;
  #lastKey: { bytes: Uint8Array; time: number } | undefined;
  #cameBack: Uint8Array = new Uint8Array(0);
  #wake: (() => void) | undefined;

  constructor(private readonly board: ConsolePort, private readonly signal: AbortSignal) {
    this.#unsubscribe = board.log.subscribe(({ bytes }) => {
      if (!bytes) return;
      if (this.#cameBack.length < ECHO_BYTES) {
        this.#cameBack = Buffer.concat([this.#cameBack, bytes.subarray(0, ECHO_BYTES)]);
      }
      this.#wake?.();
    });
  }

  /** When the last character went out, by `performance.now`. */
  get lastSentAt(): number {
    return this.#lastKey?.time ?? performance.now();
  }

  /** `beforeLast` runs just before the last character goes out. */
  type(text: string, beforeLast?: () => void): Promise<void> {
    return this.#type(text, KEY, beforeLast);
  }

  /** For a board that buffers its input. Each burst waits for its echo as a character does. */
  typeInBursts(text: string, beforeLast?: () => void): Promise<void> {
    return this.#type(text, this.board.charDelayMs === undefined ? BURST : KEY, beforeLast);
  }

  async #type(text: string, piece: RegExp, beforeLast?: () => void): Promise<void> {
    const keys = this.board.charDelayMs === 0 ? [text] : text.match(piece) ?? [];
    for (const [index, key] of keys.entries()) {
      await this.#pause();
      this.signal.throwIfAborted();
      if (index === keys.length - 1) beforeLast?.();
      this.keysSent += [...key].length;
      const bytes = encodeText(key, this.board.log.encoding);
      this.#cameBack = new Uint8Array(0);
      await this.board.write(bytes, this.signal);
      this.bytesSent += bytes.length;
      this.#lastKey = { bytes, time: performance.now() };
    }
  }

  /** Resolves, with whether it holds, once `condition` does or the time is up. */
  async until(condition: () => boolean, ms: number): Promise<boolean> {
    if (condition() || ms <= 0) return condition();
    await nextEvent((wake) => void (this.#wake = () => condition() && wake()), {
      ms,
      signals: [this.signal],
    });
    this.#wake = undefined;
    this.signal.throwIfAborted();
    return condition();
  }

  [Symbol.dispose](): void {
    this.#unsubscribe();
  }

  async #pause(): Promise<void> {
    const key = this.#lastKey;
    const setGap = this.board.charDelayMs;
    if (!key || setGap === 0) return;
    const remaining = (gap: number): number => key.time + gap - performance.now();
    if (setGap === undefined) {
      await this.until(
        () => Buffer.compare(this.#cameBack, key.bytes) === 0,
        remaining(CHARACTER_GAP_MS),
      );
    } else {
      // Timers may fire a little early, and a gap that the user set is a minimum.
      while (remaining(setGap) > 0) await delay(Math.ceil(remaining(setGap)), this.signal);
    }
  }
}
