import assert from "node:assert/strict";
import { UARTLENS_DRIVER } from "../drivers/uartlens.ts";
import { formatQuantity, millisecondsOf, repeat, timeEach } from "../figures.ts";
import { startPlayer } from "../rig/boards.ts";
import { LAST_WORDS, soakLines, writeLog } from "../rig/logs.ts";
import { type Session, startSession, UARTLENS } from "../rig/session.ts";
import type { Workload } from "./job.ts";
import { crowdedSession } from "./port_tools.ts";

export const LAUNCHES = 3;
const USUAL_TAIL_LINES = 10_000;

/** The subcommand, with the settings of a running server. */
function beside({ env }: Session, words: string[]) {
  const [program, ...args] = [...UARTLENS, ...words];
  return new Deno.Command(program, { args, env, clearEnv: true, stdout: "piped", stderr: "piped" });
}

export async function runBeside(session: Session, words: string[], expected: RegExp) {
  const { success, stdout, stderr } = await beside(session, words).output();
  assert.ok(success, `uartlens ${words[0]}: ${new TextDecoder().decode(stderr)}`);
  assert.match(new TextDecoder().decode(stdout), expected);
}

export const subcommands: Workload = async function* (scale) {
  await using session = await crowdedSession(scale);
  const { port, size } = session;
  /** The words, whether the job grows, and the output's proof. */
  const runs: [string[], boolean, RegExp][] = [
    [["ports"], true, /\/dev\/pts\//],
    [["doctor"], true, /lock: .*held by/],
    [["view"], false, /^http:/],
    [["lend", port, "--", "echo", "flashed"], false, /flashed/],
  ];
  for (const [words, grows, expected] of runs) {
    const samples = await timeEach(LAUNCHES, () => runBeside(session, words, expected));
    yield { name: `\`uartlens ${words[0]}\``, size, grows, samples };
  }
  const samples = await repeat(LAUNCHES, async () => {
    await session.call("open_serial_port", { port });
    await session.call("get_serial_status");
    return await millisecondsOf(() => runBeside(session, ["release"], /has released/));
  });
  yield { name: "`uartlens release`", size, grows: true, samples };
};

/** From a board's first byte until `tail`, through the owner, has printed the last line. */
export const tail: Workload = async function* (scale) {
  const lines = USUAL_TAIL_LINES * scale;
  using log = writeLog(soakLines(lines));
  using greeting = writeLog(["hello"]);
  await using board = await startPlayer();
  await using session = await startSession(UARTLENS, board.path);
  await UARTLENS_DRIVER.open(session);
  await using child = beside(session, ["tail"]).spawn();
  const output = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  async function follow(path: string, lastWords: string) {
    const playing = board.play(path);
    for (let recent = ""; !recent.includes(lastWords);) {
      const { value } = await output.read();
      assert.ok(value !== undefined && !value.includes("[GAP]"), "tail ended, or skipped lines");
      recent = recent.slice(-lastWords.length) + value;
    }
    await playing;
  }
  await follow(greeting.path, "hello");
  const samples = await timeEach(LAUNCHES, () => follow(log.path, LAST_WORDS));
  yield { name: "`uartlens tail`", size: formatQuantity(lines, "lines"), grows: true, samples };
};
