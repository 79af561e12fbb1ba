/** Tasks in which the agent talks to the board. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { delay } from "../../../lib/common/time.ts";
import {
  CORTEX_M_SOURCE,
  startCortexM,
  startShell,
  startUBoot,
} from "../../support/real_boards.ts";
import { type Driver, joinCommands, type ShellResult, splitResults } from "../drivers/driver.ts";
import { behindLine, pacedBoard, timeBare, wireMs } from "../rig/paced_line.ts";
import { randomFile, textFile } from "../rig/random_file.ts";
import type { Session } from "../rig/session.ts";
import { attempt, attemptWhile, holdsAll, launch, type Task } from "./task.ts";

const SHELL_COMMANDS = [
  { command: "uname -s", output: /^Linux$/, exitCode: 0 },
  { command: "cat nope", output: /^cat: .*No such file or directory$/, exitCode: 1 },
  { command: "seq 3", output: /^1\n2\n3$/, exitCode: 0 },
  { command: "test -d /proc", output: /^$/, exitCode: 0 },
  { command: "sh -c 'exit 7'", output: /^$/, exitCode: 7 },
];
const RESETS = 50;
const FAILING_BOOTS = [7, 23, 41];
const BOOT_MS = 20;
/** Long enough for a board's first prompt to be out of the way. */
const STARTED_MS = 300;

export const readUBootEnvironment: Task = {
  name: "Stop U-Boot and read its environment",
  async run(server, baud) {
    await using board = behindLine(await startUBoot(), baud);
    await using session = await launch(server, board.path, baud);
    const parts = ["baudrate=115200", "bootcmd=", "Environment size:"];
    return await attemptWhile(
      session,
      board.powerOn,
      async () => holdsAll(await server.driver.readUBootEnvironment(session), parts),
    );
  },
  async limit(baud) {
    await using board = behindLine(await startUBoot(), baud);
    await delay(STARTED_MS);
    return await timeBare(
      board.path,
      [["", /Hit any key/], [" ", /=> $/], ["printenv\n", /\n=> $/]],
      board.powerOn,
    );
  },
};

const COMMANDS = SHELL_COMMANDS.map(({ command }) => command);

/** `lines` are what a bare client types for it. */
function onShell(
  name: string,
  lines: string[],
  solve: (driver: Driver, session: Session) => Promise<ShellResult[]>,
): Task {
  return {
    name,
    async run(server, baud) {
      await using board = behindLine(await startShell(), baud);
      await using session = await launch(server, board.path, baud);
      return await attempt(session, async () => {
        const results = await solve(server.driver, session);
        return SHELL_COMMANDS.every(({ output, exitCode }, index) =>
          results[index]?.exitCode === exitCode && output.test(results[index].output)
        );
      });
    },
    async limit(baud) {
      await using board = behindLine(await startShell(), baud);
      await delay(STARTED_MS);
      return await timeBare(board.path, lines.map((line) => [`${line}\n`, /=\d+\s+board# /]));
    },
  };
}

export const runShellCommands = onShell(
  "Five shell commands with exit codes",
  COMMANDS.map((command) => joinCommands([command])),
  (driver, session) => driver.runShellCommands(session, COMMANDS),
);
export const runShellLine = onShell(
  "The same, joined in one line",
  [joinCommands(COMMANDS)],
  async (driver, session) =>
    splitResults(await driver.runShellLine(session, joinCommands(COMMANDS))),
);

export const explainCrash: Task = {
  name: "Explain a crash",
  async run(server, baud) {
    const source = Deno.readTextFileSync(CORTEX_M_SOURCE).split("\n");
    const place = `main.c:${source.findIndex((line) => line.includes("FAULT-LINE")) + 1}`;
    await using board = behindLine(await startCortexM(), baud);
    await board.powerOn();
    await using session = await launch(server, board.path, baud, { SERIAL_ELF: board.elf });
    return await attempt(session, async () => {
      const text = await server.driver.explainCrash(session, "crash");
      return holdsAll(text, ["HardFault", "sensor_raw", place]);
    });
  },
  async limit(baud) {
    await using board = behindLine(await startCortexM(), baud);
    await board.powerOn();
    await delay(STARTED_MS);
    return await timeBare(board.path, [["crash\n", /to reboot\.\r\n/]]);
  },
};

/** It echoes, takes any line for `reboot`, and fails to join its network at a few boots. */
function flakyBoard(baud: number) {
  const board = pacedBoard(baud);
  let boots = 0;
  board.onKeys(async (keys) => {
    board.print(keys.replace("\n", "\r\n"));
    if (!keys.includes("\n")) return;
    await delay(BOOT_MS);
    const wifi = FAILING_BOOTS.includes(++boots) ? "E (20) wifi: failed" : "I (20) wifi: connected";
    board.print(`rst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n${wifi}\r\nfw> `);
  });
  return board;
}

export const countFailedBoots: Task = {
  name: `Count the failures in ${RESETS} resets`,
  async run(server, baud) {
    await using board = flakyBoard(baud);
    await using session = await launch(server, board.path, baud);
    const test = { command: "reboot", good: "wifi: connected", bad: "wifi: failed", runs: RESETS };
    return await attempt(
      session,
      async () => await server.driver.countFailures(session, test) === FAILING_BOOTS.length,
    );
  },
  async limit(baud) {
    await using board = flakyBoard(baud);
    return await timeBare(board.path, Array(RESETS).fill(["reboot\n", /fw> $/]));
  },
};

/** 200 KB at 921600 baud, and as long a time on a slower line. */
const fileBytes = (baud: number) => Math.round(200_000 * baud / 921_600);

function loading(name: string, make: typeof randomFile): Task {
  return {
    name,
    async run(server, baud) {
      await using board = behindLine(await startShell(), baud);
      await using session = await launch(server, board.path, baud);
      const { name, path, content } = make(session.folder, fileBytes(baud));
      const sha256 = createHash("sha256").update(content).digest("hex");
      const file = { path, remotePath: name, bytes: content.length, sha256 };
      return await attempt(session, async () =>
        await server.driver.loadFile(session, file) &&
        content.equals(Deno.readFileSync(join(board.folder, name))));
    },
    limit: (baud) => wireMs(fileBytes(baud), baud),
  };
}

export const loadText = loading("Load a text file", textFile);
export const loadRandom = loading("Load a file of random bytes", randomFile);
