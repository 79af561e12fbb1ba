import { z } from "zod";
import { quoted } from "../../analysis/line.ts";
import { compilePattern } from "../../common/pattern.ts";
import type { Board } from "../../ports/board.ts";
import { type FlasherResult, runFlasher, withPort } from "../../session/flasher.ts";
import { lend, updatePath } from "../../ports/loan.ts";
import type { Operation } from "../../ports/turns.ts";
import { checkpointOf } from "../../console/wait.ts";
import { escapeControls, plural, shorten, sizeOf } from "../../common/text.ts";
import { awaitBoot, type BootWait, showBoot } from "../../operations/boot.ts";
import { lastFitting, portReply } from "../../render/reply.ts";
import { defineTool, msArgument, portArgument, type Reply, type Tool, WRITES } from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";
import { gatedWrite, type Intent } from "../../session/write_gate.ts";

/** A flasher that worked has little to tell. */
const SUCCESS_BYTES = 600;
/** The name of its operation. */
export const FLASH = "flash";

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
  needs: () => "control",
  async run({ port, until, wait_ms: waitMs }, context) {
    const { flash } = context.settings;
    if (!flash) {
      throw new Error(
        "SERIAL_FLASH is not set. Ask the person to set it (such as `idf.py -p {port} flash`), " +
          "or run the flasher as `uartlens lend PORT -- COMMAND`.",
      );
    }
    const board = await context.board(port);
    const wait = { waitMs, until: until ? compilePattern(until) : undefined };
    await updatePath(context.registry, board);
    const prepare = (): Intent => {
      const { path } = board;
      const command = withPort(flash, path);
      return {
        question: `flash the board by running ${escapeControls(JSON.stringify(command))}?`,
        risk: "it replaces the firmware",
        run: (operation) => flashAndBoot(context, board, { command, path, wait }, operation),
      };
    };
    return await gatedWrite(context, board, FLASH, prepare, { lengthy: true, flashes: true });
  },
});

async function flashAndBoot(
  context: ToolContext,
  board: Board,
  { command, path, wait }: { command: string[]; path: string; wait: BootWait },
  operation: Operation,
): Promise<Reply> {
  const bookmark = context.reader.bookmark(board);
  const gapsBefore = board.gaps.count;
  const takeBack = await lend(context.registry, board, "the flasher");
  if (board.path !== path) {
    await takeBack();
    throw new Error("Nothing was flashed: the board has moved to another path. Call again.");
  }
  const known = checkpointOf(board.log);
  const marker = board.log.mark("TX", `flash: ${command.join(" ")}`);
  // The loan's own gap, and the line that marks it, are no news to the one who asked for it.
  if (board.gaps.count > gapsBefore) {
    if (bookmark.told.gaps === gapsBefore) bookmark.told.gaps++;
    if (bookmark.position.line === marker - 2) bookmark.advance({ line: marker });
  }
  const flasher = await runFlasher(command, operation).finally(takeBack);
  const { success, code, signal } = flasher.status;
  const exit = signal ? `flasher killed by ${signal}` : `exit: ${code}`;
  if (!success || board.state === "closed") {
    return await portReply(context, board, (maxBytes) => ({
      facts: [operation.signal.aborted && "ended: cancelled", exit, `cursor: ${board.log.last}`],
      lines: endOfOutput(flasher, maxBytes),
      isError: !success,
    }));
  }

  operation.progress = "waiting for the boot log";
  const boot = await awaitBoot(context, board, { known, marker }, wait, operation.signal);
  return await portReply(context, board, async (maxBytes) => {
    const output = [...endOfOutput(flasher, Math.min(SUCCESS_BYTES, maxBytes / 3)), "boot log:"];
    const room = maxBytes - sizeOf(output);
    const { facts, lines } = await showBoot(context, board, marker, boot, room);
    return { facts: [exit, ...facts], lines: [...output, ...lines] };
  }, boot.crash);
}

function endOfOutput({ lines, totalLines }: FlasherResult, maxBytes: number): string[] {
  const formatted = lines.map((line) => shorten(quoted(line), maxBytes / 2));
  const shown = lastFitting(formatted, maxBytes - 60);
  const leftOut = totalLines - shown.length;
  return [
    `flasher output${leftOut > 0 ? ` (${plural(leftOut, "earlier line")} left out)` : ""}:`,
    ...shown,
  ];
}
