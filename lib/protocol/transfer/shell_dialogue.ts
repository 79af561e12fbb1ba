import { Buffer } from "node:buffer";
import { beforeMessage } from "../../common/log_messages.ts";
import type { LinkSession } from "./link_session.ts";
import { BASE64_FORM, DENSE_FORM, END_OF_INPUT, LEAVE_QUESTION, RUB_OUT } from "./shell_lines.ts";
import { newMarker, REFUSALS } from "./shell_scripts.ts";

const START_MS = 5000;
const ECHO_MS = 300;
const ANSWER_MS = 30_000;

/** The server's side of a script from `shell_scripts.ts`. */
export class ShellDialogue {
  readonly marker = newMarker();
  /** How the script expects its lines now. */
  form = BASE64_FORM;
  /** The test of the dense form has begun, and has not passed. */
  isTesting = false;
  readonly #session: LinkSession;
  readonly #report = new RegExp(`${this.marker} (\\w+) ?(\\w*)`);
  #ended = false;
  #inputEnded = false;
  /** The start of a line that a kernel message has cut. Its rest comes as the next line. */
  #cut = "";

  constructor(session: LinkSession) {
    this.#session = session;
  }

  /** Whether the script is known to have ended. */
  get ended(): boolean {
    return this.#ended;
  }

  say(line: string): Promise<void> {
    return this.#session.write(Buffer.from(line + this.form.end, "latin1"));
  }

  /** `work` is told the version or name of bash, zsh or ksh. For another shell that is empty. */
  run<Result>(script: string, work: (shellName: string) => Promise<Result>): Promise<Result> {
    return this.#session.guard(async () => {
      await this.say(script);
      const shellName = await this.listen("start", START_MS + this.#session.wireMs(2048));
      if (shellName === undefined) {
        this.#ended = true;
        throw new Error("No shell answered. Log in and get to a Linux prompt first.");
      }
      this.#session.forgetAsides();
      const result = await work(shellName);
      await this.expect("end");
      return result;
    }, () => this.#stop());
  }

  /** Waits for a report and returns its value. Other lines go to `onLine`, or count as asides. */
  async expect(word: string, extraMs = 0, onLine?: (line: string) => boolean): Promise<string> {
    const value = await this.listen(word, ANSWER_MS + extraMs, onLine);
    if (value === undefined) throw new Error("The board's shell stopped answering.");
    return value;
  }

  /** Like `expect`, but silence gives undefined. */
  async listen(
    word: string,
    timeoutMs: number,
    onLine?: (line: string) => boolean,
  ): Promise<string | undefined> {
    const deadline = performance.now() + timeoutMs;
    for (let bytes; (bytes = await this.#session.lineBefore(deadline));) {
      const text = new TextDecoder().decode(bytes);
      const head = beforeMessage(text);
      if (head !== text) {
        this.#cut += head;
        this.#session.noteAside(bytes.subarray(Buffer.byteLength(head)));
        continue;
      }
      const line = (this.#cut + text).trim();
      this.#cut = "";
      const [, said, value] = this.#report.exec(line) ?? [];
      this.#ended ||= said === "end";
      if (said === "over") await this.#endInput();
      if (said === word) return value;
      if (word === "end") continue;
      if (said === "no") throw new Error(REFUSALS.get(value) ?? "The board's shell refused.");
      // Unpacking stops at a damaged byte, and the script then goes on to the hash.
      if (said === "hash") throw mismatch();
      if (said === "end") throw new Error("The transfer was interrupted on the board.");
      if (!said && !line.startsWith("#:") && !onLine?.(line)) this.#session.noteAside(bytes);
    }
    return undefined;
  }

  /** Only once, since a second end of input would reach the shell and log out. */
  async #endInput(): Promise<void> {
    if (this.#inputEnded) return;
    this.#inputEnded = true;
    await this.#session.write(END_OF_INPUT);
  }

  /** In band, because Ctrl-C does nothing on a console without job control. */
  async #stop(): Promise<void> {
    if (!this.#ended) {
      const key = this.form === DENSE_FORM ? LEAVE_QUESTION : "";
      await this.#session.write(`#stop${key}${this.form.end}`.repeat(3));
      // A `tr` that holds its output back passes nothing on until its input ends.
      if (this.isTesting && this.form === DENSE_FORM) await this.#endInput();
      await this.expect("end");
    }
    // A shell without a line editor may have read dense lines, as one comment that is still open.
    if (this.form === DENSE_FORM) {
      await this.#session.write(`${LEAVE_QUESTION}${RUB_OUT}${RUB_OUT}#\n`);
    }
    // Lines that the script did not take are echoed, so only the last prompt is left to read.
    const deadline = performance.now() + START_MS;
    while (await this.#session.lineBefore(Math.min(deadline, performance.now() + ECHO_MS))) {
      if (performance.now() > deadline) return;
    }
  }
}

export function mismatch(): Error {
  return new Error(
    "The SHA-256 on the board differs, so the copy was dropped. The line lost bytes, the " +
      "board's disk is full, or the file changed.",
  );
}
