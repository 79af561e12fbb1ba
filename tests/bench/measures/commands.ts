import assert from "node:assert/strict";
import { type Driven, eachDriven, type Measure } from "../contenders.ts";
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

async function onEchoBoard<T>(
  { command, driver }: Driven,
  settings: Record<string, string>,
  take: (session: Session) => Promise<T>,
) {
  await using board = await startEchoBoard();
  await using session = await startSession(command, board.path, settings);
  await driver.open(session);
  return await take(session);
}

export const command: Measure = {
  needs: ["socat"],
  async run(report, contenders) {
    const times = await eachDriven(
      contenders,
      (server) =>
        onEchoBoard(
          server,
          {},
          (session) =>
            timeCommands(DEFAULT_COMMANDS, (text) => server.driver.command(session, text)),
        ),
    );
    const target = besidePeers("20 times faster", (ours, peer) => ours * 20 <= peer);
    report.compare("A command with default settings", "ms", times, target, under(15, "ms"));
  },
};

export const roundTrip: Measure = {
  needs: ["socat"],
  async run(report, contenders) {
    const times = await eachDriven(
      contenders,
      (server) =>
        onEchoBoard(
          server,
          { SERIAL_CHAR_DELAY: "0" },
          (session) =>
            timeCommands(ROUND_TRIPS, (text) => server.driver.commandUntil(session, text, "OK")),
        ),
    );
    const target = besidePeers("within 2 times", (ours, peer) => ours <= 2 * peer);
    report.compare("Round trip of a command with a pattern, unpaced", "ms", times, target);
  },
};
