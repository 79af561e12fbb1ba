import { Buffer } from "node:buffer";
import { PERSON } from "../../analysis/line.ts";
import { shorten } from "../../common/text.ts";
import { type Author, writeAs } from "../../log/authors.ts";
import { masked } from "../../log/capture/secrets.ts";
import type { PortLog } from "../../log/port_log.ts";

export const AS_PERSON: Author = { author: PERSON, isOnlyAuthor: false };
export const CTRL_C = "\x03";
export const CTRL_U = "\x15";
export const LINE_END = /^(?:\r\n?|\n)$/;
export const BACKSPACE = /^[\b\x7f]$/;

/** On an empty line these act at once, and leave nothing for the next command to join. */
const KEY_THAT_ACTS = /^[\x01\x02\x04\x05\x0c\x1a]$/;
/** A full-screen program has ended, and has taken the keys that ended it. */
const LEAVES_FULL_SCREEN = "\x1b[?1049l";
/** Keys that no line end follows get their marker after this pause. */
const PAUSE_MS = 1500;
const MAX_LENGTH = 4096;

/** What the person has sent of a line. It leaves the markers: one a line, and not one a key. */
export class TypedLine {
  #text = "";
  #unmarked = "";
  #lastKeyAt = -Infinity;
  #pause: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly log: PortLog) {
    log.subscribe(({ bytes, events }) => {
      if (this.#text === "") return;
      const hasLeft = bytes && Buffer.from(bytes).includes(LEAVES_FULL_SCREEN);
      if (hasLeft || events.some(({ type }) => type === "boot")) this.#text = "";
    });
  }

  /** With the secrets masked. */
  get text(): string {
    return masked(this.#text, this.log.secrets.lasting);
  }

  /** No key has edited it in a way that only the board can follow. */
  get isPlain(): boolean {
    return !/\p{Cc}/u.test(this.#text);
  }

  /** The last key came a moment ago. */
  get isGrowing(): boolean {
    return performance.now() - this.#lastKeyAt < PAUSE_MS;
  }

  /** Called before a key, or a run of characters, is sent. */
  add(key: string): void {
    this.#lastKeyAt = performance.now();
    clearTimeout(this.#pause);
    this.#unmarked = "";
    const isEnd = LINE_END.test(key);
    if (isEnd || key === CTRL_C || key === CTRL_U || (!this.#text && KEY_THAT_ACTS.test(key))) {
      this.#mark(isEnd ? this.text : this.text + key);
      this.#text = "";
      return;
    }
    const isErased = BACKSPACE.test(key) && this.isPlain;
    this.#text = isErased ? this.#text.replace(/.$/u, "") : this.#text + key;
    this.#unmarked = this.text;
    this.#pause = setTimeout(() => this.markNow(), PAUSE_MS);
    if (this.#text.length > MAX_LENGTH) {
      this.markNow();
      this.#text = key.slice(-1);
    }
  }

  /** Called for text that has a marker of its own, whoever has sent it. */
  addMarked(text: string): void {
    this.markNow();
    this.#text = (this.#text + text).split(/[\r\n\x03]/).at(-1)!.slice(-MAX_LENGTH);
  }

  /** Called before a key that a program takes at once, so that it begins no line. */
  addTaken(key: string): void {
    this.#mark(key);
  }

  /** Marks the keys that have no marker yet. */
  markNow(): void {
    clearTimeout(this.#pause);
    if (this.#unmarked !== "") this.#mark(`${this.#unmarked}  (no line end yet)`);
    this.#unmarked = "";
  }

  #mark(note: string): void {
    writeAs(AS_PERSON, () => this.log.mark("TX", shorten(note, MAX_LENGTH)));
  }
}
