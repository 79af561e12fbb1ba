import { z } from "zod";
import { bareAddressesIn } from "../../analysis/crashes/bare_addresses.ts";
import { noteOf } from "../../analysis/line.ts";
import { type Crash, eventsWithin } from "../../analysis/timeline.ts";
import { plural } from "../../common/text.ts";
import { formatDuration } from "../../common/time.ts";
import { awaitArrivingCrash } from "../../log/arriving_crash.ts";
import type { Log } from "../../log/log.ts";
import { withoutCoreDumps } from "../../log/query/dump_lines.ts";
import { describeFrames } from "../../render/crash.ts";
import { showCrashReport } from "../../render/crash_report.ts";
import { formatMoment, selectionResult } from "../../render/span.ts";
import type { Call } from "../../session/call.ts";
import { plainResult, type Result } from "../../session/result.ts";
import { elfOf, meansAll, select, type Selection, sourceOf } from "../../session/source.ts";
import { defineTool, logArguments, READS, type Tool } from "../tool.ts";

const LINES_BEFORE = 10;
const MAX_DECODED_LINES = 60;
const MAX_TEXT_LENGTH = 1024 * 1024;

const schema = z.strictObject({
  ...logArguments,
  index: z.int().optional().describe("A crash's number, or 0 for the latest and -1 the one before"),
  elf: z.string().optional().describe("Firmware file; default: the configured one"),
  text: z.string().max(MAX_TEXT_LENGTH, "text is limited to 1 MiB").optional().describe(
    "A pasted dump or addresses to decode instead",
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
  ports: ({ text, file }) => file ? "none" : text ? "unneeded" : undefined,
  async run(args, call) {
    if (args.text && args.file) throw new Error("Pass text or file, not both.");
    if (args.text) return await explainText(args.text, args, call);
    if (meansAll(args)) throw new Error('Name one port. summarize_logs with "*" shows them all.');
    const source = await sourceOf(call, args);
    const { log, board } = source;
    const elf = elfOf(call, source, args.elf);
    await awaitArrivingCrash(log, call.signal);
    // Unlike other reads, it looks into every run unless it is told otherwise.
    const selection = await select(call, source, args, log.oldest - 1);
    const isToEnd = selection.to === log.last && selection.since < log.last || !selection.times;
    const { crashes: all } = args.from || args.to
      ? eventsWithin(
        await log.eventsIn(selection, call),
        selection.since,
        selection.to + Number(isToEnd),
      )
      : await log.events(call);
    const picked = (args.index || !isToEnd ? undefined : log.timeline.openCrash) ??
      pick(all, args.index);
    if (!picked) {
      // An ELF that may not be read is refused also where it is not needed.
      if (args.elf) await call.session.decode([], elf);
      const body = { facts: ["crashes: 0"], lines: describeNone(selection) };
      return await selectionResult(selection, plainResult(body), true);
    }
    const [crash] = await call.session.crashesOf(source, [picked], elf);
    const { firstLine, lastLine, boot, time } = crash;
    const isEarlier = firstLine <= log.runStart;
    const start = Math.max(isEarlier ? 1 : log.runStart + 1, firstLine - LINES_BEFORE);
    const report = {
      crash,
      all,
      before: withoutCoreDumps(log, await log.read(start, firstLine - 1)),
      withDump: args.dump,
      decodedByTool: source.isFile && !crash.decoding.hasElf
        ? await decodedIn(log, crash)
        : undefined,
    };
    const facts = [
      `lines: ${firstLine}-${lastLine}`,
      boot && `boot: ${boot}`,
      log.hasTimes && (selection.times || !board) && `at: ${formatMoment(time, log.hasDays)}`,
      !source.isFile && `${formatDuration(call.now - time)} ago`,
      board &&
      (isEarlier ? "in an earlier run" : lastLine <= source.cleared && "before the last clear"),
      `cursor: ${lastLine}`,
    ];
    // The report of the latest crash counts the others too.
    const since = picked !== all.at(-1) ? firstLine - 1 : selection.times ? selection.since : 0;
    return await selectionResult(selection, {
      covers: { since, to: lastLine, only: "crashes" },
      show: (maxBytes) => ({ facts, lines: showCrashReport(report, maxBytes) }),
    });
  },
});

function describeNone({ source: { log, isFile }, times }: Selection): string[] {
  const whole = log.runStart > 0 && log.oldest > log.runStart
    ? `after line ${log.runStart}, and the lines before that were not kept`
    : "on this port";
  const where = times?.some(Number.isFinite) ? "in that span" : isFile ? "in this file" : whole;
  const { crashes } = log.knownEvents;
  const latest = log.isIndexed && crashes.at(-1);
  return [
    `No crash was seen ${where}. summarize_logs shows errors and boots.`,
    ...latest
      ? [
        `Outside it: ${plural(crashes.length, "crash", "crashes")}, the latest at ` +
        `${formatMoment(latest.time, log.hasDays)}.`,
      ]
      : [],
  ];
}

/** The frames that the program which saved a file has named, in the dump or right after it. */
async function decodedIn(log: Log, { firstLine, lastLine }: Crash): Promise<string[]> {
  const { DECODED_ADDRESS } = await import("../../log/file/tool_lines.ts");
  const lines = await log.read(firstLine, lastLine + MAX_DECODED_LINES);
  const end = lines.findIndex(({ number, marker, text }) => number > lastLine && !marker && text);
  return lines.slice(0, end < 0 ? undefined : end).filter(({ marker }) => marker).map(noteOf)
    .filter((note) => new RegExp(DECODED_ADDRESS).test(` ${note}`));
}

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
  const { findCrashes } = await import("../../analysis/crashes/find_crashes.ts");
  const all = findCrashes(text, session.patternsFor(args.port));
  const picked = pick(all, args.index);
  const record = picked ?? bareAddressesIn(text);
  if (!record) {
    throw new Error(
      "No crash was recognised in the text. Paste the whole dump, from its first line, or only " +
        "addresses.",
    );
  }
  const [crash] = await session.decode([record], session.elfFor(args.port, args.elf));
  if (!picked) {
    const facts = [`addresses: ${record.frames.length}`];
    return plainResult({ facts, lines: describeFrames(crash, Infinity) });
  }
  const report = { crash, all, before: [], withDump: args.dump };
  return { show: (maxBytes) => ({ lines: showCrashReport(report, maxBytes) }) };
}
