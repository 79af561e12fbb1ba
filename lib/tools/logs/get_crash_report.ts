import { z } from "zod";
import type { Crash } from "../../analysis/timeline.ts";
import { formatDuration } from "../../common/time.ts";
import { awaitArrivingCrash } from "../../log/arriving_crash.ts";
import { showCrashReport } from "../../render/crash_report.ts";
import type { Call } from "../../session/call.ts";
import { plainResult, type Result } from "../../session/result.ts";
import { defineTool, portArgument, READS, type Tool } from "../tool.ts";

const LINES_BEFORE = 10;
const MAX_TEXT_LENGTH = 1024 * 1024;

const schema = z.strictObject({
  port: portArgument,
  index: z.int().optional().describe("A crash's number, or 0 for the latest and -1 the one before"),
  elf: z.string().optional().describe("Firmware file; default SERIAL_ELF"),
  text: z.string().max(MAX_TEXT_LENGTH, "text is limited to 1 MiB").optional().describe(
    "A pasted dump to decode instead",
  ),
  dump: z.boolean().optional().describe("Add the raw dump"),
});
type Args = z.output<typeof schema>;

export const getCrashReport: Tool = defineTool({
  name: "get_crash_report",
  description: "Explains the latest crash: the cause in words, frames with function, file and " +
    "line, and the lines before it.",
  annotations: READS,
  schema,
  ports: ({ text }) => text ? "unneeded" : undefined,
  async run(args, call) {
    if (args.text) return await explainText(args.text, args, call);
    const board = await call.board(args.port);
    const { log } = board;
    const elf = call.session.elfFor(board, args.elf);
    await awaitArrivingCrash(log, call.signal);
    const { crashes: all } = await log.events(call);
    const picked = (args.index ? undefined : log.timeline.openCrash) ?? pick(all, args.index);
    if (!picked) {
      // An ELF that may not be read is refused also where it is not needed.
      if (args.elf) await call.session.decode([], elf);
      const lines = ["No crash was seen on this port. summarize_logs shows errors and boots."];
      return plainResult({ facts: ["crashes: 0"], lines }, board);
    }
    const [crash] = await call.session.crashesOf(board, [picked], elf);
    const { firstLine, lastLine, boot, time } = crash;
    const isEarlier = firstLine <= log.runStart;
    const start = Math.max(isEarlier ? 1 : log.runStart + 1, firstLine - LINES_BEFORE);
    const report = {
      crash,
      all,
      before: await log.read(start, firstLine - 1),
      withDump: args.dump,
    };
    const facts = [
      `lines: ${firstLine}-${lastLine}`,
      boot && `boot: ${boot}`,
      `${formatDuration(call.now - time)} ago`,
      isEarlier
        ? "in an earlier run"
        : lastLine <= call.bookmark(board).cleared.line && "before the last clear",
      `cursor: ${lastLine}`,
    ];
    // The report of the latest crash counts the others too.
    const since = picked === all.at(-1) ? 0 : firstLine - 1;
    return {
      board,
      covers: { since, to: lastLine, only: "crashes" },
      show: (maxBytes) => ({ facts, lines: showCrashReport(report, maxBytes) }),
    };
  },
});

function pick(crashes: readonly Crash[], index: number = 0): Crash | undefined {
  const latest = crashes.at(-1)?.number;
  if (latest === undefined) return undefined;
  const crash = crashes.find(({ number }) => number === (index > 0 ? index : latest + index));
  if (crash) return crash;
  throw new Error(
    `There is no crash ${index}. Crashes ${
      crashes[0].number
    } to ${latest} are known; 0 is the latest.`,
  );
}

async function explainText(text: string, args: Args, { session }: Call): Promise<Result> {
  const all = (await import("../../analysis/crashes/find_crashes.ts")).findCrashes(text);
  const picked = pick(all, args.index);
  if (!picked) {
    throw new Error(
      "No crash was recognised in the text. Paste the whole dump, from its first line.",
    );
  }
  const [crash] = await session.decode([picked], session.elfFor(args.port, args.elf));
  const report = { crash, all, before: [], withDump: args.dump };
  return { show: (maxBytes) => ({ lines: showCrashReport(report, maxBytes) }) };
}
