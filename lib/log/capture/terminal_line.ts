import { escapeControls } from "../../common/text.ts";

/** A cursor may be sent anywhere, but only this many blanks are ever made for it. */
const MAX_PADDING = 256;
const MAX_STYLES = 512;

/** The one row of a terminal that is being written: text, cursor and colours. */
export class TerminalLine {
  #text = "";
  #column = 0;
  #styles: { column: number; sequence: string }[] = [];

  get column(): number {
    return this.#column;
  }

  get length(): number {
    return this.#text.length;
  }

  /** What shows, without the blanks that `\b \b` leaves behind the cursor. */
  get text(): string {
    return escapeControls(this.#shown());
  }

  /** The text with its colour sequences, if it has any. */
  get styled(): string | undefined {
    if (this.#styles.length === 0) return undefined;
    const shown = this.#shown();
    let styled = "";
    let done = 0;
    for (const { column, sequence } of this.#styles) {
      styled += escapeControls(shown.slice(done, column)) + sequence;
      done = Math.max(done, column);
    }
    return styled + escapeControls(shown.slice(done));
  }

  print(text: string): void {
    this.#splice(text.length, text);
    this.#column += text.length;
  }

  style(sequence: string): void {
    if (this.#styles.length < MAX_STYLES) this.#styles.push({ column: this.#column, sequence });
  }

  moveTo(column: number): void {
    this.#column = Math.max(0, Math.min(column, this.#text.length + MAX_PADDING));
  }

  backspace(): void {
    const overPair = (this.#text.codePointAt(this.#column - 2) ?? 0) > 0xffff;
    this.moveTo(this.#column - (overPair ? 2 : 1));
  }

  /** Erases from `column` on, and leaves the cursor. */
  eraseFrom(column: number): void {
    this.#text = this.#text.slice(0, column);
    // Erasing text ends no colour: `grep` and `gcc` erase right after each change of colour.
    const styles = this.#styles;
    if (styles.length > MAX_STYLES / 2) styles.splice(0, styles.length - MAX_STYLES / 4);
    for (const style of styles) style.column = Math.min(style.column, column);
  }

  deleteCharacters(count: number): void {
    this.#splice(count, "");
  }

  insertBlanks(count: number): void {
    this.#splice(0, " ".repeat(Math.min(count, MAX_PADDING)));
  }

  #splice(count: number, text: string): void {
    const column = this.#column;
    this.#text = column === this.#text.length
      ? this.#text + text
      : this.#text.slice(0, column).padEnd(column) + text + this.#text.slice(column + count);
  }

  #shown(): string {
    if (this.#column === 0 || this.#column >= this.#text.length) return this.#text;
    return this.#text.slice(0, this.#column) + this.#text.slice(this.#column).trimEnd();
  }
}
