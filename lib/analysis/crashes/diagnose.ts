import { shorten } from "../../common/text.ts";
import { templateOf } from "../similar_lines.ts";
import type { Diagnosis, Frame, Machine } from "./crash.ts";
import type { CrashFormat, FrameRule, Headline } from "./crash_format.ts";
import { elfHashIn } from "./elf_hash.ts";
import { explainRegisters, hex, type Registers } from "./fault_registers.ts";
import { readMachineState } from "./stack_words.ts";

/** A backtrace whose last pair of addresses is not whole. */
const CUT_BACKTRACE =
  /Backtrace:(?: *0x\w{8}: ?0x\w{8})+(?! *$| *\||(?: *0x\w{8}: ?0x\w{8})) *[0-9a-fx:]/;

const MAX_FRAMES = 64;
const MAX_MESSAGE_BYTES = 300;
const MAX_NAME_BYTES = 200;
/** Any other crash than a trap begins with up to five frames of the code that reports it. */
const FRAMES_IN_SIGNATURE = { trap: 4, other: 8 };

/** `PC : 0x400d2a13`, `epc1=0x40201b3e`, `r14/lr:  0x0001a2c5`, `LR [R14] = 8000f19`, `pc 0x1f0`. */
const REGISTER =
  /(?<![a-z0-9])([a-z][a-z0-9]{1,8})\)?(?: ?[[(]\w+[\])])?(?:\s*[:=]\s*(?:0x)?|\s+0x|\s+(?=[0-9a-f]{8}\b))([0-9a-f]{1,16})\b(?!\.\d)/gi;

/** Registers that only one architecture has. */
const MACHINES: readonly (readonly [register: string, machine: Machine])[] = [
  ["mepc", "riscv"],
  ["exccause", "xtensa"],
  ["xpsr", "arm"],
  ["cfsr", "arm"],
];

function firstMatch(lines: readonly string[], pattern?: RegExp): RegExpExecArray | undefined {
  for (const line of pattern ? lines : []) {
    const match = pattern?.exec(line);
    if (match) return match;
  }
  return undefined;
}

/** The first value of each register counts: a second dump is another core's. */
function readRegisters(lines: readonly string[], formats: readonly CrashFormat[]): Registers {
  const registers = new Map<string, bigint>();
  for (const [name, pattern, radix] of formats.flatMap((format) => format.registers ?? [])) {
    const digits = firstMatch(lines, pattern)?.[1];
    // C's %p prints a null pointer as (nil).
    if (digits === "(nil)") registers.set(name, 0n);
    else if (digits) registers.set(name, BigInt(radix === 10 ? digits : `0x${digits}`));
  }
  for (const [, name, digits] of lines.join("\n;").matchAll(REGISTER)) {
    const key = name.toLowerCase();
    // A handler's own LR holds EXC_RETURN. The stacked one may follow.
    const isHandlers = key === "lr" && (registers.get(key) ?? 0n) >> 8n === 0xffffffn;
    if (!registers.has(key) || isHandlers) registers.set(key, BigInt(`0x${digits}`));
  }
  return registers;
}

function frameOf(groups: Record<string, string | undefined>, rule: FrameRule): Frame {
  const frame: Frame = {};
  if (groups.address) {
    frame.address = hex(BigInt(`0x${groups.address}`));
    frame.kind = rule.kind ?? "exact";
  }
  if (groups.function) frame.function = shorten(groups.function, MAX_NAME_BYTES);
  if (groups.file) frame.file = shorten(groups.file, MAX_NAME_BYTES);
  if (groups.line) frame.line = Number(groups.line);
  if (rule.label) frame.register = rule.label;
  return frame;
}

function framesByRule(rule: FrameRule, lines: readonly string[], registers: Registers): Frame[] {
  const { pattern, within, after, until } = rule;
  if (!pattern) {
    if (within && !firstMatch(lines, within)) return [];
    const register = rule.registers?.find((name) => registers.has(name));
    const value = register === undefined ? undefined : registers.get(register);
    return value === undefined
      ? []
      : [{ address: hex(value), kind: rule.kind ?? "exact", register }];
  }
  const start = after ? lines.findIndex((line) => after.test(line)) : 0;
  const frames: Frame[] = [];
  for (const line of start < 0 ? [] : lines.slice(start)) {
    if (frames.length > 0 && until?.test(line)) break;
    if (within && !within.test(line)) continue;
    for (const match of line.matchAll(pattern)) frames.push(frameOf(match.groups ?? {}, rule));
  }
  return rule.outermostFirst ? frames.reverse() : frames;
}

