import assert from "node:assert/strict";
import { type Contender, eachDriven, type Measure } from "../contenders.ts";
import type { Driver } from "../drivers/driver.ts";
import { timeEach } from "../figures.ts";
import { besidePeers, under } from "../report.ts";
import { startEchoBoard } from "../rig/boards.ts";
import { type Session, startSession } from "../rig/session.ts";

const DEFAULT_COMMANDS = 15;
const ROUND_TRIPS = 1000;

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
      { SERIAL_CHAR_DELAY: "0" },
    );
    const target = besidePeers("within 2 times", (ours, peer) => ours <= 2 * peer);
    report.compare("Round trip of a command with a pattern, unpaced", "ms", times, target);
  },
};
