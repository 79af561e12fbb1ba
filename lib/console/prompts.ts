import { beforeMessage } from "../common/log_messages.ts";

const WELL_KNOWN = ["=> ", ">>> ", "uart:~$ ", "rtt:~$ ", "U-Boot> ", "nsh> "];
const MAX_LEARNED = 8;
const MAX_PROMPT_LENGTH = 200;
/** A shorter prompt, such as `# `, also starts and ends lines of ordinary output. */
const MIN_TELLING_PROMPT = 3;

export const PYTHON_PROMPT = ">>> ";
/** MicroPython's prompt in paste mode. */
export const PASTE_PROMPT = "=== ";

/** Python's prompt inside a block, with the indent that MicroPython adds. */
export const PYTHON_CONTINUATION = /^\.\.\. +$/;

/** How a shell's prompt ends. */
export const SHELL_PROMPT_END = /[#$>] $/;

/** It takes single keys, with no line end. */
export const PAGER =
  /^:$|^\W*more\b[^a-z]*(?:of \d+ bytes\W*)?$|--\s?more\s?--|\(END\)|^lines \d+-\d+|\b(?:press|hit) (?:any key|<?space)\D*$/i;
const QUESTION =
  /[[(]y(?:es)?\/no?\b[^ ]*\W*$|\b(?:pass(?:word|phrase)|login|username)\b[^:]*: *$|\b(?:press|hit) \W?(?:enter|return)\b/i;
/** A row that a slow job will go on with: `Erasing flash: `, `####`. */
const PROGRESS = /^\s*[a-z]{3,}ing\b[^?]*: *$|##$/i;

/** A number, or a name with its value. */
const VALUE = /^-?\d[\d.]*$|\w(?:=|: )\S/;

/** `ready ` or `%` may be a prompt. A row that ends in a word or in dots is output. */
const ODD_PROMPT = /^(?=.*[^\s\d.#]).*[^\p{L}\d.#]$/u;

export function isTelling(prompt: string): boolean {
  return prompt.trim().length >= MIN_TELLING_PROMPT;
}

/** Whether a whole text could be a prompt that a shell or Python prints before a line. */
export function isShellPrompt(text: string): boolean {
  return SHELL_PROMPT_END.test(text.endsWith(" ") ? text : `${text} `) ||
    PYTHON_CONTINUATION.test(text) || text === PASTE_PROMPT;
}

/** Whether an unfinished line plainly waits for an answer. Such a line is never the prompt. */
export function isQuestion(text: string): boolean {
  return text.length <= MAX_PROMPT_LENGTH && (PAGER.test(text) || QUESTION.test(text));
}

/** Whether an unfinished line seems to ask for input. */
export function looksLikePrompt(text: string): boolean {
  if (PROGRESS.test(text)) return false;
  return SHELL_PROMPT_END.test(`${text.trimEnd()} `) || /[:?]\s*$/.test(text) ||
    PYTHON_CONTINUATION.test(text) || isQuestion(text);
}

/** How the row that stands before a command came there. */
export type RowOrigin =
  /** Nothing had been sent since the board started. */
  | "unasked"
  /** The command before it was one that changes the prompt. */
  | "changed"
  | "answer"
  /** It may be an answer with no line end and then a prompt, and this command may repeat that. */
  | "doubtful";

/** What a command is known to do to the prompt. */
export type PromptEffect = "changes" | "keeps" | "unknown";

/** After `> `, the row `21.5> ` is an answer, but `wifi> ` may as well be a submenu's prompt. */
function endsAnswer(row: string, prompt: string, effect: PromptEffect): boolean {
  return isTelling(prompt) || effect === "keeps" || VALUE.test(row.slice(0, -prompt.length));
}

/** A row that ends in a prompt. */
export interface PromptRow {
  prompt: string;
  /** What a reply must show of the row. */
  answer: string;
  /** Other text stands before the prompt, so the row may yet go on. */
  isNew: boolean;
}

/** The prompts of one board. None is ever probed for: an empty line repeats a U-Boot command. */
export class Prompts {
  /** Set by the user. */
  given: string | undefined;
  /** What stood before the latest command. It is learned if it comes back. */
  #candidate: string | undefined;
  /** The candidate ends a command, but may hold an answer, so it is shown and not learned. */
  #doubtful = false;
  #learned: string[] = [];

  get all(): string[] {
    return [this.given, this.#candidate, ...this.#learned, ...WELL_KNOWN]
      .filter((prompt) => prompt !== undefined);
  }

  /** The one that is most likely to come next. */
  get latest(): string | undefined {
    const candidate = looksLikePrompt(this.#candidate ?? "") ? this.#candidate : undefined;
    return this.given ?? (this.#doubtful ? undefined : candidate) ?? this.#learned[0] ?? candidate;
  }

  /** Whether a command can count on a prompt to end it. */
  get expected(): boolean {
    return this.latest !== undefined;
  }

  has(text: string): boolean {
    return text !== "" && (this.all.includes(text) || text.trimEnd() === this.given?.trimEnd());
  }

  /** After a change, a row that merely ends in a prompt is a new prompt: `/var/tmp # `. */
  endOf(row: string, effect: PromptEffect = "unknown"): PromptRow | undefined {
    if (this.has(row)) {
      const answer = this.#doubtful && row === this.#candidate ? row : "";
      return { prompt: row, answer, isNew: false };
    }
    const prompt = effect === "changes" ? undefined : this.#suffixOf(row);
    if (!prompt) return undefined;
    const before = row.slice(0, -prompt.length);
    const isCertain = endsAnswer(row, prompt, effect);
    return { prompt, answer: this.has(before) ? "" : isCertain ? before : row, isNew: true };
  }

  propose(row: string, origin: RowOrigin, effect: PromptEffect): void {
    const isWhole = origin === "unasked" || origin === "changed";
    const isProven = row === this.given || [...this.#learned, ...WELL_KNOWN].includes(row);
    const suffix = isWhole || isProven ? undefined : this.#suffixOf(row);
    if (suffix && endsAnswer(row, suffix, effect)) return;
    if (isProven || this.#couldBe(row, origin)) {
      this.#candidate = row;
      this.#doubtful = !isProven && (suffix !== undefined || origin === "doubtful");
      // A command that is typed ahead finds no prompt, but the shell's last one is still to come.
    } else if (!isShellPrompt(this.#candidate ?? "")) this.#candidate = undefined;
  }

  learn(text: string): void {
    if (this.#doubtful && text === this.#candidate) return;
    this.#candidate = undefined;
    const others = this.#learned.filter((other) =>
      other !== text && !(isTelling(text) && other.endsWith(text))
    );
    this.#learned = [text, ...others].slice(0, MAX_LEARNED);
  }

  forget(): void {
    this.#candidate = undefined;
    this.#learned = [];
  }

  #couldBe(row: string, origin: RowOrigin): boolean {
    if (row.length > MAX_PROMPT_LENGTH || isQuestion(row) || beforeMessage(row) !== row) {
      return false;
    }
    if (!looksLikePrompt(row)) return origin === "unasked" && ODD_PROMPT.test(row);
    return isShellPrompt(row) || !isShellPrompt(this.latest ?? "");
  }

  /** The longest known prompt that other text stands before. */
  #suffixOf(row: string): string | undefined {
    const latest = this.latest ?? PYTHON_PROMPT;
    return [latest, ...[this.#candidate ?? "", ...this.#learned].filter(isTelling)]
      .filter((prompt) => row !== prompt && row.endsWith(prompt))
      .sort((a, b) => b.length - a.length)[0];
  }
}
