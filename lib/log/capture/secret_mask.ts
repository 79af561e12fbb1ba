import { Buffer } from "node:buffer";
import { DEFAULT_ENCODING, encodeText } from "../../common/encoding.ts";
import { type MaskStage, SecretCopies } from "./secret_copies.ts";
import { SecretEcho } from "./secret_echo.ts";
import { Secrets, splitAtSecrets } from "./secrets.ts";

/** The rest of a word may come as slowly as a slow echo. After a line end it comes at once. */
const HOLD_MS = { inWord: 250, afterWord: 50 };
const MAX_ECHOES = 16;
const MAX_SPANS = 1024;

/** Replaces secrets with `*` in one port's bytes. What may be the start of one is held back. */
export class SecretMask {
  readonly #copies = new SecretCopies();
  #echoes: SecretEcho[] = [];
  #watched: { secrets: readonly string[]; encoding: string } | undefined;
  /** The bytes that are held, as they came. */
  #originals = "";
  /** How many bytes it has passed on. */
  #offset = 0;
  readonly #spans: { start: number; end: number }[] = [];

  constructor(
    private readonly secrets: Secrets = new Secrets(),
    private readonly encoding: () => string = () => DEFAULT_ENCODING,
    private readonly now: () => number = () => performance.now(),
  ) {}

  /** The secrets that are masked wherever they turn up, longest first. */
  get lasting(): readonly string[] {
    return this.secrets.all;
  }

  add(...secrets: readonly string[]): void {
    this.secrets.add(...secrets);
  }

  /** How long to hold bytes back before `flush`; undefined when none are. */
  get holdMs(): number | undefined {
    if (this.#originals === "") return undefined;
    const isEchoing = this.#echoes.some(({ held }) => held !== "");
    return !isEchoing && /[\r\n ]$/.test(this.#originals) ? HOLD_MS.afterWord : HOLD_MS.inWord;
  }

  /** Whether any byte from the offset `start` up to `end` is a `*` that the board did not send. */
  hasMasked(start: number, end: number): boolean {
    return this.#spans.some((span) => span.start < end && span.end > start);
  }

  /** Called before a line is typed. If that holds any of the secrets, its echo is followed. */
  expectEcho(
    prompt: string,
    line: string,
    secrets: readonly string[],
  ): Pick<SecretEcho, "sent"> | undefined {
    const parts = splitAtSecrets(line, secrets).map((part) => this.#bytesOf(part) ?? part);
    if (parts.length === 1) return undefined;
    const shown = parts.map((part, index) => index % 2 === 1 ? "*".repeat(part.length) : part);
    const before = this.#bytesOf(prompt) ?? "";
    const echo = new SecretEcho(before, parts.join(""), shown.join(""), this.now);
    // Each works on what the one before has passed on, so the newest must see the bytes first.
    this.#echoes = [echo, ...this.#echoes.filter(({ held }, at) => held || at < MAX_ECHOES)];
    return echo;
  }

  push(chunk: Uint8Array): Uint8Array {
    if (this.secrets.all.length > 0 || this.#echoes.length > 0) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      return this.#mask(bytes.toString("latin1"), false);
    }
    this.#offset += chunk.length;
    return chunk;
  }

  /** For bytes of this port that do not go to its log. */
  maskApart(bytes: Uint8Array): Uint8Array {
    const mask = new SecretMask(this.secrets, this.encoding);
    return Buffer.concat([mask.push(bytes), mask.flush()]);
  }

  flush(): Uint8Array {
    return this.#mask("", true);
  }

  #mask(text: string, final: boolean): Uint8Array {
    this.#watchSecrets();
    this.#echoes = this.#echoes.filter(({ isOver }) => !isOver);
    const originals = this.#originals + text;
    const stages: MaskStage[] = [...this.#echoes, this.#copies];
    const output = stages.reduce((text, stage) => stage.push(text, final), text);
    for (let at = output.indexOf("*"); at >= 0; at = output.indexOf("*", at + 1)) {
      if (originals[at] !== "*") this.#noteMasked(this.#offset + at);
    }
    this.#originals = originals.slice(output.length);
    this.#offset += output.length;
    return Buffer.from(output, "latin1");
  }

  #noteMasked(offset: number): void {
    const latest = this.#spans.at(-1);
    if (latest?.end === offset) latest.end++;
    else if (this.#spans.push({ start: offset, end: offset + 1 }) > MAX_SPANS) this.#spans.shift();
  }

  #watchSecrets(): void {
    const [secrets, encoding] = [this.secrets.all, this.encoding()];
    if (secrets === this.#watched?.secrets && encoding === this.#watched.encoding) return;
    this.#watched = { secrets, encoding };
    this.#copies.watch(secrets.flatMap((secret) => this.#bytesOf(secret) ?? []), encoding);
  }

  /** One character for each byte. Undefined for text that this port's encoding cannot hold. */
  #bytesOf(text: string): string | undefined {
    try {
      return Buffer.from(encodeText(text, this.encoding())).toString("latin1");
    } catch {
      return undefined;
    }
  }
}
