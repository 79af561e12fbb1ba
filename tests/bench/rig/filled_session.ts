import assert from "node:assert/strict";
import { eventually } from "../../support/eventually.ts";
import { UARTLENS_DRIVER } from "../drivers/uartlens.ts";
import { startPlayer } from "./boards.ts";
import { writeLog } from "./logs.ts";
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
