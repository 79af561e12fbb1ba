import { Buffer } from "node:buffer";

const MAX_SECRETS = 16;
/** Less of a secret than this turns up in any log by chance. */
const MIN_TELLING_LENGTH = 4;
/** A shorter secret is masked only in its echo, or no log could be read after it. */
const MIN_LASTING_LENGTH = 3;
/** What a terminal puts between the characters of an echo that wraps. */
const WRAP = /(?: ?[\r\n\b]|\x1b\[[0-?]{0,64}[@-~]){1,64}/y;
const WRAP_START = /(?: |\x1b(?:\[[0-?]{0,64})?)?$/y;

interface Secret {
  /** One character per byte. */
  text: string;
  /** `typing` until its line end is sent, then `echoing` while a late echo may come. */
  phase: "typing" | "echoing" | "known";
  /** How much of it had come when its echo was interrupted. */
  resumeAt: number;
}

interface Run {
  /** Where each character of the secret stands. */
  positions: number[];
  /** What ended it: the secret's end, the end of the data, a redraw, or other text. */
  stop: "whole" | "open" | "redraw" | "other";
}

export interface TypedSecret {
  sent(): void;
  echoed(): void;
}

/** Replaces secrets with `*` in a byte stream. What may be the start of one is held back. */
export class SecretMask {
  readonly #secrets: Secret[] = [];
  #held = Buffer.alloc(0);

  /** How long to hold bytes back before `flush`; undefined when none are. */
  get holdMs(): number | undefined {
    if (this.#held.length === 0) return undefined;
    return this.#secrets.some(({ phase }) => phase === "typing") ? 250 : 50;
  }

  /** The secrets that are masked wherever they turn up. */
  get lasting(): string[] {
    return this.#secrets.filter(({ text }) => text.length >= MIN_LASTING_LENGTH)
      .map(({ text }) => Buffer.from(text, "latin1").toString());
  }

  add(text: string): TypedSecret {
    const secret: Secret = {
      text: Buffer.from(text).toString("latin1"),
      phase: "typing",
      resumeAt: 0,
    };
    const twin = this.#secrets.findIndex((other) => other.text === secret.text);
    if (twin >= 0 || this.#secrets.length === MAX_SECRETS) {
      this.#secrets.splice(Math.max(0, twin), 1);
    }
    this.#secrets.push(secret);
    return {
      sent: () => secret.phase = "echoing",
      echoed: () => secret.phase = "known",
    };
  }

  push(chunk: Uint8Array): Uint8Array {
    return this.#secrets.length === 0
      ? chunk
      : this.#mask(Buffer.concat([this.#held, chunk]), false);
  }

  flush(): Uint8Array {
    return this.#mask(this.#held, true);
  }

  #mask(bytes: Buffer, final: boolean): Uint8Array {
    const text = bytes.toString("latin1");
    let safe = bytes.length;
    for (const secret of this.#secrets) {
      if (secret.phase === "known" && secret.text.length < MIN_LASTING_LENGTH) continue;
      safe = Math.min(safe, maskSecret(secret, text, bytes, final));
    }
    this.#held = Buffer.from(bytes.subarray(safe));
    return bytes.subarray(0, safe);
  }
}

/** Masks `bytes` in place, and returns how many of them can be passed on. */
function maskSecret(secret: Secret, text: string, bytes: Uint8Array, final: boolean): number {
  for (let at = 0; at < text.length; at++) {
    // Once its echo is over, the rest of a secret only counts right after the pause that cut it.
    if (secret.phase === "known" && at > 0) secret.resumeAt = 0;
    if (secret.resumeAt === 0) at = text.indexOf(secret.text[0], at);
    if (at < 0) break;
    for (const offset of secret.resumeAt > 0 ? [secret.resumeAt, 0] : [0]) {
      if (text[at] !== secret.text[offset]) continue;
      const run = follow(secret.text, offset, text, at);
      if (run.stop === "open" && !final) return at;
      const reached = (offset + run.positions.length) % secret.text.length;
      const hide = givesAway(secret, run, offset, text.length);
      if (hide || run.stop === "open") secret.resumeAt = reached;
      if (hide) { for (const position of run.positions) bytes[position] = 0x2a; }
      if (run.stop === "open") return text.length;
      if (!hide) continue;
      at = run.positions.at(-1)!;
      break;
    }
  }
  return text.length;
}

function follow(secret: string, offset: number, text: string, start: number): Run {
  const positions: number[] = [];
  let at = start;
  while (offset + positions.length < secret.length) {
    const before = at;
    WRAP.lastIndex = at;
    if (text[at] !== secret[offset + positions.length] && WRAP.test(text)) at = WRAP.lastIndex;
    if (text[at] !== secret[offset + positions.length]) {
      WRAP_START.lastIndex = at;
      return { positions, stop: WRAP_START.test(text) ? "open" : at > before ? "redraw" : "other" };
    }
    positions.push(at++);
  }
  return { positions, stop: "whole" };
}

/** The closer to the typing, the less it takes for text to count as part of the secret. */
function givesAway(
  { phase }: Secret,
  { positions, stop }: Run,
  offset: number,
  end: number,
): boolean {
  const telling = offset + positions.length >= MIN_TELLING_LENGTH;
  // A slow echo comes a character at a time, with a pause after each.
  if (phase !== "known" && positions.at(-1) === end - 1) return true;
  if (stop === "whole") return true;
  if (phase === "typing") return stop !== "other" || positions.length > 2;
  if (phase === "echoing") return stop !== "other" && offset + positions.length > 2;
  return stop === "open" && telling;
}
