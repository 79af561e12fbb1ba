import assert from "node:assert/strict";
import { parseAnswer } from "../../support/server.ts";
import type { Session } from "../rig/session.ts";
import type { Driver } from "./driver.ts";

const LONGEST_WAIT_MS = 45_000;

/** A log that is played again starts its uptime again, which is a boot. */
function wait(session: Session, text: string) {
  const limits = { timeout_ms: LONGEST_WAIT_MS, allow_reboot: true };
  return session.call("wait_for_output", { patterns: [text], ...limits });
}

/** The call answers only once the history is written. */
async function totalBytes(session: Session) {
  return Number(/total bytes: (\d+)/.exec(await session.call("get_log_buffer_info"))![1]);
}

export const UARTLENS_DRIVER: Driver = {
  knownBy: "send_serial_command",
  keepsHistory: true,

  open: (session) => session.call("open_serial_port", { port: session.port }),
  command: (session, command) => session.call("send_serial_command", { command }),
  commandUntil: (session, command, until) =>
    session.call("send_serial_command", { command, until }),
  async waitFor(session, text) {
    assert.match(await wait(session, text), /^.*ended: match/);
  },
  async startCounting(session) {
    await session.call("clear_log_buffer");
    const before = await totalBytes(session);
    return async () => await totalBytes(session) - before;
  },

  async findError(session, soak) {
    await this.open(session);
    await soak();
    return await session.call("query_serial_logs", { level: "error" });
  },
  readUBootEnvironment: (session) =>
    session.call("run_serial_script", {
      steps: [
        { expect: "Hit any key", timeout_ms: LONGEST_WAIT_MS },
        { send: " ", eol: "", expect: "=> " },
        { send: "printenv" },
      ],
    }),
  async runShellCommands(session, commands) {
    const steps = commands.map((send) => ({ send, exit_code: true }));
    const reply = await session.call("run_serial_script", { steps });
    return reply.split(/^step \d+:/m).slice(1).map((step) => ({
      output: parseAnswer(step, false).lines.join("\n"),
      exitCode: Number(/exit: (\d+)/.exec(step)?.[1]),
    }));
  },
  async runShellLine(session, line) {
    return parseAnswer(await this.command(session, line), false).lines.join("\n");
  },
  explainCrash: (session, command) => UARTLENS_DRIVER.command(session, command),
  async awaitCrash(session, lastWords) {
    await wait(session, lastWords);
    return await session.call("get_crash_report");
  },
  async countFailures(session, { command, good, bad, runs }) {
    const steps = [{ send: command, expect: good, fail: bad }];
    const { text } = await session.attempt("run_serial_script", { steps, repeat: runs });
    assert.match(text, new RegExp(bad));
    return Number(/failed: (\d+)/.exec(text)?.[1]);
  },
  async followValue(session, label, soak) {
    await this.open(session);
    await soak();
    return await session.call("query_serial_logs", { value: `${label}(\\d+)` });
  },
  reviewSpan: (session, span) => session.call("summarize_logs", span),
  async loadFile(session, { path, remotePath }) {
    const args = { path, protocol: "shell", remote_path: remotePath };
    return /(?<!not )verified(?!: no)/.test(await session.call("transfer_file", args));
  },
  followReplug: (session, lastWords) =>
    session.call("wait_for_output", {
      patterns: [lastWords],
      timeout_ms: LONGEST_WAIT_MS,
      allow_reboot: true,
    }),
};
