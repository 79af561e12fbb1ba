import { HIDDEN_CHARACTERS } from "../../common/text.ts";
import { TerminalLine } from "./terminal_line.ts";

export const MAX_LINE_LENGTH = 16 * 1024;

export interface AssembledLines {
  count: number;
  /** Every line ends in `\n`. */
  text: string;
  styled?: string;
  /** Unfinished lines that the device erased, and how many of these lines came before each. */
  erased: { text: string; after: number }[];
}

// Sequences have a longest length and never span a line, so a broken one cannot swallow the log.
const SEQUENCE =
  /\x1b(?:\[([0-?]{0,64})[ -/]{0,4}([@-~])|[\]P^_][^\x07\x1b\r\n]{0,1024}(?:\x07|\x1b\\)|[ -/]{0,4}[0-OQ-Z\\`-~])/y;
const SEQUENCE_START =
  /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]P^_][^\x07\x1b\r\n]{0,1024}\x1b?|[ -/]{0,4})$/y;
const COLOUR = /\x1b\[[0-9;:]{0,64}m/g;
const PRINTABLE = /[^\b\n\r\x1b]+/y;
const NEEDS_TERMINAL = new RegExp(`[${HIDDEN_CHARACTERS}]`);
const MAX_ERASED = 16;

/** Turns a device's text into the lines that a terminal would show, however it is cut. */
export class LineAssembler {
  #line = new TerminalLine();
  #output: AssembledLines = { count: 0, text: "", erased: [] };
  #partialSequence = "";
  /** A bare CR came. What follows decides whether the line is kept or erased. */
  #returned = false;
  /** The cursor was moved after a CR, as line editors do, so later CRs only redraw. */
  #edited = false;
  /** The line was ended without its LF, which must not make another. */
  #endedEarly = false;
  /** An escape sequence came last. With `TERM=vt100`, programs pad those with NULs. */
  #mayPad = false;
  #savedColumn = 0;

  get unfinished(): string {
    return this.#line.text;
  }

  /** Whether the unfinished line is followed by a bare CR, and so is probably whole. */
  get endsInReturn(): boolean {
    return this.#returned && !this.#edited && this.#line.length > 0;
  }

  push(chunk: string): AssembledLines {
    const text = this.#partialSequence + chunk;
    this.#partialSequence = "";
    const bodyStart = text.indexOf("\n") + 1;
    const bodyEnd = text.lastIndexOf("\n") + 1;
    this.#interpret(text.slice(0, bodyStart));
    const body = text.slice(bodyStart, bodyEnd);
    if (body !== "" && !this.#takePlainLines(body)) this.#interpret(body);
    this.#interpret(text.slice(bodyEnd));
    return this.#takeOutput();
  }

  /** Ends the unfinished line, because no more of it is coming. */
  finish(): AssembledLines {
    if (this.#line.length > 0) this.#endLineEarly();
    return this.#takeOutput();
  }

  #takeOutput(): AssembledLines {
    const output = this.#output;
    this.#output = { count: 0, text: "", erased: [] };
    return output;
  }

  /** Whole lines with at most colour in them, which is nearly all of a flood, skip the terminal. */
  #takePlainLines(body: string): boolean {
    const styled = body.replace(/\r\n/g, "\n");
    const plain = styled.includes("\x1b") ? styled.replace(COLOUR, "") : styled;
    if (NEEDS_TERMINAL.test(plain)) return false;
    let count = 0;
    for (let start = 0; start < plain.length; count++) {
      const end = plain.indexOf("\n", start);
      if (end - start > MAX_LINE_LENGTH) return false;
      start = end + 1;
    }
    this.#emit(plain, plain.length === styled.length ? undefined : styled, count);
    return true;
  }

  #interpret(text: string): void {
    for (let at = 0; at < text.length;) {
      const character = text[at];
      if (character === "\0" && this.#mayPad) {
        at++;
        continue;
      }
      this.#mayPad = false;
      if (character === "\x1b") {
        at = this.#escape(text, at);
        continue;
      }
      if (character === "\n") this.#lineFeed();
      else if (character === "\r") this.#carriageReturn();
      else if (character === "\b") this.#line.backspace();
      else {
        PRINTABLE.lastIndex = at;
        PRINTABLE.test(text);
        const end = PRINTABLE.lastIndex;
        this.#print(text.slice(at, end));
        at = end - 1;
      }
      at++;
    }
  }

  #print(text: string): void {
    if (this.#returned && !this.#edited && this.#line.length > 0) {
      if (this.#line.text.trim() === "") this.#line.eraseFrom(0);
      else this.#endLine();
    }
    this.#returned = this.#endedEarly = false;
    while (this.#line.column + text.length > MAX_LINE_LENGTH) {
      let room = Math.max(0, MAX_LINE_LENGTH - this.#line.column);
      if ((text.codePointAt(room - 1) ?? 0) > 0xffff) room--;
      this.#line.print(text.slice(0, room));
      this.#endLine();
      text = text.slice(room);
    }
    this.#line.print(text);
  }

  #lineFeed(): void {
    if (!this.#endedEarly) this.#endLine();
    this.#endedEarly = false;
  }

  #carriageReturn(): void {
    const line = this.#line;
    // Blanks that `\b \b` left behind the cursor can only be told from text before it moves.
    if (line.column > 0 && line.column < line.length) line.eraseFrom(line.text.length);
    line.moveTo(0);
    this.#returned = true;
  }

  /** Returns where the text goes on. */
  #escape(text: string, at: number): number {
    SEQUENCE.lastIndex = SEQUENCE_START.lastIndex = at;
    const match = SEQUENCE.exec(text);
    if (!match) {
      if (SEQUENCE_START.test(text)) {
        this.#partialSequence = text.slice(at);
        return text.length;
      }
      this.#print("\x1b");
      return at + 1;
    }
    const [sequence, parameters, command] = match;
    this.#mayPad = true;
    if (command === "m" && /^[\d;:]*$/.test(sequence.slice(2, -1))) this.#line.style(sequence);
    else if (command && /^[\d;]*$/.test(parameters)) {
      this.#control(command, parseInt(parameters) || 0);
    } else if (sequence === "\x1b7") this.#control("s", 0);
    else if (sequence === "\x1b8") this.#control("u", 0);
    return at + sequence.length;
  }

  #control(command: string, value: number): void {
    const line = this.#line;
    const count = value || 1;
    switch (command) {
      case "K":
      case "J":
        return this.#eraseFrom(value === 0 ? line.column : 0);
      case "C":
        this.#edited ||= this.#returned && line.length > 0;
        return line.moveTo(line.column + count);
      case "D":
        return line.moveTo(line.column - count);
      case "G":
        return count === 1 ? this.#carriageReturn() : line.moveTo(count - 1);
      case "P":
        return line.deleteCharacters(count);
      case "@":
        return line.length < MAX_LINE_LENGTH ? line.insertBlanks(count) : undefined;
      case "s":
        this.#savedColumn = line.column;
        return;
      case "u":
        return line.moveTo(this.#savedColumn);
    }
    const leavesRow = "ABEFHdf".includes(command);
    if (leavesRow && line.length > 0) this.#endLineEarly();
  }

  #eraseFrom(column: number): void {
    const { erased, count } = this.#output;
    if (column === 0 && this.#line.length > 0) {
      if (erased.length === MAX_ERASED) erased.pop();
      erased.push({ text: this.#line.text, after: count });
      this.#edited = false;
    }
    this.#line.eraseFrom(column);
  }

  #endLineEarly(): void {
    this.#endLine();
    this.#endedEarly = true;
  }

  #endLine(): void {
    const { text, styled } = this.#line;
    this.#emit(`${text}\n`, styled && `${styled}\n`, 1);
    this.#line = new TerminalLine();
    this.#returned = this.#edited = false;
  }

  #emit(text: string, styled: string | undefined, count: number): void {
    const output = this.#output;
    if (styled !== undefined || output.styled !== undefined) {
      output.styled = (output.styled ?? output.text) + (styled ?? text);
    }
    // Joining gives a flat string, which the scans that follow read a third faster than a rope.
    output.text = count > 1 ? [output.text, text].join("") : output.text + text;
    output.count += count;
  }
}
