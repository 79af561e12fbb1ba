import { delay } from "../../../lib/common/time.ts";
import { openPty } from "../../support/pty.ts";
import type { Measure } from "../contenders.ts";
import { median, repeat } from "../figures.ts";
import { under } from "../report.ts";
import { startEchoBoard } from "../rig/boards.ts";
import { cpuPercentDuring, megabytesOf } from "../rig/process_usage.ts";
import { startSession, THINKING_MS, UARTLENS } from "../rig/session.ts";
import { timeCommands } from "./commands.ts";

const LAUNCHES = 9;
const SETTLE_MS = 2000;
const IDLE_MS = 2000;

export const startUp: Measure = {
  needs: [],
  async run(report, contenders) {
    await using pty = openPty();
    const times = await repeat(contenders.length, (index) =>
      repeat(LAUNCHES, async () => {
        await using session = await startSession(contenders[index].command, pty.path);
        return session.startMs;
      }));
    report.compare("Launch to the answer to `initialize`", "ms", times, under(200, "ms"));
    const sizes = contenders.map(({ definitionBytes }) => [definitionBytes]);
    report.compare("Tool definitions and instructions", "bytes", sizes, under(17_000, "bytes"));
    report.compare("Tools", "", contenders.map(({ toolCount }) => [toolCount]));
  },
};

export const firstCall: Measure = {
  needs: ["socat"],
  async run(report) {
    const extra = await repeat(LAUNCHES, async () => {
      await using board = await startEchoBoard();
      await using session = await startSession(UARTLENS, board.path);
      await session.listTools();
      await delay(THINKING_MS);
      const [first, ...later] = await timeCommands(
        4,
        (command) => session.call("send_serial_command", { command }),
      );
      return first - median(later);
    });
    report.alone(
      "The first command after launch, beyond a later one",
      "ms",
      extra,
      under(50, "ms"),
    );
  },
};

export const idle: Measure = {
  needs: [],
  async run(report, contenders) {
    // Idle servers do not get in each other's way.
    const all = await Promise.all(contenders.map(async ({ command, driver }) => {
      await using pty = openPty();
      await using session = await startSession(command, pty.path);
      await driver?.open(session);
      await delay(SETTLE_MS);
      const cpu = await repeat(3, () => cpuPercentDuring(session.pid, () => delay(IDLE_MS)));
      return { cpu, memory: [megabytesOf(session.pid, "VmRSS")] };
    }));
    const [memory, cpu] = [all.map(({ memory }) => memory), all.map(({ cpu }) => cpu)];
    report.compare("Memory, idle with a port open", "MB", memory, under(120, "MB"));
    report.compare("CPU, idle with a port open", "%", cpu, under(1, "%"));
  },
};
