/** How long after a command a line may be its answer. */
export const ANSWER_MS = 3000;

const ASKS_FOR_HELP = /^(?:h|\?|menu)$|(?:^|\s)(?:(?:--)?help|-h)(?:\s|$)/i;
/** Indented, or a name and then a column of text. */
const HELP_ROW = /^\s|^[\w-]+(?: [<[]\S+)*(?: +[-:] | {2}|\t)/;

/** The latest command. Its echo, or the help that it asks for, may read like a banner or a crash. */
export class LastCommand {
  /** Until it has come. */
  #echo: string | undefined;
  readonly #helpUntil: number;

  /** `sent` is the note of its marker. */
  constructor(sent: string, time: number, misleads: (line: string) => boolean) {
    const command = sent.replace(/(?:\\[rn])+$/, "");
    if (misleads(`${command}\n`)) this.#echo = command;
    this.#helpUntil = ASKS_FOR_HELP.test(command) ? time + ANSWER_MS : -Infinity;
  }

  isEcho(text: string): boolean {
    return this.#echo !== undefined && text.endsWith(this.#echo);
  }

  /** Whether a finished line, as it was printed, is only the echo or a row of help. */
  explains(printed: string, time: number): boolean {
    if (!this.isEcho(printed.trim())) return time <= this.#helpUntil && HELP_ROW.test(printed);
    this.#echo = undefined;
    return true;
  }
}
