const WELL_KNOWN = ["=> ", ">>> ", "uart:~$ ", "rtt:~$ ", "U-Boot> ", "nsh> "];
const MAX_LEARNED = 8;
const MAX_PROMPT_LENGTH = 200;

export const PYTHON_PROMPT = ">>> ";

/** Whether an unfinished line seems to ask for input. */
export function looksLikePrompt(text: string): boolean {
  return /[#$>:?]$/.test(text.trimEnd());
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

  /** Whether a command can count on a prompt to end it. */
  get expected(): boolean {
    return this.given !== undefined || this.#learned.length > 0 ||
      looksLikePrompt(this.#candidate ?? "");
  }

  has(text: string): boolean {
    return text !== "" && (this.all.includes(text) || text.trimEnd() === this.given?.trimEnd());
  }

  propose(text: string): void {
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
