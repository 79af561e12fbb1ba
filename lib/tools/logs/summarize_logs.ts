import { z } from "zod";
import { awaitArrivingCrash } from "../../log/arriving_crash.ts";
import { selectionResult } from "../../render/span.ts";
import { meansAll, reachesBack, select, sourcesOf } from "../../session/source.ts";
import { countArgument, defineTool, logArguments, READS, type Tool } from "../tool.ts";

export const summarizeLogs: Tool = defineTool({
  name: "summarize_logs",
  description: "A digest of the log since the last clear: boots and their causes, crashes, each " +
    "kind of error and warning with its count, values that steadily rise or fall, the noisiest " +
    "lines. Start here on an unknown log.",
  annotations: READS,
  schema: z.strictObject({
    ...logArguments,
    since: countArgument,
    boot: z.int().optional(),
    compare_boot: z.int().optional().describe(
      "List lines new, missing or slower than in this boot",
    ),
  }),
  ports: ({ file }) => file ? "none" : undefined,
  async run({ compare_boot: baseline, ...args }, call) {
    if (baseline !== undefined && (meansAll(args) || args.from || args.to)) {
      throw new Error("compare_boot compares two whole boots of one log. Name them with boot.");
    }
    const sources = await sourcesOf(call, args);
    const [{ compareWith, summaryOf }, render] = await Promise.all([
      import("../../session/summary.ts"),
      import("../../render/digest/summary.ts"),
      ...sources.map(({ log }) => awaitArrivingCrash(log, call.signal)),
    ]);
    if (baseline !== undefined) {
      const [{ board, label }] = sources;
      const boots = await compareWith(call, sources[0], args.boot ?? 0, baseline);
      return { ...render.comparisonResult(boots), board, label };
    }
    const isWholeRun = !reachesBack(args) && !args.since && args.boot === undefined;
    const ports = await Promise.all(sources.map(async (source) => {
      const selection = await select(call, source, args);
      const summary = await summaryOf(call, selection, isWholeRun);
      const result = await selectionResult(selection, render.summaryResult(summary), true);
      return { name: source.name, summary, result };
    }));
    return meansAll(args) ? render.allDigestsResult(ports) : ports[0].result;
  },
});
