import { delay } from "../../lib/common/time.ts";
import { openPty } from "./pty.ts";
import { type ServerOptions, startServer } from "./server.ts";

export interface Behaviour {
  /** Empty for a board that has none. */
  prompt?: string;
  /** `line` echoes only once the line has ended. */
  echo?: "characters" | "line" | "none";
  /** What ends a line. Other line ends are ignored. */
  lineEnds?: string;
  /** The lines of the answer. Undefined prints nothing more, not even the prompt. */
  answer?: (line: string) => string[] | undefined | Promise<string[] | undefined>;
  answerAfterMs?: number;
  /** How long it takes over each character. */
  keyMs?: number;
}

/** A line-based firmware on a pseudo-terminal. By default it answers `x` with `got x`. */
export function scriptedBoard(behaviour: Behaviour = {}, link?: string) {
  const { prompt = "fw> ", echo = "characters", lineEnds = "\r\n", answerAfterMs, keyMs } =
    behaviour;
  const answer = behaviour.answer ?? ((line) => [`got ${line}`]);
  const pty = openPty({ link });
  const decoder = new TextDecoder();
  const commands: string[] = [];
  let typed = "";
  let previous = "";
  let busy = Promise.resolve();

  async function take(key: string) {
    if (keyMs) await delay(keyMs);
    const isSecondHalf = key === "\n" && previous === "\r";
    previous = key;
    if (key !== "\r" && key !== "\n") {
      typed += key;
      if (echo === "characters") pty.write(key);
    } else if (lineEnds.includes(key) && !(isSecondHalf && lineEnds.includes("\r"))) {
      const line = typed;
      typed = "";
      commands.push(line);
      if (echo !== "none") pty.write(echo === "line" ? `${line}\r\n` : "\r\n");
      if (answerAfterMs) await delay(answerAfterMs);
      const lines = await answer(line);
      if (lines) await pty.write(lines.map((text) => `${text}\r\n`).join("") + prompt);
    }
  }
  pty.onData((bytes) => {
    for (const key of decoder.decode(bytes, { stream: true })) busy = busy.then(() => take(key));
  });
  pty.write(prompt);
  return {
    ...pty,
    commands,
    receivedText: () => new TextDecoder().decode(pty.received()),
    /** A log line that erases the prompt and what was typed, and draws them again. */
    log: (text: string) =>
      pty.write(`\x1b[${prompt.length + typed.length}D\x1b[J${text}\r\n${prompt}${typed}`),
  };
}

export const AS_PROCESS = { inProcess: false };

/** A server that has opened this one board, and ends before it does. In process by default. */
export async function serve<Board extends { path: string } & AsyncDisposable>(
  board: Board,
  env: Record<string, string> = {},
  options: ServerOptions = {},
) {
  const server = await startServer({
    inProcess: !options.launcher && !options.cwd && !options.args,
    ...options,
    env: { SERIAL_PORT: board.path, ...env },
  });
  await server.ok("get_serial_status");
  return {
    ...server,
    board,
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      await board[Symbol.asyncDispose]();
    },
  };
}
