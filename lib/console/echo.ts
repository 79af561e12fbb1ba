import { isShellPrompt } from "./prompts.ts";

/** No terminal wraps a line that is shorter. */
const MIN_WIDTH = 16;
const MAX_UNSEEN_PROMPT = 82;

/**
 * `part` is a piece of a wrapped echo, or of what will prove to be a near miss. `cut` is its start,
 * with other output on the same line.
 */
export type EchoVerdict = "whole" | "part" | "near" | "cut" | "other";

/** The length of the start that two texts have in common. */
export function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/**
 * Whether `text` is what readline prints again after an echo that ends at the terminal's edge.
 * `recent` gives the latest bytes as they came.
 */
export function isReprint(text: string, echoRow: string, recent: () => string): boolean {
  const whole = echoRow.trimEnd();
  const last = whole.slice(-1);
  if (echoRow.length <= MIN_WIDTH) return false;
  // Only the bytes tell these from an answer: it comes after a CR or a cursor-up, not a line feed.
  if (text === last) return recent().includes(`${last}\r${last}\r\n`);
  if (text === whole) return recent().includes(`${last} \r\x1b[A`);
  return text === last.padStart(whole.length);
}

/** The echo that one sent line may have, and how to tell it from the board's answer. */
export class Echo {
  /** Its line end has been sent. */
  sent = false;
  /** Its start came back while it was being typed. */
  started = false;
  /** It has come back whole. */
  seen = false;
  /** Something like it came back, and stays in the response. */
  differs = false;
  /** The numbers of the lines that it has filled so far. */
  pieces: number[] = [];
  /** It may follow a prompt that was never seen. */
  anyPrompt = false;
  /** It may stand with no prompt. Once the board has answered, such a line is an answer too. */
  bare = true;
  /** The end of the answer to the line before it, which stands before its prompt. */
  answer: string | undefined;
  /** How far into the text a wrapped echo may have got. */
  #offsets: number[] = [];

  constructor(public text: string, readonly prompt: string) {}

  /** Whether the unfinished line shows a part of it. Returns the part's length, or -1. */
  progressIn(unfinished: string, prompts: string[]): number {
    const offset = this.#offsets.find((offset) => this.text.startsWith(unfinished, offset));
    if (offset !== undefined) return offset + unfinished.length;
    const parts = this.#afterPrompts(unfinished, prompts).filter((part) =>
      this.text.startsWith(part)
    );
    return Math.max(-1, ...parts.map((part) => part.length));
  }

  judge(line: string, prompts: string[]): EchoVerdict {
    const wrapped = this.#offsets;
    this.#offsets = [];
    if (wrapped.some((offset) => this.text.slice(offset).trimEnd() === line.trimEnd())) {
      return "whole";
    }
    if (this.#continues(wrapped.map((offset) => [offset, line]))) return "part";
    // A line editor may answer a wrap by drawing the whole line again.
    if (this.#isWhole(line.trimEnd(), prompts)) return "whole";
    this.pieces = [];
    const rests = this.#afterPrompts(line, prompts);
    if (line.length >= MIN_WIDTH && this.#continues(rests.map((rest) => [0, rest]))) return "part";
    if (wrapped.length > 0 || rests.some((rest) => this.#resembles(rest))) return "near";
    return this.started && this.reachIn(line, prompts) > 0 ? "cut" : "other";
  }

  /** Whether `row` is a piece of it, after which it will go on in another row. */
  pauseAfter(row: string, prompts: string[]): boolean {
    const progress = this.progressIn(row, prompts);
    if (progress > 0) [this.#offsets, this.started] = [[progress], true];
    return progress >= 0;
  }

  /** Where its start ends in a line that goes on with other text; 0 if it is not there. */
  reachIn(line: string, prompts: string[]): number {
    return Math.max(
      0,
      ...this.#afterPrompts(line, prompts).map((rest) => {
        const shared = sharedLength(rest, this.text);
        return shared > 0 ? line.length - rest.length + shared : 0;
      }),
    );
  }

  #afterPrompts(line: string, prompts: string[]): string[] {
    return [this.prompt, ...prompts, ""]
      .filter((prompt) => line.startsWith(prompt) && (prompt !== "" || this.bare))
      .map((prompt) => line.slice(prompt.length));
  }

  #isWhole(line: string, prompts: string[]): boolean {
    const text = this.text.trimEnd();
    if (!line.endsWith(text)) return false;
    const before = line.slice(0, line.length - text.length);
    if (before === "") return this.bare;
    return [this.prompt, ...prompts].some((prompt) => prompt.trimEnd() === before.trimEnd()) ||
      (this.anyPrompt && text !== "" && before.length <= MAX_UNSEEN_PROMPT &&
        isShellPrompt(before));
  }

  /** Line editors force a wrap with a blank, or with a character that they then print again. */
  #continues(pieces: [offset: number, piece: string][]): boolean {
    const offsets = pieces.flatMap(([offset, piece]) => {
      const end = offset + piece.length;
      if (piece === "") return offset > 0 ? [offset] : [];
      if (this.text.startsWith(piece, offset)) return [end, end - 1];
      return piece.endsWith(" ") && this.text.startsWith(piece.slice(0, -1), offset)
        ? [end - 1]
        : [];
    });
    this.#offsets = [...new Set(offsets)].filter((offset) => offset > 0);
    return this.#offsets.length > 0;
  }

  /** The text with characters dropped, or a few of them changed. */
  #resembles(rest: string): boolean {
    const { text } = this;
    if (this.started && rest[0] === text[0] && rest.length <= text.length) return true;
    if (rest.length < Math.max(2, Math.min(text.length / 2, MIN_WIDTH))) return false;
    if (rest.length === text.length) {
      // PONG is no echo of PING.
      return rest.split("").filter((unit, at) => unit !== text[at]).length <= text.length / 6;
    }
    let at = 0;
    return (rest[0] === text[0] ||
      (rest.at(-1) === text.at(-1) && rest.length > text.length * 0.6)) &&
      rest.split("").every((unit) => (at = text.indexOf(unit, at) + 1) > 0);
  }
}
