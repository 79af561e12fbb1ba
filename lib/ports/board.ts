import { DEFAULT_ENCODING } from "../common/encoding.ts";
import type { LinePatterns } from "../config/project.ts";
import type { ConsolePort } from "../console/console_port.ts";
import { Dialogue } from "../console/dialogue.ts";
import { SentText } from "../console/sent_text.ts";
import { ShortWriteError, transmit } from "../serial/transmit.ts";
import { PortLifecycle, type PortSetup } from "./port_lifecycle.ts";
import { Turns } from "./turns.ts";

/** What the user has said about a board. Each part is learned or left at its default otherwise. */
export interface Preferences {
  alias?: string;
  eol?: string;
  charDelayMs?: number;
  prompt?: string;
  /** A name from `parseEncoding`. */
  encoding?: string;
  /** The `boot` and `crash` regexes of the project file, for its log's timeline. */
  patterns?: LinePatterns;
}

/** A port as sessions use it: its name and preferences, its console, and writes to it. */
export class Board extends PortLifecycle implements ConsolePort {
  /** Stays the same when the path or the alias changes. */
  readonly id: string;
  readonly dialogue: Dialogue = new Dialogue(this.log);
  readonly turns: Turns = new Turns();
  readonly sentText: SentText = new SentText(() => ({
    prompt: this.log.unfinished || (this.dialogue.prompts.latest ?? ""),
    encoding: this.log.encoding,
  }));
  #preferences: Preferences = {};
  #writing: Promise<unknown> = Promise.resolve();

  constructor({ id, ...setup }: PortSetup & { id: string }) {
    super(setup);
    this.id = id;
  }

  get preferences(): Readonly<Preferences> {
    return this.#preferences;
  }

  get alias(): string | undefined {
    return this.#preferences.alias;
  }

  get eol(): string | undefined {
    return this.#preferences.eol;
  }

  get charDelayMs(): number | undefined {
    return this.#preferences.charDelayMs;
  }

  get label(): string {
    if (this.alias) return `${this.alias} (${this.path})`;
    return this.displaced ? `${this.path} (former)` : this.path;
  }

  /** Changes the preferences that are given. `null` or an empty `prompt` takes one back. */
  prefer(changes: { [Key in keyof Preferences]: Preferences[Key] | null }): void {
    const given = Object.entries(changes).filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, value ?? undefined]);
    this.#preferences = { ...this.#preferences, ...Object.fromEntries(given) };
    this.dialogue.prompts.given = this.#preferences.prompt || undefined;
    this.log.usePatterns(this.#preferences.patterns);
    this.log.encoding = this.#preferences.encoding ?? DEFAULT_ENCODING;
    this.changes.emit();
  }

  /** Writes in one piece. The caller has the turn and has left a marker. */
  write(bytes: Uint8Array, signal?: AbortSignal, { isText } = { isText: true }): Promise<void> {
    const writing = this.#writing.then(async () => {
      const { port } = this;
      const before = port.bytesWritten;
      try {
        await transmit(port, bytes, this.options.baudRate, signal);
      } catch (error) {
        signal?.throwIfAborted();
        throw new ShortWriteError(port.bytesWritten - before, bytes.length, error);
      } finally {
        if (isText) this.sentText.record(bytes.subarray(0, port.bytesWritten - before));
      }
    });
    this.#writing = writing.catch(() => {});
    return writing;
  }
}

/** For an error that names the ports to choose from. */
export function labelsOf(boards: readonly Board[]): string {
  return boards.map(({ label }) => label).join(", ");
}
