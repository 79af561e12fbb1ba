/** A console whose truth is known: what it ran, what it answered, and when it had ended. */
import { delay } from "../../../lib/common/time.ts";
import { openPty, type Pty } from "../../support/pty.ts";

export const BANNER = "*** Booting Zephyr OS build v4.1.0 ***";
export const LOG_LINE = /\[00:00:00\.000,000\] <inf> app: tick (\d+)$/gm;

/** What each command prints. Every line holds the command's own number. */
export function answerTo(line: string): string[] {
  const [verb, id] = line.split(" ");
  if (verb === "say") return Array.from({ length: Number(id) % 4 }, (_, at) => `a${id}.${at}`);
  return ["bare", "slow", "hang", "login"].includes(verb) ? [`a${id}.0`] : [];
}

/** With `redraws`, a log line erases the prompt and draws it again; without, it cuts into the row. */
export class ModelBoard {
  /** Each line that it ran, and whether it came to its end. */
  readonly ran: { line: string; ended: boolean }[] = [];
  ticks = 0;
  typed = "";
  #pty!: Pty;
  #prompt = "fw> ";
  #isPrompting = true;
  #queue = Promise.resolve();
  #release = () => {};

  constructor(readonly path: string, private readonly redraws: boolean) {
    this.plugIn();
  }

  /** It starts afresh, as a board that USB powers does. */
  plugIn() {
    const pty = this.#pty = openPty({ link: this.path });
    [this.typed, this.#prompt, this.#isPrompting] = ["", "fw> ", true];
    this.#queue = Promise.resolve();
    pty.onData((bytes) => {
      for (const key of new TextDecoder().decode(bytes)) {
        if (key === "\x03") this.release();
        this.#queue = this.#queue.then(() => pty === this.#pty ? this.#press(key) : undefined);
      }
    });
    pty.write(`${BANNER}\r\n${this.#prompt}`);
  }

  /** Lets a `hang` go on. */
  release() {
    this.#release();
  }

  tick() {
    const line = `[00:00:00.000,000] <inf> app: tick ${++this.ticks}\r\n`;
    const row = this.#prompt + this.typed;
    this.#pty.write(
      this.redraws && this.#isPrompting ? `\x1b[${row.length}D\x1b[J${line}${row}` : line,
    );
  }

  [Symbol.asyncDispose]() {
    return this.#pty.close();
  }

  async #press(key: string) {
    const pty = this.#pty;
    if (key === "\b") {
      if (this.typed !== "") pty.write("\b \b");
      this.typed = this.typed.slice(0, -1);
    } else if (key === "\x03") {
      this.typed = "";
      pty.write(`\r\n${this.#prompt}`);
    } else if (key !== "\n") {
      this.typed += key;
      pty.write(key);
    } else {
      const run = { line: this.typed, ended: false };
      const [verb, id] = run.line.split(" ");
      this.ran.push(run);
      [this.typed, this.#isPrompting] = ["", false];
      pty.write("\r\n");
      if (verb === "slow") await delay(60);
      if (verb === "hang") await new Promise<void>((resolve) => this.#release = resolve);
      if (pty !== this.#pty) return;
      if (verb === "cd") this.#prompt = `dir${id}> `;
      if (verb === "reboot") [this.#prompt] = ["fw> ", pty.write(`${BANNER}\r\n`)];
      const answer = answerTo(run.line).map((text) => verb === "bare" ? text : `${text}\r\n`);
      this.#isPrompting = run.ended = true;
      pty.write(answer.join("") + this.#prompt);
    }
  }
}
