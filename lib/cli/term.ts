import type { App } from "../app.ts";
import { messageOf } from "../common/errors.ts";
import { NO_CONTEXT } from "../common/rpc.ts";
import { escapeControls } from "../common/text.ts";
import { delay } from "../common/time.ts";
import { settlesWithin } from "../common/waiting.ts";
import type { CommandLine } from "../config/command_line.ts";
import { watchOnStdout } from "./watching.ts";

const CTRL_T = "\x14";
const HELP = "Ctrl-T q quits. Ctrl-T Ctrl-T sends Ctrl-T.";
/** For the last keys to leave, and for the answer to input that was piped in. */
const LAST_OUTPUT_MS = 500;
/** Undoes what a full-screen program may have set: colours, a hidden cursor, mouse and paste modes. */
const RESTORE = "\x1b[0m\x1b[?25h\x1b[?1l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?2004l\x1b[?1047l";

export async function term(
  app: App,
  _: CommandLine,
  stopped: AbortSignal,
): Promise<number> {
  const port = app.settings.watchedPort?.path ?? "";
  const { connection } = app;
  const { over: quit, print } = watchOnStdout(app, tell);
  const over = AbortSignal.any([quit.signal, stopped]);
  const joined = await connection.join();
  // The path, which still means this port when others have come.
  const path = await joined.link.terminalPort(port, NO_CONTEXT);
  const isTerminal = Deno.stdin.isTerminal();
  if (isTerminal) Deno.stdin.setRaw(true);
  try {
    tell(`${path}. ${HELP}`);
    const press = async (text: string): Promise<void> => {
      const { link } = await connection.join();
      await link.press({ port: path, text }, { signal: over, emit: tell });
    };
    let wasRefused = false;
    const refused = (error: unknown): void => {
      wasRefused = true;
      tell(messageOf(error));
    };
    readKeys((text) => press(text).catch(refused)).finally(() => quit.abort());
    for (let at: typeof joined | undefined = joined; at && !over.aborted;) {
      const failure = await at.link.terminal(path, { ...NO_CONTEXT, signal: over })
        .catch((error) => error);
      if (over.aborted) break;
      const next = await connection.rejoined();
      if (next === at && failure) throw failure;
      at = next;
    }
    // A person has read each refusal, and a script has only the exit code.
    return wasRefused && !isTerminal ? 1 : 0;
  } finally {
    if (isTerminal) Deno.stdin.setRaw(false);
    if (Deno.stdout.isTerminal()) await settlesWithin(LAST_OUTPUT_MS, print(`${RESTORE}\n`));
  }
}

/** Resolves at Ctrl-T q, or at the end of the input. It reads on while keys wait for their turn. */
async function readKeys(press: (text: string) => Promise<void>): Promise<void> {
  let isCommand = false;
  let pressing = Promise.resolve();
  for await (const chunk of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    let text = "";
    let quits = false;
    for (const key of chunk) {
      if ((quits = isCommand && key.toLowerCase() === "q")) break;
      if (isCommand === (key === CTRL_T)) text += key;
      else if (isCommand) tell(HELP);
      isCommand = !isCommand && key === CTRL_T;
    }
    if (text !== "") pressing = press(text);
    if (quits) return void await settlesWithin(LAST_OUTPUT_MS, pressing);
  }
  await pressing;
  await delay(LAST_OUTPUT_MS);
}

/** The terminal is raw, so a line needs its CR. */
function tell(text: string): void {
  console.error(`\r\n[uartlens: ${escapeControls(text)}]\r`);
}
