import { beforeMessage } from "../../common/log_messages.ts";

/** Text that the board may hold on its input line, so that the next line would be joined to it. */
export interface Leftover {
  /** Secrets are masked. */
  text: string;
  /** Nobody meant it to stay: a write was cut short, and it could not be seen to be erased. */
  isCut: boolean;
  /** A write that nobody was asked about has been refused because of it. */
  isTold?: boolean;
}

/** The line that the board is reading. One write types at a time, also an interrupt key, which takes no turn. */
export class InputLine {
  leftover: Leftover | undefined;
  /** How many interrupt keys have been sent. A script stops when this changes. */
  interrupts = 0;
  isInUse = false;
  #queue: Promise<unknown> = Promise.resolve();
  #interrupted = new AbortController();

  /** Runs `typing` when no other write types. Its signal aborts at an interrupt. */
  use<Result>(typing: (interrupted: AbortSignal) => Promise<Result>): Promise<Result> {
    const done = this.#queue.then(() => {
      this.isInUse = true;
      return typing((this.#interrupted = new AbortController()).signal);
    }).finally(() => this.isInUse = false);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Stops the text that is being typed, or its tail would run as a command of its own. */
  interrupt(): void {
    this.interrupts++;
    this.#interrupted.abort(new Error("Ctrl-C was sent."));
  }

  /** A board that answers keys with lines has taken them. */
  noteAnswer(lines: string): void {
    if (!this.leftover || this.leftover.isCut) return;
    const isAnswer = (line: string): boolean => line !== "" && beforeMessage(line) === line;
    if (lines.split("\n").some(isAnswer)) this.leftover = undefined;
  }
}
