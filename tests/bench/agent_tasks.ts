/** Six jobs that a person gives an agent. Each is judged by the replies, as the agent saw them. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { delay } from "../../lib/common/time.ts";
import { openPty } from "../support/pty.ts";
import { CORTEX_M_SOURCE, startCortexM, startShell, startUBoot } from "../support/real_boards.ts";
import { scratchFolder } from "../support/scratch.ts";
import type { Driven } from "./contenders.ts";
import { startPlayer } from "./rig/boards.ts";
import { soakLines, THE_ERROR, writeLog } from "./rig/logs.ts";
import { randomFile } from "./rig/random_file.ts";
import { type Session, startSession } from "./rig/session.ts";

const FILE_BYTES = 200_000;
const PERSON_MS = 500;

const SHELL_COMMANDS = [
  { command: "uname -s", output: /^Linux$/, exitCode: 0 },
  { command: "cat nope", output: /^cat: .*No such file or directory$/, exitCode: 1 },
  { command: "seq 3", output: /^1\n2\n3$/, exitCode: 0 },
  { command: "test -d /proc", output: /^$/, exitCode: 0 },
  { command: "sh -c 'exit 7'", output: /^$/, exitCode: 7 },
];

export interface Outcome {
  solved: boolean;
  calls: number;
  bytes: number;
  ms: number;
}

/** A call that fails leaves the task unsolved, and what it cost still counts. */
async function attempt(session: Session, solve: () => Promise<boolean>): Promise<Outcome> {
  const started = performance.now();
  const solved = await solve().catch((error) => {
    console.error(`  ${error}`);
    return false;
  });
  return { solved, ...session.spent, ms: performance.now() - started };
}

/** Asks the agent, while `act` happens on the bench as soon as the server listens. */
async function whileListening(session: Session, answer: Promise<string>, act: () => Promise<void>) {
  return (await Promise.all([answer, session.listening().then(act)]))[0];
}

async function findError({ command, driver }: Driven) {
  using log = writeLog(soakLines(100_000));
  await using board = await startPlayer();
  await using session = await startSession(command, board.path);
  return await attempt(
    session,
    async () => (await driver.findError(session, () => board.play(log.path))).includes(THE_ERROR),
  );
}

async function readUBootEnvironment({ command, driver }: Driven) {
  await using board = await startUBoot();
  await using session = await startSession(command, board.path);
  return await attempt(session, async () => {
    const text = await whileListening(session, driver.readUBootEnvironment(session), board.powerOn);
    return ["baudrate=115200", "bootcmd=", "Environment size:"].every((it) => text.includes(it));
  });
}

async function runShellCommands({ command, driver }: Driven) {
  await using board = await startShell();
  await using session = await startSession(command, board.path);
  return await attempt(session, async () => {
    const results = await driver.runShellCommands(session, SHELL_COMMANDS.map((it) => it.command));
    return SHELL_COMMANDS.every(({ output, exitCode }, index) =>
      results[index]?.exitCode === exitCode && output.test(results[index].output)
    );
  });
}

async function explainCrash({ command, driver }: Driven) {
  const source = Deno.readTextFileSync(CORTEX_M_SOURCE).split("\n");
  const place = `main.c:${source.findIndex((line) => line.includes("FAULT-LINE")) + 1}`;
  await using board = await startCortexM();
  await board.powerOn();
  await using session = await startSession(command, board.path, { SERIAL_ELF: board.elf });
  return await attempt(session, async () => {
    const text = await driver.explainCrash(session, "crash");
    return ["HardFault", "sensor_raw", place].every((part) => text.includes(part));
  });
}

async function loadFile({ command, driver }: Driven) {
  await using board = await startShell();
  await using session = await startSession(command, board.path);
  const { name, path, content } = randomFile(session.folder, FILE_BYTES);
  const sha256 = createHash("sha256").update(content).digest("hex");
  const file = { path, remotePath: name, bytes: FILE_BYTES, sha256 };
  return await attempt(session, async () =>
    await driver.loadFile(session, file) &&
    content.equals(Deno.readFileSync(join(board.folder, file.remotePath))));
}

async function followReplug({ command, driver }: Driven) {
  using folder = scratchFolder();
  const link = join(folder.path, "port");
  await using boards = new AsyncDisposableStack();
  const first = boards.use(openPty({ link }));
  await using session = await startSession(command, link);
  const replugged = Promise.withResolvers<void>();
  async function replug() {
    await first.close();
    await delay(PERSON_MS);
    const second = boards.use(openPty({ link }));
    await delay(PERSON_MS);
    await second.write("pump-fw 2.4.1\r\nself test passed\r\npump ready\r\n");
    replugged.resolve();
  }
  return await attempt(session, async () => {
    const answer = driver.followReplug(session, "pump ready", replugged.promise);
    return (await whileListening(session, answer, replug)).includes("pump-fw 2.4.1");
  });
}

export const AGENT_TASKS: Record<string, (server: Driven) => Promise<Outcome>> = {
  "Find one error in 100,000 lines": findError,
  "Stop U-Boot and read its environment": readUBootEnvironment,
  "Five shell commands with exit codes": runShellCommands,
  "Explain a crash": explainCrash,
  "Load a 200 KB file": loadFile,
  "Follow a replug": followReplug,
};
