import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import { escapeControls } from "../../common/text.ts";
import { find, type FindRequest } from "../../log/query/find.ts";
import { checkValuePattern, measure } from "../../log/query/measure.ts";
import { allPortsResult, showEach } from "../../render/all_ports.ts";
import { showFindings } from "../../render/findings.ts";
import type { LineStyle } from "../../render/line_text.ts";
import { showMeasurement } from "../../render/measurement.ts";
import { selectionResult } from "../../render/span.ts";
import { plainResult, type Result } from "../../session/result.ts";
import { meansAll, reachesBack, select, type Selection, sourcesOf } from "../../session/source.ts";
import {
  countArgument,
  defineTool,
  levelArgument,
  logArguments,
  READS,
  type Tool,
} from "../tool.ts";

const DEFAULT_RESULTS = 100;

const schema = z.strictObject({
  pattern: z.string().optional().describe("Regex; may be left out with level or value"),
  value: z.string().optional().describe(
    "Regex with one group around a number: gives its spread, and its slope within boots",
  ),
  ...logArguments,
  max_results: z.int().min(0).max(10_000).optional().describe("Default 100"),
  context: z.int().min(0).max(1000).optional().describe("Lines around each match"),
  literal: z.boolean().optional(),
  ignore_case: z.boolean().optional(),
  level: levelArgument,
  since: countArgument,
  timestamps: z.boolean().optional(),
});

export const querySerialLogs: Tool = defineTool({
  name: "query_serial_logs",
  description: "Searches every line since the last clear, also those that left the buffer. Gives " +
    "the total and the newest matches.",
  annotations: READS,
  schema,
  ports: ({ file }) => file ? "none" : undefined,
  async run(args, call) {
    const { level, max_results: maxResults = DEFAULT_RESULTS, context = 0 } = args;
    if (args.pattern === undefined && !level && !args.value) {
      throw new Error("Pass a pattern, a level, or both, or a value to measure.");
    }
    const ignoreCase = args.ignore_case;
    const value = args.value ? compilePattern(args.value, { ignoreCase }) : undefined;
    if (value) checkValuePattern(value);
    const pattern = value && !args.pattern
      ? value
      : compilePattern(args.pattern ?? "", { ...args, ignoreCase });
    const isAll = meansAll(args);
    const sources = await sourcesOf(call, args);
    const selections = await Promise.all(sources.map((source) => select(call, source, args)));
    const requestFor = ({ source: { clearedText }, ...range }: Selection): FindRequest => (
      { ...range, pattern, level, clearedText, maxResults, filters: call.settings, time: call }
    );
    const styleFor = ({ source: { log, name } }: Selection): LineStyle => ({
      port: isAll ? escapeControls(name) : undefined,
      numbers: true,
      time: !log.hasTimes
        ? undefined
        : reachesBack(args) && log.hasDays
        ? "date"
        : args.timestamps || isAll || reachesBack(args)
        ? "clock"
        : undefined,
    });
    if (value) {
      const results = await Promise.all(selections.map(async (selection) => {
        const measurement = await measure(selection.source.log, requestFor(selection), value);
        const body = showMeasurement(measurement, styleFor(selection));
        return await selectionResult(selection, plainResult(body), true);
      }));
      return !isAll
        ? results[0]
        : { ports: sources, show: async (room) => ({ lines: await showEach(results, room) }) };
    }
    const views = await Promise.all(selections.map(async (selection) => ({
      ...await find(selection.source.log, requestFor(selection)),
      log: selection.source.log,
      style: styleFor(selection),
    })));
    const show: Result["show"] = (maxBytes) =>
      showFindings(views, { context, maxResults, reachesBack: reachesBack(args) }, maxBytes);
    return isAll
      ? await allPortsResult(selections, show)
      : await selectionResult(selections[0], { show }, false);
  },
});
