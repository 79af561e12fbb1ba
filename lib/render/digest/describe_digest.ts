import { quoted } from "../../analysis/line.ts";
import { plural, shorten, sizeOf } from "../../common/text.ts";
import type { Boot } from "../../analysis/boots/boot.ts";
import { describeBootLoop } from "../../analysis/boots/boot_loop.ts";
import { type Crash, crashLinesOf } from "../../analysis/crashes/crash.ts";
import type { DecodedCrash } from "../../analysis/crashes/decode_crash.ts";
import { PROJECT_FILE } from "../../config/project.ts";
import { Budget } from "../budget.ts";
import { describeCrash } from "../crash.ts";
import type { Digest, Kind, KindTable, Problem } from "../../analysis/digest.ts";
import { describeKind, fitSections, type Section } from "./sections.ts";

/** A digest is meant to be read whole. It takes more only where it can then name each error. */
export const USUAL_BYTES = 1720;
const MAX_CAUSES = 6;
const NOISIEST_KINDS = 5;
const MAX_TRENDS = 5;
const MAX_TREND_BYTES = 180;
const FRAMES_PER_CRASH = 2;
/** What the findings leave of the room for the noisiest lines, at the least. */
const NOISE_SHARE = 0.15;

const UNRECOGNISED_BOOTS = "This firmware's boots cannot be recognised, so restarts may go " +
  `unnoticed. Name its banner as boot in ${PROJECT_FILE}, or let reset_board show it.`;

export interface DigestOptions {
  /** Those in the digest's lines. */
  boots: readonly Boot[];
  crashes: readonly Crash[];
  /** The latest crash of each kind that may be shown, and how often that kind came. */
  kinds: readonly { crash: DecodedCrash; repeats: number }[];
  /** How many kinds there are in all. */
  kindCount: number;
  /** How many crashes earlier runs hold that the digest did not ask for. */
  earlierCrashes?: number;
  /** False if a restart of this firmware would go unnoticed. */
  recognisesBoots?: boolean;
  patternProblem?: string;
  maxBytes: number;
  /** What the reply has spent on notes, beside those. */
  spentBytes?: number;
}

function causeOf(boot: Boot): string {
  const cause = boot.cause ?? (boot.deepSleep ? "wake from deep sleep" : "cause not printed");
  return boot.downloadMode ? `${cause} into download mode` : cause;
}

function describeBoots(boots: readonly Boot[]): string[] {
  const latest = boots.at(-1);
  if (!latest) return [];
  const groups = [...Map.groupBy(boots, causeOf)].sort((a, b) => b[1].length - a[1].length);
  const causes = groups.slice(0, MAX_CAUSES).map(([cause, { length }]) => `${length}× ${cause}`);
  if (groups.length > MAX_CAUSES) causes.push(plural(groups.length - MAX_CAUSES, "other cause"));
  const loop = describeBootLoop(boots);
  return [
    `latest boot: ${latest.number} at line ${latest.line}, ${causeOf(latest)}`,
    ...(boots.length > 1 ? [`boot causes: ${causes.join(", ")}`] : []),
    ...(loop ? [loop] : []),
  ];
}

/** With an ELF, each crash shows its innermost frames. */
function crashSection({ kinds, kindCount }: DigestOptions): Section {
  return {
    items: kinds.map(({ crash, repeats }) =>
      describeCrash(crash, { maxFrames: crash.decoding.hasElf ? FRAMES_PER_CRASH : 0, repeats })
    ),
    leftOut: (count) =>
      `${plural(count + kindCount - kinds.length, "more kind")} of crash: see get_crash_report`,
  };
}

function mostFrequentFirst(kinds: Iterable<Kind>): Kind[] {
  return [...kinds].sort((a, b) => b.similar.count - a.similar.count);
}

/** The commonest and the rarest in turn, so that a list that is cut keeps both ends. */
function fromBothEnds(kinds: readonly Kind[]): Kind[] {
  return kinds.map((_, index) => kinds[index % 2 ? kinds.length - (index + 1) / 2 : index / 2]);
}

/** The commonest first. The lines of a dump are no news beside the crash itself. */
function kindsOutside(crashes: readonly Crash[], { kinds }: KindTable): Kind[] {
  const inCrash = crashLinesOf(crashes);
  return mostFrequentFirst(kinds.values())
    .filter((kind) => !inCrash(kind.firstLine) || !inCrash(kind.lastLine));
}

