import type { Task } from "../../firmware/core_dump/core_dump.ts";
import type { LoadedFirmware } from "../../firmware/firmware_files.ts";
import type { Firmware } from "../../firmware/firmware.ts";
import { type CallChain, callChainOf, type ChainLink, taskChainOf } from "./call_chain.ts";
import type { Crash, Frame } from "./crash.ts";

/** The firmware's ELF, why it could not be read, or undefined when none is set. */
export type Symbols = LoadedFirmware | undefined;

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
  remark?: ChainLink["remark"];
  /** The names are device text, and not from the ELF. */
  printed?: boolean;
}

/** A task in a core dump. */
export interface DecodedTask extends Pick<Task, "name" | "stack"> {
  /** None for the task that crashed, whose frames are the crash's. */
  frames: ResolvedFrame[];
}

/** A crash's frames as one ELF names them. Plain data, so that another process can work it out. */
export interface Decoding {
  frames: ResolvedFrame[];
  /** The task that crashed comes first. */
  tasks?: DecodedTask[];
  /** Why the frames have no source lines, may have wrong ones, or stop early. */
  note?: string;
  /** Why the ELF may be of another build. */
  doubt?: string;
  /** Whether an ELF was at hand. */
  hasElf?: boolean;
  /** When the ELF was written. Absent if it gave no names, or its hash proves it the right one. */
  built?: number;
}

export interface DecodedCrash extends Crash {
  decoding: Decoding;
}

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

function asPrinted({ kind, lookup: _lookup, ...frame }: ChainLink): ResolvedFrame {
  return {
    ...frame,
    ...(kind === "guess" && { guess: true }),
    ...(!frame.address && { printed: true }),
  };
}

function lookUp(frame: ChainLink, firmware: Firmware): ResolvedFrame[] {
  if (!frame.address) return [asPrinted(frame)];
  const address = instructionOf(frame, firmware.machine);
  const isCode = address >= 0n && firmware.isCode(address);
  if (frame.kind === "guess" && !(isCode && firmware.followsCall(BigInt(frame.address)))) return [];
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

export function decodeCrash(crash: Crash, symbols: Symbols): DecodedCrash {
  const hasElf = symbols !== undefined && "firmware" in symbols;
  return { ...crash, decoding: { ...resolveFrames(crash, symbols), hasElf } };
}

export function resolveFrames(crash: Crash, symbols: Symbols): Decoding {
  if (crash.brief) return { frames: [], note: "Its lines are no longer stored." };
  const usable = crash.frames.filter((frame) => !holdsNoAddress(frame));
  const raw = (note?: string): Decoding => ({
    frames: usable.map(asPrinted),
    ...tasksOf(crash, () => []),
    ...(note && { note }),
  });
  if (!usable.some((frame) => frame.address) && !crash.coreDump) return raw();
  if (!symbols) return raw(NO_ELF);
  if ("problem" in symbols) return raw(`No source lines: ${symbols.problem}`);
  const { firmware, built } = symbols;
  const reason = mismatch(crash, firmware);
  if (reason) return raw(`No source lines: ${reason}. Use the ELF of the flashed build.`);
  const named = ({ frames }: CallChain): ResolvedFrame[] =>
    frames.flatMap((frame) => lookUp(frame, firmware));
  const chain: CallChain = callChainOf(crash, firmware) ?? { frames: usable };
  const frames = named(chain);
  const note = firmware.note ?? noteOnGaps(frames) ?? chain.note;
  return {
    frames,
    ...tasksOf(crash, (task) => named(taskChainOf(crash.coreDump!, task, firmware))),
    ...(note && { note }),
    ...(!crash.elfHash && built !== undefined && { built }),
  };
}

function tasksOf(
  { coreDump }: Crash,
  framesOf: (task: Task) => ResolvedFrame[],
): Pick<Decoding, "tasks"> {
  const tasks = coreDump?.tasks.map((task, index) => ({
    name: task.name,
    ...(task.stack && { stack: task.stack }),
    frames: index === 0 ? [] : framesOf(task),
  }));
  return tasks ? { tasks } : {};
}
