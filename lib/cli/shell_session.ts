/** Tool calls from a shell: no time limit, and questions on the terminal. */
import type { App } from "../app.ts";
import type { RpcContext } from "../common/rpc.ts";
import { escapeControls, escapeLines } from "../common/text.ts";
import { createInterface } from "node:readline/promises";
import process from "node:process";
import type { Approval } from "../session/client.ts";
import type { Reply } from "../session/result.ts";

/** `setTimeout` overflows after 24 days. */
const LIMIT_MS = 20 * 86_400_000;
const CLEAR_LINE = "\r\x1b[K";

export interface Outcome extends Reply {
  /** It is an error, or the board crashed, or what it waited for did not come, or a run failed. */
  failed: boolean;
}

export async function callFromShell(
  { connection }: App,
  name: string,
  args: Record<string, unknown>,
  signal: AbortSignal,
): Promise<Outcome> {
  let isAsking = false;
  const hasTerminal = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
  connection.startsNow = true;
  connection.client.canAsk = () => Promise.resolve(hasTerminal);
  if (hasTerminal) {
    connection.client.ask = (question, context) => {
      isAsking = true;
      return askOnTerminal(question, context).finally(() => isAsking = false);
    };
  }
  const show = (text: string): void => {
    if (Deno.stderr.isTerminal() && !isAsking) process.stderr.write(CLEAR_LINE + text);
  };
  const emit = (progress: string): void => show(escapeControls(progress));
  const reply = await connection.call(name, args, { signal, emit }, LIMIT_MS);
  show("");
  if (signal.aborted) return { text: "Stopped.", isError: true, failed: true };
  return { ...reply, failed: reply.isError === true || fellShort(name, reply.text, args) };
}

/** By the facts of the first line, which the contract fixes. */
function fellShort(tool: string, text: string, args: Record<string, unknown>): boolean {
  const { patterns, until } = args;
  const [facts] = text.split("\n");
  const [, ended] = /(?:^| {2})ended: (\w+)/.exec(facts) ?? [];
  const awaitsMatch = Boolean(until) || (Array.isArray(patterns) && patterns.length > 0);
  // A wait without patterns is a delay, and a board may go on printing after its reset.
  const isLate = ended === "timeout" && tool === "send_serial_command";
  return (awaitsMatch ? ended !== "match" : isLate || ended === "crash") ||
    / {2}failed: [1-9]/.test(facts);
}

async function askOnTerminal(question: string, { signal }: RpcContext): Promise<Approval> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    console.error(CLEAR_LINE + escapeLines(question));
    const answer = await new Promise<string>((resolve, reject) => {
      // Ctrl-C and Ctrl-D close it.
      terminal.once("close", () => resolve(""));
      terminal.question("Allow? [y/N] ", { signal }).then(resolve, reject);
    });
    return /^y(?:es)?$/i.test(answer.trim()) ? "approved" : "declined";
  } finally {
    terminal.close();
  }
}