function readFrames(format: CrashFormat, lines: readonly string[], registers: Registers): Frame[] {
  const frames: Frame[] = [];
  for (const rule of format.frames) {
    const earlier = new Set(frames.map((frame) => frame.address ?? frame.function));
    const found = framesByRule(rule, lines, registers);
    frames.push(...found.filter((frame) => !earlier.has(frame.address ?? frame.function)));
    if (rule.complete && found.length > 0) break;
  }
  // ESP-IDF steps every frame back by one call instruction, the faulting one too.
  const [top] = frames;
  const pc = registers.get("pc");
  if (top?.address && pc === BigInt(top.address) + 3n) top.lookup = hex(pc);
  return frames;
}

function readMessage(
  lines: readonly string[],
  { message, messageFollows, quotes = [] }: CrashFormat,
  headlineAt: number,
): string {
  const found = message ? lines.findIndex((line) => message.test(line)) : -1;
  const index = found < 0 ? headlineAt : found;
  const count = messageFollows?.test(lines[index]) ? 2 : 1;
  const main = lines.slice(index, index + count).join(" ");
  const record = lines.join("\n");
  const more = quotes.map((pattern) => pattern.exec(record))
    .map((match) => (match?.groups?.quote ?? match?.[0] ?? "").trim())
    .filter((quote) => !main.includes(quote));
  return shorten([main, ...new Set(more)].join(" … "), MAX_MESSAGE_BYTES);
}

/** Joins what a terminal has wrapped. The first of the pieces keeps its index. */
function unwrap(lines: readonly string[], { wrapped }: CrashFormat): readonly string[] {
  if (!wrapped) return lines;
  const joined: string[] = [];
  let open = -1;
  for (const line of lines) {
    const goesOn = open >= 0 && wrapped.rest.test(line) && wrapped.start.test(joined[open]);
    if (goesOn) joined[open] += line;
    else open = joined.length;
    joined.push(goesOn ? "" : line);
  }
  return joined;
}

/** Reads a record. The first format and the first headline are those of line `headlineAt`. */
export function diagnose(
  printed: readonly string[],
  formats: readonly CrashFormat[],
  headlines: readonly Headline[],
  headlineAt: number,
): Diagnosis {
  const [format] = formats;
  const whole = formats.reduce(unwrap, printed);
  const { lines, gap } = format.mend?.(whole) ?? { lines: whole };
  const fatal = headlines.some((headline) => !headline.survivable) ||
    formats.some((each) => firstMatch(whole, each.fatal));
  const stated = fatal && headlineAt > 0 ? headlines[0].causeAfterReason : undefined;
  const registers = readRegisters(lines, formats);
  const exact = format.causes?.find(([pattern]) => firstMatch(lines, pattern));
  const trap = exact ? exact[2] === "trap" : headlines[0].trap && !stated;
  const kind = exact?.[1] ?? stated ?? headlines[0].cause;
  const details = new Set([
    ...(format.details ?? []).filter(([pattern]) => firstMatch(lines, pattern)).map((row) =>
      row[1]
    ),
    ...(trap ? explainRegisters(registers) : []),
  ].filter((words) => !words.endsWith(kind)));
  // A format that handed over leaves the registers to the one that printed them.
  const frames = formats.flatMap((each) =>
    readFrames(each, lines, registers).filter((frame) => each === formats.at(-1) || !frame.register)
  ).slice(0, MAX_FRAMES);
  const message = readMessage(lines, format, stated ? 0 : headlineAt);
  const places = frames.filter((frame) => frame.kind !== "guess").slice(
    0,
    FRAMES_IN_SIGNATURE[trap ? "trap" : "other"],
  )
    .map((frame) => frame.address ?? `${frame.function}@${frame.file}:${frame.line}`);
  const machine = format.machine ?? MACHINES.find(([name]) => registers.has(name))?.[1];
  const elfHash = elfHashIn(lines.join("\n"));
  const state = frames.some((frame) => frame.register) && readMachineState(lines, registers);
  return {
    platform: formats.find((each) => !each.isFallback)?.platform ?? format.platform,
    fatal,
    cause: details.size > 0 ? `${kind}: ${[...details].join("; ")}` : kind,
    message,
    frames,
    corrupted: lines.some((line) => line.includes("<-CORRUPTED")),
    ...(gap && { gap }),
    ...(firstMatch(lines, CUT_BACKTRACE) &&
      { gap: "The backtrace is cut off in an address, so its outer frames are missing." }),
    ...(state && { state }),
    ...(machine && { machine }),
    ...(elfHash && { elfHash }),
    // Where there are frames, the headline adds only noise: the core, a cut-off line before it.
    signature: [kind, ...places, places.length && !format.message ? "" : templateOf(message)]
      .join(" "),
  };
}
