/** The `uart_*` tools of ser2mcp. Its port listing opens the machine's ports, and is never called. */
import assert from "node:assert/strict";
import { repeat } from "../figures.ts";
import { LAST_WORDS } from "../rig/logs.ts";
import type { Session } from "../rig/session.ts";
import { type Driver, joinCommands, splitResults } from "./driver.ts";

const RING_BYTES = { largest: 16 * 2 ** 20, small: 4096 };
const LONGEST_WAIT_MS = 100_000;
const AS_LINE = { mode: "text", newline: "lf" };
/** `text` would turn a whole reply into hex at one colour code. */
const READ_MODE = { read_mode: "text-escaped" };
const FOR_TEXT = { ...READ_MODE, pattern_mode: "text", timeout_ms: LONGEST_WAIT_MS };

interface Reply {
  data: string;
  matched: boolean;
  buffered_bytes: number;
  overflow_total: number;
}

async function call(session: Session, tool: string, args: object = {}): Promise<Reply> {
  return JSON.parse(await session.call(`uart_${tool}`, { port: session.port, ...args }));
}

function open(session: Session, args: object) {
  return call(session, "open", { baudrate: Number(session.env.SERIAL_BAUD ?? 115_200), ...args });
}

async function expect(session: Session, pattern: string, args: object = {}) {
  const { matched, data } = await call(session, "expect", { ...FOR_TEXT, pattern, ...args });
  assert.ok(matched, `uart_expect did not see ${JSON.stringify(pattern)}`);
  return data;
}

/** Ends on a mark that the command's echo does not hold. */
function runToEnd(session: Session, command: string) {
  return expect(session, "END0", { ...AS_LINE, data: `${command}; echo END$?` });
}

async function outputOf(session: Session, line: string) {
  const text = (await runToEnd(session, line)).replaceAll("\r", "");
  // The echo wraps anywhere, and ends with the last question mark that was typed.
  return text.slice(text.lastIndexOf("?") + 1);
}

export const UART_TOOLS_DRIVER: Driver = {
  knownBy: "uart_expect",
  keepsHistory: false,

  open: (session, ring) => open(session, { buffer_size: ring && RING_BYTES[ring] }),
  command: async (session, data) =>
    (await call(session, "exchange", { ...AS_LINE, ...READ_MODE, data })).data,
  commandUntil: (session, data, ending) => expect(session, ending, { ...AS_LINE, data }),
  async waitFor(session, text) {
    // Consuming would put the whole flood into the reply.
    await expect(session, text, { consume: false });
  },
  async startCounting(session) {
    await call(session, "clear");
    const before = (await call(session, "available")).overflow_total;
    return async () => {
      const { buffered_bytes, overflow_total } = await call(session, "available");
      return buffered_bytes + overflow_total - before;
    };
  },

  async findError(session, soak) {
    await this.open(session, "largest");
    await soak();
    // It stops reading at the first error, and spares itself the two thirds of the log after it.
    return await expect(session, "E (") + await expect(session, "\n");
  },
  async readUBootEnvironment(session) {
    await this.open(session);
    const stop = { pattern: "Hit any key", reply: " ", reply_mode: "text" };
    await call(session, "expect_send", { ...FOR_TEXT, ...stop });
    return await runToEnd(session, "printenv");
  },
  async runShellCommands(session, commands) {
    await this.open(session);
    const outputs = await repeat(
      commands.length,
      (at) => outputOf(session, joinCommands([commands[at]])),
    );
    return outputs.flatMap(splitResults);
  },
  async runShellLine(session, line) {
    await this.open(session);
    return await outputOf(session, line);
  },
  async explainCrash(session, command) {
    await this.open(session);
    return await this.command(session, command);
  },
  async awaitCrash(session, lastWords) {
    await this.open(session);
    return await expect(session, lastWords);
  },
  async countFailures(session, { command, bad, runs }) {
    await this.open(session);
    const boots = await repeat(runs, () => this.commandUntil(session, command, "fw> "));
    return boots.filter((boot) => boot.includes(bad)).length;
  },
  async followValue(session, _label, soak) {
    await this.open(session, "largest");
    await soak();
    return await expect(session, LAST_WORDS);
  },
  async reviewSpan(session) {
    // It stores nothing, so all that it can do is to read what the port still holds.
    await open(session, { discard_on_open: false });
    return (await call(session, "read", { ...READ_MODE, timeout_ms: 100 })).data;
  },
  async loadFile(session, { path, remotePath, bytes, sha256 }) {
    await this.open(session);
    const data = `stty raw -echo; echo GO$?; head -c ${bytes} >${remotePath}; stty sane; ` +
      `sha256sum ${remotePath}; echo END$?`;
    await expect(session, "GO0", { ...AS_LINE, data });
    await call(session, "send_file", { path, mode: "text", chunk_size: 4096 });
    return (await expect(session, "END0")).includes(sha256);
  },
  async followReplug(session, lastWords, replugged) {
    await this.open(session);
    // Best case: it wastes no call on the dead handle, and none on a port that is not back yet.
    await replugged;
    await call(session, "close");
    await open(session, { discard_on_open: false });
    return await expect(session, lastWords);
  },
};
