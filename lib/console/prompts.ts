const WELL_KNOWN = ["=> ", ">>> ", "uart:~$ ", "rtt:~$ ", "U-Boot> ", "nsh> "];
const MAX_LEARNED = 8;
const MAX_PROMPT_LENGTH = 200;

export const PYTHON_PROMPT = ">>> ";
/** MicroPython's prompt in paste mode. */
export const PASTE_PROMPT = "=== ";

/** Python's prompt inside a block, with the indent that MicroPython adds. */
export const PYTHON_CONTINUATION = /^\.\.\. +$/;

/** How a shell's prompt ends. */
export const SHELL_PROMPT_END = /[#$>] $/;

/** Whether a whole text could be a prompt that a shell or Python prints before a line. */
export function isShellPrompt(text: string): boolean {
  return SHELL_PROMPT_END.test(text.endsWith(" ") ? text : `${text} `) ||
    PYTHON_CONTINUATION.test(text) || text === PASTE_PROMPT;
}

/** Whether an unfinished line seems to ask for input. */
export function looksLikePrompt(text: string): boolean {
  return SHELL_PROMPT_END.test(`${text.trimEnd()} `) || /[:?]\s*$/.test(text) ||
    PYTHON_CONTINUATION.test(text);
}

/** The prompts of one board. None is ever probed for: an empty line repeats a U-Boot command. */
export class Prompts {
  /** Set by the user. */
  given: string | undefined;
  /** What stood before the latest command. It is learned if it comes back. */
  #candidate: string | undefined;
  #learned: string[] = [];

  get all(): string[] {
    return [this.given, this.#candidate, ...this.#learned, ...WELL_KNOWN]
      .filter((prompt) => prompt !== undefined);
  }

  /** The one that is most likely to come next. */
  get latest(): string | undefined {
    return this.given ?? this.#learned[0] ??
      (looksLikePrompt(this.#candidate ?? "") ? this.#candidate : undefined);
  }

  /** Whether a command can count on a prompt to end it. */
  get expected(): boolean {
    return this.latest !== undefined;
  }

  has(text: string): boolean {
    return text !== "" && (this.all.includes(text) || text.trimEnd() === this.given?.trimEnd());
  }

  propose(text: string): void {
    // A command that is typed ahead finds no prompt, but the shell's last one is still to come.
    if (text === "" && isShellPrompt(this.#candidate ?? "")) return;
    this.#candidate = text.trim() !== "" && text.length <= MAX_PROMPT_LENGTH ? text : undefined;
  }

  learn(text: string): void {
    this.#learned = [text, ...this.#learned.filter((other) => other !== text)].slice(
      0,
      MAX_LEARNED,
    );
  }

  forget(): void {
    this.#candidate = undefined;
    this.#learned = [];
  }
}
