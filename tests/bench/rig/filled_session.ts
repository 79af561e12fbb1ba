import assert from "node:assert/strict";
import { eventually } from "../../support/eventually.ts";
import { openPty } from "../../support/pty.ts";
import { UARTLENS_DRIVER } from "../drivers/uartlens.ts";
import { formatQuantity } from "../figures.ts";
import { startPlayer } from "./boards.ts";
import { asSent, LAST_WORDS, writeLog } from "./logs.ts";
import { startSession, UARTLENS } from "./session.ts";

/** uartlens, once it has captured and stored these lines from one board. */
export async function filledSession(lines: string[], settings: Record<string, string> = {}) {
  await using stack = new AsyncDisposableStack();
  using log = writeLog(lines);
  const board = stack.use(await startPlayer());
  const session = stack.use(await startSession(UARTLENS, board.path, settings));
  await UARTLENS_DRIVER.open(session);
  const received = await UARTLENS_DRIVER.startCounting(session);
  await board.play(log.path);
  await eventually(async () => assert.equal(await received(), log.bytes));
  const resources = stack.move();
  return { ...session, [Symbol.asyncDispose]: () => resources.disposeAsync() };
}

/** The same for many boards, which have each printed these lines, up to `LAST_WORDS`. */
export async function filledBoards(count: number, lines: string[]) {
  await using stack = new AsyncDisposableStack();
  const boards = Array.from({ length: count }, () => stack.use(openPty()));
  const session = stack.use(await startSession(UARTLENS, boards.map(({ path }) => path).join()));
  await session.call("get_serial_status");
  const log = asSent(lines);
  for (const board of boards) {
    await board.write(log);
    const wait = { port: board.path, patterns: [LAST_WORDS], since: 0 };
    assert.match(await session.call("wait_for_output", wait), /ended: match/);
  }
  const resources = stack.move();
  const size = `${count} ports of ${formatQuantity(lines.length, "lines")}`;
  return { ...session, size, [Symbol.asyncDispose]: () => resources.disposeAsync() };
}
