import { encodeText } from "../common/encoding.ts";
import { delay } from "../common/time.ts";
import { nextEvent } from "../common/waiting.ts";
import type { ConsolePort } from "./console_port.ts";

/** Slow firmware drops characters, so this is the gap unless the echo shows that it keeps up. */
const CHARACTER_GAP_MS = 10;
/** A burst fits the FIFO of a 16550, the smallest UART that Linux boards have. */
const BURST = /[ -~]{1,16}|\r\n|[^]/uy;
/** A board that owes more echo than this does not echo. */
const MAX_LATE_BYTES = 32;
const KEY = /\r\n|[^]/uy;

/** Types text on a board, and waits for each character's echo or for a gap. */
export class Typist implements Disposable {
  bytesSent = 0;
  /** Characters, with one that may be on its way. */
  keysSent = 0;
  readonly #unsubscribe: () => void;
  #lastKey: { time: number; gapMs: number } | undefined;
  #isBurst = false;
  /** What has yet to come back. Undefined once other bytes hide its echo. */
  #unechoed: Uint8Array | undefined;
  #wake: (() => void) | undefined;

  constructor(private readonly board: ConsolePort, private readonly signal: AbortSignal) {
    this.#unsubscribe = board.log.subscribe(({ bytes }) => {
      if (!bytes) return;
      this.#follow(bytes);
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

  /** For a board that buffers its input. Bursts begin once a character has been echoed. */
  typeInBursts(text: string, beforeLast?: () => void): Promise<void> {
    return this.#type(text, this.board.charDelayMs === undefined ? BURST : KEY, beforeLast);
  }

  async #type(text: string, afterEcho: RegExp, beforeLast?: () => void): Promise<void> {
    for (let at = 0; at < text.length;) {
      await this.#pause();
      this.signal.throwIfAborted();
      const piece = at > 0 && this.#unechoed?.length === 0 ? afterEcho : KEY;
      piece.lastIndex = at;
      const key = this.board.charDelayMs === 0 ? text : piece.exec(text)![0];
      at += key.length;
      if (at === text.length) beforeLast?.();
      const { length } = [...key];
      this.keysSent += length;
      const bytes = encodeText(key, this.board.log.encoding);
      // The late echo of an equal key must not pass for this one's, which is then still in the FIFO.
      const late = this.#unechoed && this.#unechoed.length <= MAX_LATE_BYTES ? this.#unechoed : [];
      this.#unechoed = late.length > 0 ? new Uint8Array([...late, ...bytes]) : bytes;
      this.#isBurst = piece === BURST && /^[ -~]{2}/.test(key);
      await this.board.write(bytes, this.signal);
      this.bytesSent += bytes.length;
      this.#lastKey = {
        time: performance.now(),
        gapMs: CHARACTER_GAP_MS * (this.#isBurst ? length : 1),
      };
    }
  }

  /** A key's echo must come alone. Within a burst's, a line editor may wrap the row. */
  #follow(bytes: Uint8Array): void {
    for (const byte of bytes) {
      if (!this.#unechoed) return;
      if (byte === this.#unechoed[0]) this.#unechoed = this.#unechoed.subarray(1);
      else if (!this.#isBurst) this.#unechoed = undefined;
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
      await this.until(() => this.#unechoed?.length === 0, remaining(key.gapMs));
    } else {
      // Timers may fire a little early, and a gap that the user set is a minimum.
      while (remaining(setGap) > 0) await delay(Math.ceil(remaining(setGap)), this.signal);
    }
  }
}
