import { firstIndex } from "../../common/sorted.ts";
import type { CoreDump } from "../../firmware/core_dump/core_dump.ts";
import type { MachineState } from "../../firmware/unwind/machine_state.ts";

export type Machine = "arm" | "riscv" | "xtensa";

/** How an address relates to the code that ran. */
export type AddressKind =
  /** The instruction itself, or a call that the firmware has already stepped back to. */
  | "exact"
  /** Just after a call. */
  | "return"
  /** A word on the stack, which may be a return address. */
  | "guess";

/** One frame as the firmware printed it. Names are device text. */
export interface Frame {
  /** `0x` and at least eight hex digits. */
  address?: string;
  kind?: AddressKind;
  /** The register that held the address, in the server's spelling. */
  register?: string;
  /** The address to look up, where the dump has a better one than `address`. */
  lookup?: string;
  function?: string;
  file?: string;
  line?: number;
}

/** What the lines of one record say. */
export interface Diagnosis {
  platform: string;
  /** False when the board goes on: a Python traceback, a watchdog warning, an oops. */
  fatal: boolean;
  /** The server's words. It holds no device text. */
  cause: string;
  /** Device text: the line that says most. */
  message?: string;
  /** Innermost first. */
  frames: Frame[];
  /** The firmware said that it could not follow the stack to its end. */
  corrupted: boolean;
  /** What is missing from the dump, as a sentence. */
  gap?: string;
  /** The stack words, and the registers that `frames` does not hold. */
  state?: MachineState;
  coreDump?: CoreDump;
  /** Set only when the dump leaves no doubt. */
  machine?: Machine;
  /** The start of the ELF file's SHA-256, as the firmware printed it. */
  elfHash?: string;
  /** Equal for repeats of one crash. */
  signature: string;
}

/** Plain data, safe for JSON. */
export interface Crash extends Diagnosis {
  /** From 1 on each port, through all its stored runs. */
  number: number;
  firstLine: number;
  lastLine: number;
  /** Its last line when it was first reported. It orders crashes, and stays if the dump goes on. */
  reportedAt: number;
  time: number;
  /** The number of the boot that crashed, or 0 before the first boot that was seen. */
  boot: number;
  /** Device text: the start of the record. */
  lines: string[];
  /** The first and the last line of its core dump's base64. */
  encodedLines?: [first: number, last: number];
  /** Its message, frames and lines were dropped to save memory. `Log.crash` reads them again. */
  brief?: true;
}

export function briefOf(crash: Crash): Crash {
  const dropped = { message: undefined, state: undefined, coreDump: undefined };
  return { ...crash, ...dropped, frames: NOTHING, lines: NOTHING, brief: true };
}

/** A brief crash with what was dropped from it, taken from a second reading of its lines. */
export function restored(crash: Crash, { message, state, coreDump, frames, lines }: Crash): Crash {
  return { ...crash, message, state, coreDump, frames, lines, brief: undefined };
}

/** Shared, since a crash loop leaves very many brief crashes. */
const NOTHING: never[] = [];

/** The index of the first of these records, which are in order, that reaches to this line. */
export function firstCrashFrom(crashes: readonly Crash[], line: number): number {
  return firstIndex(crashes.length, (index) => crashes[index].lastLine >= line);
}

export function crashAt(crashes: readonly Crash[], line: number): Crash | undefined {
  const crash = crashes[firstCrashFrom(crashes, line)];
  return crash?.firstLine <= line ? crash : undefined;
}

/** Tells whether a line is part of one of these records. */
export function crashLinesOf(crashes: readonly Crash[]): (line: number) => boolean {
  return (line) => crashAt(crashes, line) !== undefined;
}

/** Repeats of one crash together, oldest first within a group, the latest group first. */
export function groupCrashes(crashes: readonly Crash[]): Crash[][] {
  return [...Map.groupBy(crashes, (crash) => crash.signature).values()]
    .sort((a, b) => b[b.length - 1].number - a[a.length - 1].number);
}
