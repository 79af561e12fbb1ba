import { z } from "zod";
import { isAtLeast, levelOf } from "../../analysis/levels.ts";
import { type Line, quoted } from "../../analysis/line.ts";
import { compilePattern } from "../../common/pattern.ts";
import { LineMatcher } from "../../log/query/line_matcher.ts";
import type { PortLog } from "../../log/port_log.ts";
import { byteLength, shorten, sizeOf } from "../../common/text.ts";
import { formatDay, formatTimeOfDay } from "../../common/time.ts";
import { levelArgument, LineFilter } from "../../log/query/line_filter.ts";
import {
  type LineRange,
  parseMoment,
  storedRange,
  type TimeSpan,
  unfinishedIn,
  within,
} from "../../log/query/line_range.ts";
import { formatLine, type LineStyle } from "../../render/line_text.ts";
import { type Part, portReply } from "../../render/reply.ts";
import { search, type SearchResult } from "../../log/query/search.ts";
import { defineTool, portArgument, READS, type Tool } from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";

const DEFAULT_RESULTS = 100;
const NOTE_BYTES = 100;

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
  timestamps: z.boolean().optional(),
});
type Args = z.output<typeof schema>;

export const querySerialLogs: Tool = defineTool({
  name: "query_serial_logs",
  description: "Searches every line since the last clear, also those that left the buffer. Gives " +
    "the total and the newest matches.",
  annotations: READS,
  schema,
  needs: () => "reading",
  async run(args, context) {
    if (args.pattern === undefined && !args.level) {
      throw new Error("Pass a pattern, a level, or both.");
    }
    const { level } = args;
    const matcher = new LineMatcher(
      [compilePattern(args.pattern ?? "", { ...args, ignoreCase: args.ignore_case })],
      level && ((text) => isAtLeast(levelOf(text), level)),
    );
    const now = context.workshop.clock();
    const span: TimeSpan = [
      args.from ? parseMoment("from", args.from, now)[0] : -Infinity,
      args.to ? parseMoment("to", args.to, now)[1] : Infinity,
    ];
    const board = await context.board(args.port);
    const findings = await find(args, context, board.log, matcher, span);
    return await portReply(context, board, (maxBytes) => showFindings(findings, maxBytes));
  },
});

interface Findings extends LineRange, SearchResult {
  log: PortLog;
  matcher: LineMatcher;
  filter: LineFilter;
  style: LineStyle;
  context: number;
  maxResults: number;
  reachesBack: boolean;
  /** The unfinished line, if it matches. It is in neither `total` nor `matches`. */
  unfinished: Line[];
}

async function find(
  args: Args,
  context: ToolContext,
  log: PortLog,
  matcher: LineMatcher,
  span: TimeSpan,
): Promise<Findings> {
  const reachesBack = Boolean(args.history || args.from || args.to);
  const range = reachesBack
    ? await storedRange(log, ...span)
    : { since: log.cleared.line, to: log.last };
  const filter = new LineFilter(log, context.settings, args.level);
  const select = (lines: Line[]): Line[] => filter.apply(within(span, lines));
  const unfinished = select(unfinishedIn(log, range).filter(({ text }) => matcher.match(text)));
  const maxResults = args.max_results ?? DEFAULT_RESULTS;
  const result = await search(log, {
    ...range,
    matcher,
    maxResults: Math.max(0, maxResults - unfinished.length),
    select: filter.active || args.from || args.to ? select : undefined,
    signal: context.signal,
  });
  return {
    ...range,
    ...result,
    log,
    matcher,
    filter,
    maxResults,
    reachesBack,
    unfinished,
    context: args.context ?? 0,
    style: { numbers: true, time: reachesBack ? "date" : args.timestamps ? "clock" : undefined },
  };
}

async function showFindings(findings: Findings, maxBytes: number): Promise<Part> {
  const { total, lost, unfinished } = findings;
  const last = unfinished.slice(0, findings.maxResults)
    .map(({ text }) => quoted(excerpt(text, findings.matcher, maxBytes / 4)));
  const { lines, count } = await showMatches(findings, maxBytes - NOTE_BYTES - sizeOf(last));
  return {
    facts: [
      `matches: ${total + unfinished.length}`,
      count < total && `shown: newest ${count + last.length}`,
      lost > 0 && `lost: ${lost}`,
      findings.filter.fact,
      `cursor: ${findings.to}`,
    ],
    lines: [...reachNote(findings), ...lines, ...last],
  };
}

function reachNote({ log, oldest, reachesBack, lost }: Findings): string[] {
  if (!oldest || !(reachesBack || lost > 0)) return [];
  const moment = `${formatDay(oldest.time)} ${formatTimeOfDay(oldest.time).slice(0, 8)}`;
  const cause = log.history ? "" : "; SERIAL_LOG_DIR is off";
  return [`(searched back to line ${oldest.number}, ${moment}${cause})`];
}

/** The newest matches that fit, each with its context. `>` marks a match among context. */
async function showMatches(
  view: Findings,
  maxBytes: number,
): Promise<{ lines: string[]; count: number }> {
  const { matches } = view;
  const numbers = new Set(matches.map(({ number }) => number));
  const lineBytes = Math.max(
    60,
    maxBytes / Math.min(matches.length * (view.context > 0 ? 3 : 1), 16) - 60,
  );
  const format = (line: Line): string =>
    formatLine(
      { ...line, text: excerpt(line.text, view.matcher, lineBytes) },
      view.style,
      view.context > 0 && numbers.has(line.number) ? ">" : "",
    );
  const shown = new Map<number, string>();
  let room = maxBytes;
  for (const match of matches.toReversed()) {
    const around = view.context === 0 ? [match] : await view.log.read(
      Math.max(view.since + 1, match.number - view.context),
      Math.min(view.to, match.number + view.context),
    );
    // Nearest first, so that a context too big for the reply still shows its match.
    const distance = ({ number }: Line): number => Math.abs(number - match.number);
    const added = around.filter(({ number }) => !shown.has(number)).sort((a, b) =>
      distance(a) - distance(b)
    )
      .map((line) => [line.number, format(line)] as const);
    if (shown.size > 0 && sizeOf(added.map(([, text]) => text)) > room) break;
    for (const [number, text] of added) {
      if ((room -= byteLength(text) + 1) >= 0) shown.set(number, text);
    }
  }
  return {
    lines: [...shown].sort(([a], [b]) => a - b).map(([, text]) => text),
    count: matches.filter(({ number }) => shown.has(number)).length,
  };
}

/** A long line is cut around its match. */
function excerpt(text: string, matcher: LineMatcher, maxBytes: number): string {
  if (byteLength(text) <= maxBytes) return text;
  const start = Math.max(0, Math.ceil((matcher.match(text)?.end ?? 0) - maxBytes / 4));
  return shorten(start > 0 ? `…${text.slice(start).toWellFormed()}` : text, maxBytes);
}
