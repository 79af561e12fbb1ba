import { escapePattern } from "../../common/escape_pattern.ts";
import { CONTEXT_LENGTH, isChance, isCommon } from "./secrets.ts";

/** Less of a secret than this turns up in any log by chance. */
export const MIN_TELLING_LENGTH = 4;
/** What a terminal puts between the characters of text that wraps, or is drawn again. */
export const WRAP = /(?: ?[\r\n\b]|\x1b\[[0-?]{0,64}[@-~]){1,64}/y;
const WRAP_START = /(?: |\x1b(?:\[[0-?]{0,64})?)?$/y;
const NOT_TEXT = /[\0-\x06\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f\ufffd]/;

/** One step of the mask. Its text has one character for each byte. */
export interface MaskStage {
  /** What it has not passed on, since it may be the start of a secret. */
  readonly held: string;
  /** With `final` it holds nothing back. */
  push(text: string, final: boolean): string;
}

/** Masks whole copies of the known secrets, across chunks and wraps. */
export class SecretCopies implements MaskStage {
  #byFirst = new Map<string, string[]>();
  #starts: RegExp | undefined;
  #decoder = new TextDecoder();
  /** Context, and then from `#from` on the text that is still to be judged. */
  #text = "";
  #from = 0;
  /** How much of the text has been passed on. After a pause that may be more than was judged. */
  #passed = 0;
  /** What was masked of the text that is held. */
  #hidden: number[] = [];

  get held(): string {
    return this.#text.slice(this.#passed);
  }

  watch(secrets: readonly string[], encoding: string): void {
    this.#decoder = new TextDecoder(encoding);
    this.#byFirst = Map.groupBy(secrets, (secret) => secret[0]);
    const starts = [...this.#byFirst].map(([first, group]) => {
      const seconds = [...new Set(group.map((secret) => escapePattern(secret[1] ?? "")))];
      return `${escapePattern(first)}(?=${seconds.join("|")}|[ \\r\\n\\b\\x1b]|$)`;
    });
    this.#starts = starts.length > 0 ? new RegExp(starts.join("|"), "g") : undefined;
  }

  push(more: string, final: boolean): string {
    const text = this.#text + more;
    const hidden = this.#hidden;
    let open = text.length;
    const starts = this.#starts;
    if (starts) starts.lastIndex = this.#from;
    for (let start; (start = starts?.exec(text));) {
      for (const secret of this.#byFirst.get(start[0])!) {
        const { positions, isOpen } = this.#copyAt(text, start.index, secret, final);
        for (const position of positions) hidden.push(position);
        if (isOpen) open = Math.min(open, start.index);
      }
    }
    const end = final ? text.length : Math.max(open, this.#passed);
    const output = withStars(text.slice(0, end), hidden).slice(this.#passed);
    const cut = Math.max(0, open - CONTEXT_LENGTH);
    this.#hidden = [...new Set(hidden.filter((at) => at >= end))].map((at) => at - cut);
    [this.#text, this.#from, this.#passed] = [text.slice(cut), open - cut, end - cut];
    return output;
  }

  /** What to mask of a copy that starts here, and whether more text could change that. */
  #copyAt(
    text: string,
    start: number,
    secret: string,
    final: boolean,
  ): { positions: number[]; isOpen: boolean } {
    const positions: number[] = [];
    // Numbers on two lines are two numbers.
    const mayWrap = !/^\d{1,8}$/.test(secret);
    let at = start;
    while (positions.length < secret.length) {
      WRAP.lastIndex = at;
      if (mayWrap && text[at] !== secret[positions.length] && WRAP.test(text)) at = WRAP.lastIndex;
      if (text[at] !== secret[positions.length]) break;
      positions.push(at++);
    }
    const before = text.slice(Math.max(0, start - CONTEXT_LENGTH), start);
    if (positions.length < secret.length) {
      WRAP_START.lastIndex = at;
      const isOpen = mayWrap ? WRAP_START.test(text) : at === text.length;
      const isCut = final && positions.at(-1) === text.length - 1 &&
        positions.length >= MIN_TELLING_LENGTH && !this.#isChance(secret, before, "");
      return { positions: isCut ? positions : [], isOpen };
    }
    const after = text.slice(at, at + CONTEXT_LENGTH);
    if (!final && isCommon(secret) && /^(?:[\da-z]{0,16}|[.\r])$/i.test(after)) {
      return { positions: [], isOpen: true };
    }
    return { positions: this.#isChance(secret, before, after) ? [] : positions, isOpen: false };
  }

  /** In a binary frame, the bytes of a PIN are some other number. */
  #isChance(secret: string, before: string, after: string): boolean {
    if (isChance(secret, before, after)) return true;
    if (!isCommon(secret) || /^(?:\r\n|\n)/.test(after) || /[a-z][=:] ?"?$/i.test(before)) {
      return false;
    }
    const bytes = Uint8Array.from(before, (character) => character.charCodeAt(0));
    const lead = /[^\n]{0,4}$/.exec(this.#decoder.decode(bytes))![0];
    return NOT_TEXT.test(lead + after.slice(0, 1));
  }
}

export function withStars(text: string, positions: readonly number[]): string {
  if (positions.length === 0) return text;
  const characters = text.split("");
  for (const at of positions) if (at < text.length) characters[at] = "*";
  return characters.join("");
}
