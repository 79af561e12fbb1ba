import { z } from "zod";
import { eventsAfter } from "../../analysis/timeline.ts";
import { escapeControls, plural } from "../../common/text.ts";
import { factLine } from "../../render/reply.ts";
import { plainResult } from "../../session/result.ts";
import { defineTool, MANAGES, portArgument, type Tool } from "../tool.ts";

export const clearLogBuffer: Tool = defineTool({
  name: "clear_log_buffer",
  description:
    "Starts a clean test on one port, or on all: reads, searches and waits begin here. " +
    "Files on disk stay.",
  annotations: MANAGES,
  schema: z.strictObject({ port: portArgument }),
  async run({ port }, call) {
    const lines = (await call.boardOrAll(port)).map((board) => {
      const { log } = board;
      const bookmark = call.bookmark(board);
      const untold = eventsAfter(log.knownEvents, bookmark.told).crashes.length;
      const cleared = log.last - bookmark.cleared.line;
      bookmark.clear();
      return factLine([
        escapeControls(board.label),
        `cleared: ${plural(cleared, "line")}`,
        untold && `with ${plural(untold, "crash", "crashes")} that get_crash_report still shows`,
        board.state !== "open" && `state: ${board.state}`,
        `cursor: ${log.last}`,
      ]);
    });
    if (lines.length === 0) lines.push("No port is being watched, so there is nothing to clear.");
    return plainResult({ lines });
  },
});
