import { escapeControls, plural, shorten } from "../../common/text.ts";
import type { Firmware } from "../../firmware/firmware.ts";
import { quoted } from "../line.ts";
import type { Crash, Frame } from "./crash.ts";

/** The firmware's ELF, why it could not be read, or undefined when none is set. */
export type Symbols = { firmware: Firmware } | { problem: string } | undefined;

/** Plain data, safe for JSON. */
export interface ResolvedFrame {
  /** As the firmware printed it. */
  address?: string;
  register?: string;
  function?: string;
  file?: string;
  line?: number;
  /** This function was inlined into that of the next frame. */
  inlined?: boolean;
  /** Found by a scan of the stack, so it may be a leftover of an earlier call. */
  guess?: boolean;
  /** The names are device text, and not from the ELF. */
  printed?: boolean;
}

const MAX_NAME_BYTES = 200;
const NO_ELF = "For functions and source lines, pass `elf` to get_crash_report or set SERIAL_ELF.";

/** The address of the instruction that a frame stands for. */
function instructionOf(frame: Frame, machine: string): bigint {
  let address = BigInt(frame.lookup ?? frame.address ?? 0);
  if (machine === "arm") address &= ~1n;
  if (frame.kind === "exact") return address;
  // A windowed call keeps its window size in the top two bits of the return address.
  if (machine === "xtensa" && frame.kind === "return") {
    address = address & 0x3fffffffn | 0x40000000n;
  }
  return address - 1n;
}

/** Arm marks a return from an exception with 0xffffffxx, and a register that is 0 was never set. */
function holdsNoAddress({ address, kind }: Frame): boolean {
  return kind === "return" && /^0x(?:0+|ffffff..)$/.test(address ?? "");
}

function asPrinted({ kind, lookup: _lookup, ...frame }: Frame): ResolvedFrame {
  return {
    ...frame,
    ...(kind === "guess" && { guess: true }),
    ...(!frame.address && { printed: true }),
  };
}

function lookUp(frame: Frame, firmware: Firmware): ResolvedFrame[] {
  if (!frame.address) return [asPrinted(frame)];
  const address = instructionOf(frame, firmware.machine);
  const isCode = address >= 0n && firmware.isCode(address);
  if (frame.kind === "guess" && !isCode) return [];
  const places = isCode ? firmware.locate(address) : [];
  if (places.length === 0) return [asPrinted(frame)];
  return places.map((place, index) => ({
    ...asPrinted(frame),
    ...place,
    ...(index < places.length - 1 && { inlined: true }),
  }));
}

/** Why this ELF must not be used for this crash: a wrong line is worse than none. */
function mismatch(crash: Crash, firmware: Firmware): string | undefined {
  if (crash.machine && crash.machine !== firmware.machine) {
    return `the ELF is for ${firmware.machine}, but this crash is from ${crash.machine}`;
  }
  if (crash.elfHash && !firmware.sha256().startsWith(crash.elfHash)) {
    const hash = firmware.sha256().slice(0, crash.elfHash.length);
    return `the ELF's SHA-256 (${hash}) does not match the firmware's (${crash.elfHash})`;
  }
  return undefined;
}

function noteOnGaps(frames: readonly ResolvedFrame[]): string | undefined {
  const fromElf = frames.filter((frame) => frame.address);
  if (fromElf.some((frame) => frame.line)) return undefined;
  return fromElf.some((frame) => frame.function)
    ? "No source lines: the ELF has no debug information for these addresses. Build with -g."
    : "No source lines: these addresses are not in the ELF. They lie in ROM, or in another build.";
}

export function resolveFrames(
  crash: Crash,
  symbols: Symbols,
): { frames: ResolvedFrame[]; note?: string } {
  const usable = crash.frames.filter((frame) => !holdsNoAddress(frame));
  const raw = usable.map(asPrinted);
  if (!usable.some((frame) => frame.address)) return { frames: raw };
  if (!symbols) return { frames: raw, note: NO_ELF };
  if ("problem" in symbols) return { frames: raw, note: `No source lines: ${symbols.problem}` };
  const reason = mismatch(crash, symbols.firmware);
  if (reason) {
    return { frames: raw, note: `No source lines: ${reason}. Use the ELF of the flashed build.` };
  }
  const frames = usable.flatMap((frame) => lookUp(frame, symbols.firmware));
  const note = symbols.firmware.note ?? noteOnGaps(frames);
  return note ? { frames, note } : { frames };
}

function describeFrame(frame: ResolvedFrame, index: number): string {
  const name = frame.function && shorten(frame.function, MAX_NAME_BYTES);
  const place = frame.file && (frame.line ? `${frame.file}:${frame.line}` : frame.file);
  const where = escapeControls([name, place].filter(Boolean).join(" at "));
  const marks = [frame.register, frame.inlined && "inlined", frame.guess && "guess"].filter(
    Boolean,
  );
  const mark = marks.length > 0 ? ` (${marks.join(", ")})` : "";
  if (frame.printed) return quoted(where, `#${index}${mark}`);
  return `#${index} ${frame.address}${where && ` ${where}`}${mark}`;
}

/** Reply lines: the cause in words, the device's message, the innermost frames, and notes. */
export function describeCrash(
  crash: Crash,
  symbols: Symbols,
  options: { maxFrames: number; repeats?: number },
): string[] {
  const { maxFrames, repeats = 1 } = options;
  const facts = [
    crash.platform,
    !crash.fatal && "not fatal",
    crash.boot > 0 && `boot ${crash.boot}`,
    `line ${crash.firstLine}`,
    repeats > 1 && `seen ${repeats} times`,
  ].filter(Boolean);
  const lines = [`crash ${crash.number} (${facts.join(", ")}): ${crash.cause}`];
  if (crash.message) lines.push(quoted(crash.message));
  if (maxFrames === 0) return lines;

  const { frames, note } = resolveFrames(crash, symbols);
  const shown = frames.slice(0, maxFrames);
  lines.push(...shown.map(describeFrame));
  if (frames.length > shown.length) lines.push(plural(frames.length - shown.length, "more frame"));
  if (shown.some((frame) => frame.guess)) {
    lines.push(
      "A guess is a code address found on the stack. It may be left from an earlier call.",
    );
  }
  if (crash.corrupted) {
    lines.push("The backtrace is corrupted: it stops early, and may end wrongly.");
  }
  if (note) lines.push(note);
  return lines;
}
