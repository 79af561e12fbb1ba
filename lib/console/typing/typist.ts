import { encodeText } from "../../common/encoding.ts";
import { delay } from "../../common/time.ts";
import { nextEvent } from "../../common/waiting.ts";
import type { ConsolePort } from "../console_port.ts";
import { SHELL_PROMPT_END } from "../prompts.ts";

/** Slow firmware drops characters, so this is the gap unless the echo shows that it keeps up. */
const CHARACTER_GAP_MS = 10;
/**
 * A burst fits the FIFO of a 16550, the smallest UART that Linux boards have. It leaves a character
 * over, which can follow a late burst as a probe: a board that echoes only that one has lost some.
 */
const BURST = /[ -~]{1,16}(?=[ -~])|\r\n|[^]/uy;
/** The waits for an echo: the first, which a USB adapter may hold back; a burst's; a probe's. */
const ECHO_MS = { first: 40, burst: 500, probe: 10_000 };
/** A board that owes more echo than this does not echo. */
const MAX_LATE_BYTES = 32;
const KEY = /\r\n|[^]/uy;
const STAR = 0x2a;

export class LostKeysError extends Error {
  override message = "The echo lacks some of them, so the line was not ended. " +
    "Unless it is too long for the board, send it again, and it is typed more slowly.";
}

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
  /** The latest key followed a burst that had not come back. `offset` is the raw offset then. */
  #probe: { key: string; offset: number } | undefined;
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
      await this.#pause(afterEcho === BURST && at === 1 ? ECHO_MS.first : CHARACTER_GAP_MS);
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
      const isProbe = this.#isBurst && late.length > 0;
      this.#probe = isProbe ? { key, offset: this.board.log.raw.end } : undefined;
      this.#isBurst = isProbe || (piece === BURST && /^[ -~]{2}/.test(key));
      await this.board.write(bytes, this.signal);
      this.bytesSent += bytes.length;
      this.#lastKeyAt = performance.now();
    }
  }

  /** A key's echo must come alone. Within a burst's, a line editor may wrap the row. */
  #follow(bytes: Uint8Array): void {
    // Text that only starts like a secret is masked too, where a burst ends in it.
    const mayBeMasked = this.#isBurst && this.board.log.secrets.lasting.length > 0;
    for (const byte of bytes) {
      if (!this.#unechoed) break;
      const isNext = byte === this.#unechoed[0] || (mayBeMasked && byte === STAR);
      if (isNext) this.#unechoed = this.#unechoed.subarray(1);
      else if (!this.#isBurst) this.#unechoed = undefined;
    }
    const isHidden = this.#isBurst
      ? this.#showsEndOfTyped()
      : !this.#unechoed && this.#showsAllTyped();
    if (isHidden) this.#unechoed = new Uint8Array();
  }

  /** The echo may come behind a late prompt, or in a row that the board has drawn again. */
  #showsAllTyped(): boolean {
    const row = this.board.log.unfinished;
    return this.#typed !== "" && row.endsWith(this.#typed) &&
      SHELL_PROMPT_END.test(row.slice(0, -this.#typed.length));
  }

  /** On a dumb terminal readline scrolls the row sideways, and may never show a burst's start. */
  #showsEndOfTyped(): boolean {
    const shown = /^<(.{3,}?) *$/.exec(this.board.log.unfinished)?.[1];
    return shown !== undefined && this.#typed.trimEnd().endsWith(shown);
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

  async #pause(gapMs: number): Promise<void> {
    const sentAt = this.#lastKeyAt;
    const setGap = this.board.charDelayMs;
    if (sentAt === undefined || setGap === 0) return;
    const remaining = (gap: number): number => sentAt + gap - performance.now();
    const isEchoed = (): boolean => this.#unechoed?.length === 0;
    if (this.#probe) {
      const [{ key, offset }, { log, connection }] = [this.#probe, this.board];
      while (!await this.until(isEchoed, ECHO_MS.first)) {
        connection.throwIfAborted();
        const isAnswered = log.raw.end > offset && log.unfinished.endsWith(key) &&
          log.quietMs >= ECHO_MS.burst;
        if (!isAnswered && remaining(ECHO_MS.probe) > 0) continue;
        this.board.dialogue.dropsBursts = true;
        [this.#isBurst, this.#probe, this.#unechoed] = [false, undefined, undefined];
        throw new LostKeysError();
      }
    } else if (setGap === undefined) {
      await this.until(isEchoed, remaining(this.#isBurst ? ECHO_MS.burst : gapMs));
    } else {
      // Timers may fire a little early, and a gap that the user set is a minimum.
      while (remaining(setGap) > 0) await delay(Math.ceil(remaining(setGap)), this.signal);
    }
  }
}
