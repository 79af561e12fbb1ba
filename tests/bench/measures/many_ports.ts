import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { delay } from "../../../lib/common/time.ts";
import { scratchFolder } from "../../support/scratch.ts";
import type { Measure } from "../contenders.ts";
import type { Samples } from "../figures.ts";
import { under } from "../report.ts";
import { startEchoBoard } from "../rig/boards.ts";
import { historyFiles, routineLine, storedText } from "../rig/logs.ts";
import { cpuPercentDuring, megabytesOf } from "../rig/process_usage.ts";
import { startSession, UARTLENS } from "../rig/session.ts";
import { timeCommands } from "./commands.ts";

const BUSY_BOARDS = fileURLToPath(new URL("../rig/busy_boards.ts", import.meta.url));
const PORTS = 64;
const SECONDS = 60;
const COMMANDS = 40;
/** History lacks at most the last second. */
const SAVED_AFTER_MS = 1500;

async function startBusyBoards(folder: string) {
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", BUSY_BOARDS, folder, String(PORTS), String(SECONDS)],
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const orders = child.stdin.getWriter();
  const reports = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  await reports.read();
  return {
    /** Resolves with the number of lines that each board sent. */
    async run() {
      await orders.write(Uint8Array.of(10));
      return Number((await reports.read()).value);
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await child.status;
    },
  };
}

/** How many of the lines that the boards sent are on disk, each in its place. */
function countStored(logFolder: string) {
  let stored = 0;
  for (const files of Map.groupBy(historyFiles(logFolder), dirname).values()) {
    let next = 0;
    for (const line of files.map(storedText).join("").split("\n")) {
      if (line === routineLine(next)) next++;
    }
    stored += next;
  }
  return stored;
}

export const manyPorts: Measure = {
  needs: [],
  async run(report) {
    using folder = scratchFolder();
    await using boards = await startBusyBoards(folder.path);
    await using quiet = await startEchoBoard();
    await using session = await startSession(UARTLENS, `${folder.path}/port*,${quiet.path}`);
    await session.call("get_serial_status");
    const commandsOn = (port: string) =>
      timeCommands(COMMANDS, (command) => session.call("send_serial_command", { port, command }));
    let sent = 0;
    let [onBusy, onQuiet]: Samples[] = [];
    async function command() {
      await delay(1000);
      onBusy = await commandsOn(join(folder.path, "port0"));
      onQuiet = await commandsOn(quiet.path);
    }
    const cpu = await cpuPercentDuring(session.pid, async () => {
      [sent] = await Promise.all([boards.run(), command()]);
    });
    await delay(SAVED_AFTER_MS);
    const name = `${PORTS} ports at 115200 baud for ${SECONDS} s`;
    report.alone(
      `${name}: lines not on disk`,
      "",
      [PORTS * sent - countStored(session.logFolder)],
      {
        text: "none",
        isMet: (missing) => missing === 0,
      },
    );
    report.alone(`${name}: a command on one of them`, "ms", onBusy);
    report.alone(`${name}: a command on a quiet port beside them`, "ms", onQuiet, under(15, "ms"));
    report.alone(`${name}: CPU`, "%", [cpu]);
    report.alone(
      `${name}: peak memory`,
      "MB",
      [megabytesOf(session.pid, "VmHWM")],
      under(200, "MB"),
    );
  },
};
