import { z } from "zod";
import { awaitArrivingCrash } from "../../log/arriving_crash.ts";
import type { TimeSpan } from "../../log/query/line_range.ts";
import { spanOf } from "../../log/query/span.ts";
import { countArgument, defineTool, portArgument, READS, type Tool } from "../tool.ts";

export const summarizeLogs: Tool = defineTool({
  name: "summarize_logs",
  description: "A digest of the log since the last clear: boots and their causes, crashes, each " +
    "kind of error and warning with its count, the noisiest lines. Start here on an unknown log.",
  annotations: READS,
  schema: z.strictObject({
    port: portArgument,
    since: countArgument,
    boot: z.int().optional(),
    history: z.boolean().optional().describe("Also earlier runs"),
    compare_boot: z.int().optional().describe(
      "List lines new, missing or slower than in this boot",
    ),
  }),
  async run({ port, since, boot, compare_boot: baseline, history }, call) {
    const board = await call.board(port);
    await awaitArrivingCrash(board.log, call.signal);
    const [{ compareWith, summaryOf }, { comparisonResult, summaryResult }] = await Promise.all([
      import("../../session/summary.ts"),
      import("../../render/digest/summary.ts"),
    ]);
    if (baseline !== undefined) {
      return comparisonResult(board, await compareWith(call, board, boot ?? 0, baseline));
    }
    const { cleared, hasCleared } = call.bookmark(board);
    const times: TimeSpan | undefined = history ? [-Infinity, Infinity] : undefined;
    const range = await spanOf(board.log, { since, boot, times }, cleared.line, call);
    const isWholeRun = !hasCleared && !history && !since && boot === undefined;
    return summaryResult(board, await summaryOf(call, board, range, isWholeRun));
  },
});
