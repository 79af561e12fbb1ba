import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import { find } from "../../log/query/find.ts";
import { parseMoment, type TimeSpan } from "../../log/query/line_range.ts";
import { spanOf } from "../../log/query/span.ts";
import { showFindings } from "../../render/findings.ts";
import {
  countArgument,
  defineTool,
  levelArgument,
  portArgument,
  READS,
  type Tool,
} from "../tool.ts";

const DEFAULT_RESULTS = 100;

const schema = z.strictObject({
  pattern: z.string().optional().describe("Regex; may be left out with level"),
  port: portArgument,
  max_results: z.int().min(0).max(10_000).optional().describe("Default 100"),
  context: z.int().min(0).max(1000).optional().describe("Lines around each match"),
  literal: z.boolean().optional(),
  ignore_case: z.boolean().optional(),
  level: levelArgument,
  history: z.boolean().optional().describe("Also earlier runs and days"),
  from: z.string().optional().describe("Local time: 2027-01-31, 14:05, or 10m ago"),
  to: z.string().optional(),
  since: countArgument,
  timestamps: z.boolean().optional(),
});

export const querySerialLogs: Tool = defineTool({
  name: "query_serial_logs",
  description: "Searches every line since the last clear, also those that left the buffer. Gives " +
    "the total and the newest matches.",
  annotations: READS,
  schema,
  async run(args, call) {
    const { level, from, to, since, max_results: maxResults = DEFAULT_RESULTS, context = 0 } = args;
    if (args.pattern === undefined && !level) throw new Error("Pass a pattern, a level, or both.");
    const pattern = compilePattern(args.pattern ?? "", { ...args, ignoreCase: args.ignore_case });
    const reachesBack = Boolean(args.history || from || to);
    const times: TimeSpan | undefined = !reachesBack ? undefined : [
      from ? parseMoment("from", from, call.now)[0] : -Infinity,
      to ? parseMoment("to", to, call.now)[1] : Infinity,
    ];
    const board = await call.board(args.port);
    const { log } = board;
    const { cleared, clearedText } = call.bookmark(board);
    const findings = await find(log, {
      ...await spanOf(log, { since, times }, cleared.line, call),
      ...{ pattern, level, times, clearedText, maxResults, filters: call.settings, time: call },
    });
    const time = reachesBack ? "date" : args.timestamps ? "clock" : undefined;
    const style = { numbers: true, time } as const;
    const view = { ...findings, log, style, context, maxResults, reachesBack };
    return { board, show: (maxBytes) => showFindings(view, maxBytes) };
  },
});
