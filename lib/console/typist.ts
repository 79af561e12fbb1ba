import { encodeText } from "../common/encoding.ts";
import { delay } from "../common/time.ts";
import { nextEvent } from "../common/waiting.ts";
import type { ConsolePort } from "./console_port.ts";
import { SHELL_PROMPT_END } from "./prompts.ts";

/** Slow firmware drops characters, so this is the gap unless the echo shows that it keeps up. */
const CHARACTER_GAP_MS = 10;
/** A burst fits the FIFO of a 16550, the smallest UART that Linux boards have. */
const BURST = /[ -~]{1,16}|\r\n|[^]/uy;
/** A burst that has not come back by now has lost a character. */
const BURST_ECHO_MS = 2000;
/** A board that owes more echo than this does not echo. */
const MAX_LATE_BYTES = 32;
const KEY = /\r\n|[^]/uy;

/** Types text on a board, and waits for each character's echo or for a gap. */
export class Typist implements Disposable {
  bytesSent = 0;
  /** Characters, with one that may be on its way. */
  keysSent = 0;
  readonly #unsubscribe: () => void;
  #lastKeyAt: number | undefined;
  /** What has gone out of the text that is being typed. */
  #typed = "";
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
    return this.#lastKeyAt ?? performance.now();
  }

  /** `beforeLast` runs just before the last character goes out. */
  type(text: string, beforeLast?: () => void): Promise<void> {
    return this.#type(text, KEY, beforeLast);
  }

  /** Bursts begin once a character has been echoed. Throws, before the line end, if one is damaged. */
  typeInBursts(text: string, beforeLast?: () => void): Promise<void> {
    return this.#type(text, BURST, beforeLast);
  }

  async #type(text: string, afterEcho: RegExp, beforeLast?: () => void): Promise<void> {
    for (let at = 0; at < text.length;) {
      await this.#pause();
      this.signal.throwIfAborted();
      const piece = at > 0 && this.#unechoed?.length === 0 ? afterEcho : KEY;
      piece.lastIndex = at;
      const key = this.board.charDelayMs === 0 ? text : piece.exec(text)![0];
      this.#typed = text.slice(0, at += key.length);
      if (at === text.length) beforeLast?.();
      this.keysSent += [...key].length;
      const bytes = encodeText(key, this.board.log.encoding);
      // The late echo of an equal key must not pass for this one's, which is then still in the FIFO.
      const late = this.#unechoed && this.#unechoed.length <= MAX_LATE_BYTES ? this.#unechoed : [];
      this.#unechoed = late.length > 0 ? new Uint8Array([...late, ...bytes]) : bytes;
      this.#isBurst = piece === BURST && /^[ -~]{2}/.test(key);
      await this.board.write(bytes, this.signal);
      this.bytesSent += bytes.length;
      this.#lastKeyAt = performance.now();
    }
  }

  /** A key's echo must come alone. Within a burst's, a line editor may wrap the row. */
  #follow(bytes: Uint8Array): void {
    for (const byte of bytes) {
      if (!this.#unechoed) break;
      if (byte === this.#unechoed[0]) this.#unechoed = this.#unechoed.subarray(1);
      else if (!this.#isBurst) this.#unechoed = undefined;
    }
    if (!this.#unechoed && this.#showsAllTyped()) this.#unechoed = new Uint8Array();
  }

  /** The echo may come behind a late prompt, or in a row that the board has drawn again. */
  #showsAllTyped(): boolean {
    const row = this.board.log.unfinished;
    return this.#typed !== "" && row.endsWith(this.#typed) &&
      SHELL_PROMPT_END.test(row.slice(0, -this.#typed.length));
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
    const sentAt = this.#lastKeyAt;
    const setGap = this.board.charDelayMs;
    if (sentAt === undefined || setGap === 0) return;
    const remaining = (gap: number): number => sentAt + gap - performance.now();
    const isEchoed = (): boolean => this.#unechoed?.length === 0;
    if (this.#isBurst) {
      if (await this.until(isEchoed, remaining(BURST_ECHO_MS))) return;
      this.board.dialogue.dropsBursts = true;
      throw new Error(
        "The echo lacks some of them, so the line was not ended. " +
          "Send it again, and it is typed more slowly.",
      );
    } else if (setGap === undefined) await this.until(isEchoed, remaining(CHARACTER_GAP_MS));
    else {
      // Timers may fire a little early, and a gap that the user set is a minimum.
      while (remaining(setGap) > 0) await delay(Math.ceil(remaining(setGap)), this.signal);
    }
  }
}
