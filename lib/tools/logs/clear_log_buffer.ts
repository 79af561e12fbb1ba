import { z } from "zod";
import { escapeControls, plural } from "../../common/text.ts";
import { factLine } from "../../render/reply.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

export const clearLogBuffer: Tool = defineTool({
  name: "clear_log_buffer",
  description:
    "Starts a clean test on one port, or on all: reads, searches and waits begin here. " +
    "Files on disk stay.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  needs: () => "control",
  async run({ port }, context) {
    const lines = (await context.boardOrAll(port)).map((board) => {
      const { log } = board;
      const bookmark = context.reader.bookmark(board);
      const untold = (log.timeline.crashes.at(-1)?.number ?? 0) - bookmark.told.crash;
      const cleared = log.last - log.cleared.line;
      log.clear();
      board.dialogue.markStale();
      bookmark.rawOffset = log.raw.end;
      bookmark.markAllTold();
      return factLine([
        escapeControls(board.label),
        `cleared: ${plural(cleared, "line")}`,
        untold && `with ${plural(untold, "crash", "crashes")} that get_crash_report still shows`,
        board.state !== "open" && `state: ${board.state}`,
        `cursor: ${log.last}`,
      ]);
    });
    return { text: lines.join("\n") || "No port is being watched, so there is nothing to clear." };
  },
});
