import { z } from "zod";
import type { Board } from "../../ports/board.ts";
import type { Operation } from "../../ports/turns.ts";
import { getApproval } from "../../session/approval.ts";
import type { Call } from "../../session/call.ts";
import { plainResult } from "../../session/result.ts";
import type { Session } from "../../session/session.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

/** A transfer tells the other side before it ends. */
const WIND_DOWN_MS = 15_000;

export const cancelOperation: Tool = defineTool({
  name: "cancel_operation",
  description: "Stops the port's running script, transfer or flash.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  async run({ port }, call) {
    const board = await call.board(port);
    const waiting = call.bookmark(board).turns;
    const writer = call.session.otherWriterOn(board);
    const turns = !board.turns.current || (writer && waiting.current) ? waiting : board.turns;
    let operation = turns.current;
    if (operation && writer && turns === board.turns) {
      await approveStop(call, board, writer, operation);
      // The yes does not cover one that has begun meanwhile.
      if (turns.current !== operation) operation = undefined;
    }
    if (operation) await turns.stop(WIND_DOWN_MS);
    const facts = !operation ? [writer ? "it has ended by itself" : "nothing is running"] : [
      `ended: ${turns.current === operation ? "running" : "cancelled"}`,
      `operation: ${operation.name}`,
      operation.progress,
    ];
    return plainResult({ facts, lines: [] }, board);
  },
});

/** Stopping another session's work changes the board as a risky write does. */
async function approveStop(
  call: Call,
  { label }: Board,
  { author }: Session,
  { name }: Operation,
): Promise<void> {
  const { write, writeConfirm } = call.settings;
  if (!write) throw new Error(`Not stopped: the ${name} is ${author}'s, and SERIAL_WRITE is off.`);
  if (writeConfirm === "off") return;
  await getApproval(call, label, {
    question: `stop the ${name} that ${author} is running?`,
    risk: "it is left half done",
  });
}
