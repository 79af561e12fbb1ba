import { Listeners } from "../../common/listeners.ts";
import { byteLength } from "../../common/text.ts";

/** A shorter secret is masked only in its echo, or no log could be read after it. */
const MIN_LASTING_BYTES = 3;
/** How much text on each side tells whether a secret stands there by chance. */
export const CONTEXT_LENGTH = 24;

/** The secrets that are masked wherever they turn up, on every port. They are never stored. */
export class Secrets {
  readonly #known = new Set<string>();
  readonly #additions = new Listeners();
  #all: readonly string[] = [];

  /** Longest first. It is a new list after each addition. */
  get all(): readonly string[] {
    return this.#all;
  }

  add(...texts: readonly string[]): void {
    for (const text of texts) if (byteLength(text) >= MIN_LASTING_BYTES) this.#known.add(text);
    if (this.#known.size === this.#all.length) return;
    this.#all = [...this.#known].sort((a, b) => b.length - a.length);
    this.#additions.emit();
  }

  onAdd(listener: () => void): () => void {
    return this.#additions.add(listener);
  }
}

/** A PIN or a short word also turns up inside numbers and words that have nothing to do with it. */
export function isCommon(secret: string): boolean {
  return /^(?:[\da-f]{1,8}|[a-z]{1,7})$/i.test(secret);
}

/** Whether this is `1234` in `0x400d1234`, or `admin` in `administrator`. */
export function isChance(secret: string, textBefore: string, after: string): boolean {
  if (!isCommon(secret)) return false;
  const before = textBefore.replace(/\x1b\[[0-?]*[@-~]$|\\[nrt]$/, " ");
  const [head, tail] = [/[\da-z]*$/i.exec(before)![0], /^[\da-z]*/i.exec(after)![0]];
  if (head + tail !== "" && /^(?:0x)?[\da-f]+$/i.test(head + secret + tail)) return true;
  if (/^[a-z]+$/i.test(secret)) return /[a-z]$/i.test(head) || /^[a-z]/i.test(tail);
  // A decimal number, or the time at the start of an ESP-IDF log line.
  return /^\d+$/.test(secret) && (/\d\.$|\b[EWIDV] \($/.test(before) || /^\.\d/.test(after));
}

/** Cuts text at its secrets, which become the parts with an odd index. */
export function splitAtSecrets(text: string, secrets: readonly string[]): string[] {
  const hidden = new Uint8Array(text.length);
  for (const secret of secrets) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + 1)) {
      const end = at + secret.length;
      const before = text.slice(Math.max(0, at - CONTEXT_LENGTH), at);
      if (!isChance(secret, before, text.slice(end, end + CONTEXT_LENGTH))) hidden.fill(1, at, end);
    }
  }
  const parts: string[] = [];
  for (let at = 0; at < text.length || parts.length % 2 === 0;) {
    const next = hidden.indexOf(parts.length % 2 === 0 ? 1 : 0, at);
    parts.push(text.slice(at, at = next < 0 ? text.length : next));
  }
  return parts;
}

/** Text as the mask leaves it. */
export function masked(text: string, secrets: readonly string[]): string {
  return splitAtSecrets(text, secrets)
    .map((part, index) => index % 2 === 1 ? "*".repeat(byteLength(part)) : part).join("");
}
