import assert from "node:assert/strict";
import { type Contender, eachDriven, type Measure } from "../contenders.ts";
import type { Driver } from "../drivers/driver.ts";
import { UARTLENS_DRIVER } from "../drivers/uartlens.ts";
import { median, repeat, timeEach } from "../figures.ts";
import { besidePeers, under } from "../report.ts";
import { startEchoBoard } from "../rig/boards.ts";
import { type Session, startSession, UARTLENS } from "../rig/session.ts";

const DEFAULT_COMMANDS = 15;
const ROUND_TRIPS = 1000;
const TURN = 50;
const UNPACED = { SERIAL_CHAR_DELAY: "0" };

/** Each command differs, so that no earlier answer can pass for its own. */
export function timeCommands(count: number, send: (command: string) => Promise<string>) {
  return timeEach(count, async (index) => {
    const command = `read sensor ${index}`;
    const reply = await send(command);
    assert.ok(reply.includes(`got ${command}`), reply);
  });
}

function timeOnEchoBoard(
  contenders: Contender[],
  count: number,
  send: (driver: Driver, session: Session, text: string) => Promise<string>,
  settings: Record<string, string> = {},
) {
  return eachDriven(contenders, async ({ command, driver }) => {
    await using board = await startEchoBoard();
    await using session = await startSession(command, board.path, settings);
    await driver.open(session);
    return await timeCommands(count, (text) => send(driver, session, text));
  });
}

export const command: Measure = {
  needs: ["socat"],
  async run(report, contenders) {
    const times = await timeOnEchoBoard(
      contenders,
      DEFAULT_COMMANDS,
      (driver, session, text) => driver.command(session, text),
    );
    const target = besidePeers("20 times faster", (ours, peer) => ours * 20 <= peer);
    report.compare("A command with default settings", "ms", times, target, under(15, "ms"));
  },
};

export const roundTrip: Measure = {
  needs: ["socat"],
  async run(report, contenders) {
    const times = await timeOnEchoBoard(
      contenders,
      ROUND_TRIPS,
      (driver, session, text) => driver.commandUntil(session, text, "OK"),
      UNPACED,
    );
    const target = besidePeers("within 2 times", (ours, peer) => ours <= 2 * peer);
    report.compare("Round trip of a command with a pattern, unpaced", "ms", times, target);
    const pings = await eachDriven(contenders, async ({ command }) => {
      await using board = await startEchoBoard();
      await using session = await startSession(command, board.path);
      return await timeEach(ROUND_TRIPS, session.ping);
    });
    report.compare("Round trip of MCP's `ping`, which no tool answers", "ms", pings);
    const extra = await timeGuest();
    report.alone(
      "A round trip from a session in another process: more",
      "ms",
      extra,
      under(1, "ms"),
    );
  },
};

/** The two sessions take turns, so that each pair of commands meets the same load. */
async function timeGuest() {
  await using board = await startEchoBoard();
  await using host = await startSession(UARTLENS, board.path, UNPACED);
  await UARTLENS_DRIVER.open(host);
  await using guest = await startSession(UARTLENS, board.path, host.env);
  await UARTLENS_DRIVER.open(guest);
  const medianOf = async (session: Session) =>
    median(await timeCommands(TURN, (text) => UARTLENS_DRIVER.commandUntil(session, text, "OK")));
  return await repeat(ROUND_TRIPS / TURN, async () => await medianOf(guest) - await medianOf(host));
}