function problemSection(level: Problem, table: KindTable, crashes: readonly Crash[]): Section {
  const kinds = kindsOutside(crashes, table);
  const unlisted = table.unlisted === 0
    ? ""
    : `, and ${
      plural(table.unlisted, "line")
    } of yet other kinds, from line ${table.firstUnlisted}`;
  const lines = kinds.reduce((sum, kind) => sum + kind.similar.count, 0);
  const mayBeCut = kinds.length > 2 * NOISIEST_KINDS;
  return {
    heading: `${level}s: ${lines} in ${plural(kinds.length, "kind")}${unlisted}`,
    items: (mayBeCut ? fromBothEnds(kinds) : kinds).map((kind) => [describeKind(kind)]),
    leftOut: (count) => `${plural(count, "more kind")}: use get_recent_logs with level=${level}`,
  };
}

/** What falls comes first, since a leak shows as free memory that falls. */
function trendSection({ error, warning, ordinary }: Digest, crashes: readonly Crash[]): Section {
  const trends = mostFrequentFirst(
    [error, warning, ordinary].flatMap((table) => kindsOutside(crashes, table)),
  )
    .flatMap(({ course }) => course?.trends() ?? []).sort((a, b) => +a.rises - +b.rises);
  const more = Math.max(0, trends.length - MAX_TRENDS);
  return {
    heading: `steady trends${
      more > 0 ? `, ${MAX_TRENDS} of ${trends.length}` : ""
    } (query_serial_logs value= measures one):`,
    items: trends.slice(0, MAX_TRENDS).map(({ text, rises, lines }) => [
      quoted(shorten(text, MAX_TREND_BYTES), `${lines.join("-")} ${rises ? "rises" : "falls"}`),
    ]),
    leftOut: (count) => `${count} more`,
  };
}

function noiseSection(table: KindTable, crashes: readonly Crash[]): Section {
  const { unlisted } = table;
  const noisiest = kindsOutside(crashes, table).slice(0, NOISIEST_KINDS);
  return {
    heading: unlisted > 0 ? `noisiest (${plural(unlisted, "line")} not counted):` : "noisiest:",
    items: noisiest.filter((kind) => kind.similar.count > 1).map((kind) => [describeKind(kind)]),
    leftOut: (count) => `${count} more`,
  };
}

/** Reply lines: boots and their causes, a loop, crashes, errors, warnings and the noisiest lines. */
export function describeDigest(digest: Digest, options: DigestOptions): string[] {
  const { firstLine, lastLine } = digest;
  const { boots, crashes, earlierCrashes = 0, patternProblem } = options;
  const mayMissBoots = options.recognisesBoots === false && digest.lines > 0;
  const problems = (["error", "warning"] as const)
    .map((level) => problemSection(level, digest[level], crashes));
  const totals = [
    `lines: ${digest.lines}${digest.lines > 0 ? ` (${firstLine} to ${lastLine})` : ""}`,
    `boots: ${mayMissBoots && boots.length === 0 ? "unknown" : boots.length}`,
    crashes.length === 0 && earlierCrashes > 0
      ? `crashes: ${earlierCrashes} in earlier runs, none in this one`
      : `crashes: ${crashes.length}`,
    digest.gaps > 0 && `gaps: ${digest.gaps}`,
    problems[0].items.length === 0 && "errors: 0",
    problems[1].items.length === 0 && "warnings: 0",
  ];
  const head = [
    totals.filter(Boolean).join("  "),
    ...describeBoots(boots),
    ...mayMissBoots ? [UNRECOGNISED_BOOTS] : [],
    ...patternProblem ? [patternProblem] : [],
  ];
  const findings = [crashSection(options), ...problems, trendSection(digest, crashes)];
  const noise = noiseSection(digest.ordinary, crashes);
  const fit = (maxBytes: number): string[] => {
    const kept = Math.min(sizeOf(fitSections([], [noise], Infinity)), maxBytes * NOISE_SHARE);
    const lines = fitSections(head, findings, maxBytes - kept);
    // With many ports there is little room, and a digest that hid its errors would read as clean.
    const headings = problems.flatMap(({ heading, items }) => items.length > 0 ? [heading!] : []);
    if (headings.every((one) => lines.includes(one))) return fitSections(lines, [noise], maxBytes);
    const counts = headings.map((heading) => heading.split(" in ")[0]);
    const brief = [totals[0], ...counts, ...totals.slice(1)].filter(Boolean).join("  ");
    return new Budget(maxBytes).first([shorten(brief, maxBytes - 1), ...head.slice(1)]);
  };
  const usual = fit(Math.min(options.maxBytes, USUAL_BYTES - (options.spentBytes ?? 0)));
  const namesEachError = (lines: string[]): boolean =>
    problems[0].items.every(([line]) => lines.includes(line));
  return [usual, fit(options.maxBytes)].find(namesEachError) ?? usual;
}
