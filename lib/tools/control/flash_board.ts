import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import { FLASH, flashIntent } from "../../operations/flash.ts";
import { updatePath } from "../../ports/loan.ts";
import { flashResult } from "../../render/writes.ts";
import { gatedWrite } from "../../session/write_gate.ts";
import { defineTool, msArgument, portArgument, type Tool, WRITES } from "../tool.ts";

export const flashBoard: Tool = defineTool({
  name: "flash_board",
  description: "Lends the port to the flasher that the user set in SERIAL_FLASH, takes it back, " +
    "and returns the flasher's result and the new boot log.",
  annotations: WRITES,
  schema: z.strictObject({
    port: portArgument,
    until: z.string().optional().describe("Regex that ends the boot log"),
    wait_ms: msArgument,
  }),
  async run({ port, until, wait_ms: waitMs }, call) {
    const template = call.settings.flash;
    if (!template) {
      throw new Error(
        "SERIAL_FLASH is not set. Ask the person to set it (such as `idf.py -p {port} flash`), " +
          "or run the flasher as `uartlens lend PORT -- COMMAND`.",
      );
    }
    const board = await call.board(port);
    const wait = { waitMs, until: until ? compilePattern(until) : undefined, time: call };
    const { registry, session } = call;
    await updatePath(registry, board);
    return await gatedWrite(call, board, {
      name: FLASH,
      prepare: () => flashIntent(registry, board, { template, programs: session.client, wait }),
      present: (outcome) => flashResult(board, call.bookmark(board), outcome),
      lengthy: true,
      flashes: true,
    });
  },
});
