import { z } from "zod";
import { groupCrashes } from "../../analysis/crashes/crash.ts";
import { describeCrash, type Symbols } from "../../analysis/crashes/crash_report.ts";
import { ELF_HASH_HINT, elfHashIn } from "../../analysis/crashes/elf_hash.ts";
import { quoted } from "../../analysis/line.ts";
import type { Crash } from "../../analysis/timeline.ts";
import type { Board } from "../../ports/board.ts";
import { shorten, sizeOf } from "../../common/text.ts";
import { formatDuration } from "../../common/time.ts";
import { awaitArrivingCrash } from "../../log/arriving_crash.ts";
import { existingFile } from "../../session/file_roots.ts";
import { formatLine } from "../../render/line_text.ts";
import { fitLines, lastFitting, portReply } from "../../render/reply.ts";
import { defineTool, portArgument, READS, type Reply, type Tool } from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";

const MAX_FRAMES = 24;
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
  needs: ({ text }) => text ? "nothing" : "reading",
  async run(args, context) {
    if (args.text) return await explainText(args.text, args, context);
    const board = await context.board(args.port);
    const { log } = board;
    const given = args.elf ? await loadElf(args.elf, context) : undefined;
    await awaitArrivingCrash(log, context.signal);
    const crash = pick(log.timeline.crashes, args.index) ?? log.timeline.openCrash;
    if (!crash) {
      return await portReply(
        context,
        board,
        () => ({
          facts: ["crashes: 0"],
          lines: ["No crash was seen on this port. summarize_logs shows errors and boots."],
        }),
      );
    }
    const symbols = given ?? await context.registry.symbolsFor(board);
    const { told } = context.reader.bookmark(board);
    if (crash.number === log.timeline.crashes.at(-1)?.number) told.crash = crash.number;
    return await portReply(context, board, async (maxBytes) => {
      const age = formatDuration(context.workshop.clock() - crash.time);
      const report = explain(crash, log.timeline.crashes, symbols, args, maxBytes * 0.7);
      return {
        facts: [
          `lines: ${crash.firstLine}-${crash.lastLine}`,
          crash.boot && `boot: ${crash.boot}`,
          `${age} ago`,
          crash.lastLine <= log.cleared.line && "before the last clear",
          `cursor: ${crash.lastLine}`,
        ],
        lines: [...report, ...await linesBefore(board, crash, maxBytes - sizeOf(report))],
      };
    });
  },
  /** The owner takes no path, so it gives the dump and the file is read here. */
  async runThroughOwner(args, context, askOwner) {
    if (!args.elf && context.settings.elf.length === 0) return await askOwner(args);
    const answer = await askOwner({ ...args, elf: undefined, dump: true }, MAX_TEXT_LENGTH);
    const [report, afterHeading] = answer.text.split("\ndump:\n");
    if (!afterHeading) return answer;
    const [dump, before] = afterHeading.split(/\n(?=before it:\n)/);
    const head = report.split("\n", 1)[0];
    const { text } = await explainText(dump, {
      ...args,
      index: 0,
      port: args.port ?? head.split(" ")[0],
    }, context);
    return { text: [head, text, before].filter(Boolean).join("\n") };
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

async function loadElf(path: string, { settings, workshop }: ToolContext): Promise<Symbols> {
  const file = await existingFile(path, settings).catch((error: Error) => {
    // A file that is merely missing still leaves the raw frames to show.
    if (error.cause instanceof Deno.errors.NotFound) return error;
    throw error;
  });
  return typeof file === "string"
    ? await workshop.firmwareFiles.load(file)
    : { problem: file.message };
}

/** With the hash that came at boot, so that the dump is never decoded with another build's ELF. */
function dumpOf({ lines, elfHash }: Crash): string[] {
  const lacksHash = elfHash && !lines.some(elfHashIn);
  return lacksHash ? [`${ELF_HASH_HINT} ${elfHash}`, ...lines] : lines;
}

function explain(
  crash: Crash,
  all: readonly Crash[],
  symbols: Symbols,
  args: Args,
  maxBytes: number,
): string[] {
  const groups = groupCrashes(all);
  const repeats = groups.find(([{ signature }]) => signature === crash.signature)?.length;
  const others = groups.filter(([{ signature }]) => signature !== crash.signature).slice(0, 5)
    .map((group) =>
      `other crash ${group.at(-1)!.number}${group.length > 1 ? ` ×${group.length}` : ""}: ${
        group[0].cause
      }`
    );
  const dump = args.dump ? ["dump:", ...dumpOf(crash).map((line) => quoted(line))] : [];
  return fitLines([
    ...describeCrash(crash, symbols, { maxFrames: MAX_FRAMES, repeats }),
    ...others,
    ...dump,
  ], maxBytes);
}

async function explainText(text: string, args: Args, context: ToolContext): Promise<Reply> {
  const { findCrashes } = await import("../../analysis/crashes/find_crashes.ts");
  const crashes = findCrashes(text);
  const crash = pick(crashes, args.index);
  if (!crash) {
    throw new Error(
      "No crash was recognised in the text. Paste the whole dump, from its first line.",
    );
  }
  const { elf, replyBytes } = context.settings;
  const board = args.port && context.ownedRegistry ? context.findBoard(args.port) : undefined;
  const setting = elf.find(({ port }) => port?.toLowerCase() === args.port?.toLowerCase()) ??
    elf.find(({ port }) => port === undefined) ??
    (elf.length === 1 && !args.port ? elf[0] : undefined);
  const symbols = args.elf
    ? await loadElf(args.elf, context)
    : board
    ? await context.registry.symbolsFor(board)
    : setting && await context.workshop.firmwareFiles.load(setting.path);
  return { text: explain(crash, crashes, symbols, args, replyBytes).join("\n") };
}

async function linesBefore({ log }: Board, crash: Crash, maxBytes: number): Promise<string[]> {
  const before = await log.read(
    Math.max(log.runStart + 1, crash.firstLine - LINES_BEFORE),
    crash.firstLine - 1,
  );
  const formatted = before.filter(({ text }) => text.trim() !== "").map((line) =>
    shorten(formatLine(line, { numbers: true }), 200)
  );
  const lines = lastFitting(formatted, maxBytes - 12);
  return lines.length > 0 ? ["before it:", ...lines] : [];
}
