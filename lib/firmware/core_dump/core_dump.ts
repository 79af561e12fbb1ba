import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { ByteReader } from "../byte_reader.ts";
import type { MachineState, MemoryRun } from "../unwind/machine_state.ts";
import {
  type Architecture,
  type Contents,
  readBinaryForm,
  readElfForm,
  type SavedTask,
  type Segment,
  segmentAt,
} from "./containers.ts";

export interface Task {
  /** Device text. */
  name: string;
  registers: MachineState["registers"];
  /** In bytes, when it stopped. `free` is negative after an overflow. */
  stack?: { used: number; free: number };
}

/** An ESP-IDF core dump. Plain data, safe for JSON. */
export interface CoreDump {
  machine: Architecture;
  /** Device text: what was passed to `abort`. */
  reason?: string;
  elfHash?: string;
  /** The task that crashed comes first. */
  tasks: Task[];
  memory: MemoryRun[];
}

/** By the low half of the version word. Its high half names the chip. */
const VERSIONS: Record<number, { headerWords: number; sha256?: true }> = {
  0x001: { headerWords: 4 },
  0x002: { headerWords: 5 },
  0x003: { headerWords: 6 },
  0x100: { headerWords: 5 },
  0x101: { headerWords: 5, sha256: true },
  0x102: { headerWords: 6 },
  0x103: { headerWords: 6, sha256: true },
  0x104: { headerWords: 3, sha256: true },
};
const FIRST_ELF_VERSION = 0x100;
/** The ESP32, S2 and S3. Every later chip is RISC-V. */
const XTENSA_CHIPS = [0, 2, 9];
const MAX_TASKS = 256;
const MAX_STACK_BYTES = 2 ** 20;
/** In a task control block, the stack's lowest address and the name follow each other from here. */
const STACK_BASE_OFFSET = 48;

/** Reads the lines between the start and the end rule. A problem completes "The core dump …". */
export function readCoreDump(lines: readonly string[]): CoreDump | { problem: string } {
  // Each piece that the board writes is padded by itself.
  const pieces = lines.join("").split(/=+/).map((piece) => Buffer.from(piece, "base64"));
  const bytes = Buffer.concat(pieces);
  if (bytes.length < 24) return { problem: "is cut off" };
  const [length, version, tasks, blockBytes, segments] = [0, 4, 8, 12, 16]
    .map((offset) => bytes.readUInt32LE(offset));
  const form = VERSIONS[version & 0xffff];
  if (!form) return { problem: `is damaged, or of an unknown version (0x${version.toString(16)})` };
  if (bytes.length < length) {
    return { problem: `is incomplete (${bytes.length} of ${length} bytes)` };
  }
  const covered = bytes.subarray(0, Math.max(0, length - (form.sha256 ? 32 : 4)));
  const isIntact = form.sha256
    ? createHash("sha256").update(covered).digest().equals(bytes.subarray(covered.length, length))
    : crc32(covered) === bytes.readUInt32LE(covered.length);
  if (!isIntact) return { problem: "is damaged (its checksum is wrong)" };
  const machine = XTENSA_CHIPS.includes(version >>> 16) ? "xtensa" : "riscv";
  try {
    const body = new ByteReader(covered, true).at(4 * form.headerWords);
    const contents = (version & 0xffff) >= FIRST_ELF_VERSION
      ? readElfForm(body, machine)
      : readBinaryForm(body, machine, {
        tasks,
        blockBytes,
        segments: form.headerWords > 4 ? segments : 0,
      });
    return contents.tasks.length > 0 ? assemble(contents, machine) : { problem: "holds no task" };
  } catch {
    return { problem: "is not laid out as its version says" };
  }
}

function assemble({ tasks, segments, reason, elfHash }: Contents, machine: Architecture): CoreDump {
  const stated = reason?.trim() || abortMessage(tasks[0], segments);
  return {
    machine,
    ...(stated && { reason: stated }),
    ...(/^(?!0+$)[0-9a-f]{6,}$/.test(elfHash ?? "") && { elfHash }),
    tasks: tasks.slice(0, MAX_TASKS).map((task) => describeTask(task, segments)),
    memory: segments.map(({ start, data }) => ({
      start,
      words: Array.from({ length: data.end >> 2 }, (_, index) => data.at(4 * index).uint(4)),
    })),
  };
}

/** The binary form has no place for the reason, but the function that aborts has it as argument. */
function abortMessage({ registers: { argument } }: SavedTask, all: Segment[]): string | undefined {
  const segment = segmentAt(all, argument);
  const text = segment?.data.stringAt(argument! - segment.start);
  return text && /^(?:abort\(\) was|assert failed|\*\*\*ERROR)/.test(text) ? text : undefined;
}

/** The block's layout depends on the build, so its fields are recognised by what they hold. */
function describeTask({ handle, registers }: SavedTask, segments: Segment[]): Task {
  const block = segmentAt(segments, handle);
  const unnamed = { name: `0x${handle.toString(16)}`, registers };
  if (!block) return unnamed;
  const first = handle - block.start;
  const top = block.data.end - first >= 4 ? block.data.at(first).uint(4) : 0;
  // A task that has not run yet has no stack pointer among its registers.
  const stack = segmentAt(segments, registers.sp) ?? segmentAt(segments, top);
  const last = Math.min(block.data.end - 8, first + 2 * STACK_BASE_OFFSET);
  for (let offset = first + STACK_BASE_OFFSET; offset <= last; offset += 4) {
    const base = block.data.at(offset).uint(4);
    const name = block.data.stringAt(offset + 4, 32);
    if (Math.abs(top - base) > MAX_STACK_BYTES || !/^[ -~]+$/.test(name)) continue;
    if (!stack) return { name, registers };
    const end = stack.start + stack.data.end;
    // A crash in an interrupt happens on a stack that is not the task's.
    if (base >= end || top > end) return { name, registers };
    return { name, registers, stack: { used: stack.data.end, free: stack.start - base } };
  }
  return unnamed;
}
