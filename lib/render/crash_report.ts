import { NO_STACK } from "../analysis/crashes/call_chain.ts";
import { type Crash, groupCrashes } from "../analysis/crashes/crash.ts";
import type { DecodedCrash } from "../analysis/crashes/decode_crash.ts";
import { ELF_HASH_HINT, elfHashIn } from "../analysis/crashes/elf_hash.ts";
import { type Line, quoted } from "../analysis/line.ts";
import { shorten, sizeOf } from "../common/text.ts";
import { Budget, fitLines } from "./budget.ts";
import { describeCrash, describeTasks } from "./crash.ts";
import { formatLine } from "./line_text.ts";

const MAX_FRAMES = 24;
/** The lines before a crash fill its report up to this, which leaves 1,000 with the first line. */
const USUAL_BYTES = 870;
/** What those lines get in a report that is longer anyway, since no frame or task is cut for size. */
const BEFORE_BYTES = 210;
const MAX_OTHER_KINDS = 5;
const HOW_TO_PRINT_STACK =
  "Have the fault handler print rows of `ADDRESS: WORD WORD …`, as in uartlens's docs/elf.md.";

export interface CrashReport {
  crash: DecodedCrash;
  /** Every crash that is known, this one included. */
  all: readonly Crash[];
  /** The lines that led up to it. */
  before: readonly Line[];
  withDump?: boolean;
  /** The frames as the monitor that saved a file has named them. */
  decodedByTool?: string[];
}

export function showCrashReport(
  { crash, all, before, withDump, decodedByTool = [] }: CrashReport,
  maxBytes: number,
): string[] {
  const groups = groupCrashes(all);
  const repeats = groups.find(([{ signature }]) => signature === crash.signature)?.length;
  const others = groups.filter(([{ signature }]) => signature !== crash.signature)
    .slice(0, MAX_OTHER_KINDS).map((group) => {
      const count = group.length > 1 ? ` ×${group.length}` : "";
      return `other crash ${group.at(-1)!.number}${count}: ${group[0].cause}`;
    });
  const details = [
    ...crash.decoding.note === NO_STACK ? [HOW_TO_PRINT_STACK] : [],
    ...decodedByTool.length > 0 ? ["as decoded in the file:"] : [],
    ...decodedByTool.slice(0, MAX_FRAMES).map((line) => quoted(shorten(line, 200))),
    ...others,
    ...describeTasks(crash),
  ];
  const usualBytes = USUAL_BYTES - sizeOf(details) - (before.length > 0 ? BEFORE_BYTES / 2 : 0);
  const report = fitLines([
    ...describeCrash(crash, { maxFrames: MAX_FRAMES, repeats, usualBytes }),
    ...details,
    ...withDump ? ["dump:", ...dumpOf(crash).map((line) => quoted(line))] : [],
  ], before.length > 0 ? maxBytes * 0.7 : maxBytes);
  const heading = "before it:";
  const used = sizeOf([...report, heading]);
  const room = Math.min(maxBytes - used, used < USUAL_BYTES ? USUAL_BYTES - used : BEFORE_BYTES);
  const lines = new Budget(room).last(
    before.filter(({ text }) => text.trim() !== "")
      .map((line) => shorten(formatLine(line, { numbers: true }), 200)),
  );
  return lines.length > 0 ? [...report, heading, ...lines] : report;
}

/** With the hash that came at boot, so that the dump is never decoded with another build's ELF. */
function dumpOf({ lines, elfHash }: Crash): string[] {
  const lacksHash = elfHash && !lines.some(elfHashIn);
  return lacksHash ? [`${ELF_HASH_HINT} ${elfHash}`, ...lines] : lines;
}
