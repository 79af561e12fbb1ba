import assert from "node:assert/strict";
import { join } from "node:path";
import { formatHex } from "../../../lib/protocol/hex.ts";
import { startMicroPython, startShell } from "../../support/real_boards.ts";
import { formatQuantity, millisecondsOf, repeat } from "../figures.ts";
import { startEchoBoard } from "../rig/boards.ts";
import { randomFile } from "../rig/random_file.ts";
import { startSession, UARTLENS } from "../rig/session.ts";
import { timeCall, type Workload } from "./job.ts";

const SAMPLES_LAYOUT = "fields: [{ name: samples, type: u16, repeat: rest }]";

export const writeTools: Workload = async function* (scale) {
  await using board = await startEchoBoard();
  await using session = await startSession(UARTLENS, board.path, {
    SERIAL_FLASH: `seq ${1000 * scale}`,
  });
  const hexOf = (bytes: number) => formatHex(new Uint8Array(bytes).fill(0x55));
  /** A tool, its usual size and unit, its arguments at a size, and the reply's proof. */
  const calls: [string, number, string, (size: number) => object, RegExp][] = [
    ["send_serial_command", 20, "characters", (n) => ({ command: "x".repeat(n) }), /got x/],
    [
      "run_serial_script",
      10,
      "steps",
      (n) => ({ steps: Array(n).fill({ send: "status" }) }),
      /steps: (\d+)\/\1\b/,
    ],
    ["exchange_bytes", 200, "bytes", (n) => ({ hex: hexOf(n), length: n }), /ended: match/],
    [
      "parse_protocol",
      200,
      "bytes",
      (n) => ({ hex: hexOf(n), protocol: SAMPLES_LAYOUT }),
      /21845/,
    ],
    ["flash_board", 1000, "lines from the flasher", () => ({ wait_ms: 1 }), /exit: 0/],
  ];
  for (const [tool, usual, unit, argsAt, expected] of calls) {
    const samples = await timeCall(session, tool, argsAt(usual * scale), expected);
    yield { name: `\`${tool}\``, size: formatQuantity(usual * scale, unit), grows: true, samples };
  }
};

async function* timeTransfers(
  start: typeof startShell,
  kilobytes: number,
  ways: { protocol: string; command?: string }[],
) {
  await using board = await start();
  await using session = await startSession(UARTLENS, board.path);
  await session.call("send_serial_command", { command: "true" });
  const size = formatQuantity(kilobytes, "KB");
  for (const args of ways) {
    const rounds = await repeat(3, async () => {
      const { name, path, content } = randomFile(session.folder, kilobytes * 1000);
      const time = async (more: object, copy: string) => {
        const ms = await millisecondsOf(() => session.call("transfer_file", { ...args, ...more }));
        assert.ok(content.equals(Deno.readFileSync(copy)), "the file differs");
        return ms;
      };
      const back = { direction: "receive", remote_path: name, path: `${path}.back` };
      const sent = await time({ path }, join(board.folder, name));
      return args.command ? [sent] : [sent, await time(back, back.path)];
    });
    for (const at of rounds[0].keys()) {
      const name = `\`transfer_file\`, ${args.protocol}${at > 0 ? ", receiving" : ""}`;
      yield { name, size, grows: true, samples: rounds.map((round) => round[at]) };
    }
  }
}

export const transfers: Workload = (scale) =>
  timeTransfers(startShell, 100 * scale, [{ protocol: "shell" }, {
    protocol: "ymodem",
    command: "rb",
  }]);

export const microPython: Workload = (scale) =>
  timeTransfers(startMicroPython, 20 * scale, [{ protocol: "micropython" }]);
