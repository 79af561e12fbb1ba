import { z } from "zod";
import { compilePattern } from "../../common/pattern.ts";
import { escapeControls, plural } from "../../common/text.ts";
import { delay, formatDuration } from "../../common/time.ts";
import { boundedWait } from "../../common/waiting.ts";
import { DEFAULT_WAIT_MS } from "../../console/response.ts";
import { checkedCursor } from "../../log/query/line_range.ts";
import { watch, type WatchRequest } from "../../operations/watch.ts";
import { watchAll } from "../../operations/watch_all.ts";
import type { Board } from "../../ports/board.ts";
import { allWatchesResult, watchResult } from "../../render/watch.ts";
import type { Call } from "../../session/call.ts";
import { plainResult, type Result } from "../../session/result.ts";
import { meansAll, sourcesOf } from "../../session/source.ts";
import { countArgument, defineTool, msArgument, portArgument, READS, type Tool } from "../tool.ts";

const MAX_PATTERNS = 50;

export const waitForOutput: Tool = defineTool({
  name: "wait_for_output",
  description: "Waits until any pattern matches new output, counting what came since your last " +
    "command, wait or clear. A crash, reboot or unplug ends it early. Without patterns it is a " +
    "delay that returns what came.",
  annotations: READS,
  schema: z.strictObject({
    port: portArgument,
    patterns: z.array(z.string()).max(MAX_PATTERNS).optional().describe(
      "Regexes, matched per line",
    ),
    literal: z.boolean().optional(),
    timeout_ms: msArgument.describe("Default 10000"),
    since: countArgument,
    allow_reboot: z.boolean().optional().describe("Go on through one reboot or replug"),
  }),
  ports: ({ port, patterns }) => port || patterns?.length ? undefined : "optional",
  async run(args, call) {
    const { port, patterns: sources = [], literal, timeout_ms: wantedMs = DEFAULT_WAIT_MS } = args;
    const timeoutMs = Math.max(0, wantedMs - call.earlierMs);
    if (sources.includes("")) {
      throw new Error("An empty pattern matches anything. Leave patterns out for a delay.");
    }
    const patterns = sources.map((source) => compilePattern(source, { literal }));
    if (patterns.length === 0 && !port && !call.onlyBoard) return await plainDelay(call, timeoutMs);
    const requestFor = (board: Board): WatchRequest => {
      const { position, cleared, told } = call.bookmark(board);
      const from = args.since === undefined
        ? position
        : { line: checkedCursor(board.log, args.since) };
      return {
        ...{ from, told, patterns, timeoutMs, allowsReboot: args.allow_reboot, time: call },
        cleared: from.line === cleared.line ? cleared.unfinished : undefined,
      };
    };
    const leftMs = timeoutMs - call.remainingMs;
    if (meansAll(args)) {
      const watches = (await sourcesOf(call, args)).flatMap(({ board, name }) =>
        board && canSpeak(board) ? [{ board, name, request: requestFor(board) }] : []
      );
      if (watches.length === 0) throw new Error("No port is open. See get_serial_status.");
      return allWatchesResult(await watchAll(watches), { sources, now: call.now, leftMs });
    }
    const board = await call.board(port);
    const outcome = await watch(board, requestFor(board));
    return watchResult(board, outcome, { sources, now: call.now, leftMs });
  },
});

function canSpeak({ state, displaced }: Board): boolean {
  return state === "open" || (state === "waiting" && !displaced);
}

async function plainDelay(call: Call, wantedMs: number): Promise<Result> {
  const { ms, ended } = boundedWait(wantedMs, call.remainingMs);
  await delay(ms, call.signal);
  const lines = call.boards.flatMap((board) => {
    const count = board.log.last - call.bookmark(board).position.line;
    return count > 0 ? [`${escapeControls(board.label)}  ${plural(count, "line")} to read`] : [];
  });
  return plainResult({ facts: [`ended: ${ended}`, `waited: ${formatDuration(ms)}`], lines });
}
