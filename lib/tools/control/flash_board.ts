import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import { FLASH, flashIntent, type FlashOutcome } from "../../operations/flash.ts";
import type { Intent } from "../../operations/intent.ts";
import { updatePath } from "../../ports/loan.ts";
import { flashResult } from "../../render/writes.ts";
import { confirmOnce } from "../../session/approval.ts";
import { gatedWrite } from "../../session/write_gate.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";

const NO_FLASHER = "SERIAL_FLASH is not set. Ask the person to set it (such as " +
  "`idf.py -p {port} flash`), give the board a flash command in uartlens.yaml, or run the " +
  "flasher as `uartlens lend PORT -- COMMAND`.";

export const flashBoard: Tool = defineTool({
  name: "flash_board",
  description: "Lends the port to the flasher in SERIAL_FLASH or uartlens.yaml, takes it back, " +
    "and returns the flasher's result and the new boot log.",
  annotations: WRITES,
  schema: z.strictObject({
    port: portArgument,
    until: z.string().optional().describe("Regex that ends the boot log"),
    wait_ms: msArgument,
  }),
  async run({ port, until, wait_ms: waitMs }, call) {
    const { registry, session, settings } = call;
    if (!settings.flash && session.policy.project.length === 0) throw new Error(NO_FLASHER);
    const board = await call.board(port);
    const ofProject = settings.given.includes("flash") ? undefined : session.entryOf(board)?.flash;
    const template = settings.flash ? { words: settings.flash } : ofProject;
    if (!template) throw new Error(NO_FLASHER);
    const wait = { waitMs, until: until ? compilePattern(until) : undefined, time: call };
    await updatePath(registry, board);
    const prepare = (): Intent<FlashOutcome> =>
      flashIntent(registry, board, { template, programs: session.client, wait });
    // Under any other setting the gate asks each time, since flashing is risky.
    if (ofProject && settings.write && settings.writeConfirm === "off") {
      await confirmOnce(call, ofProject.text, board.label, prepare());
    }
    return await gatedWrite(call, board, {
      name: FLASH,
      prepare,
      present: (outcome) => flashResult(board, call.bookmark(board), outcome),
      lengthy: true,
      flashes: true,
    });
  },
});
