/** The two forms of an ESP-IDF core dump's body. */
import { ByteReader } from "../byte_reader.ts";
import type { MachineState } from "../unwind/machine_state.ts";

export type Architecture = "xtensa" | "riscv";

export interface Segment {
  start: number;
  data: ByteReader;
}

export interface SavedTask {
  /** The address of its FreeRTOS task control block. */
  handle: number;
  registers: MachineState["registers"];
}

export interface Contents {
  /** The task that crashed comes first. */
  tasks: SavedTask[];
  segments: Segment[];
  reason?: string;
  elfHash?: string;
}

const PT_LOAD = 1;
const PT_NOTE = 4;
const NOTE = { registers: 1, crashedTask: 677, reason: 679, version: 8266 };
/** Offsets in a `prstatus` note. */
const PRSTATUS = { handle: 24, registers: 72 };

/** Which word holds each register. */
type Layout = Record<string, number>;

const RISCV: Layout = { pc: 0, link: 1, sp: 2, fp: 8, argument: 10 };
const IN_NOTE: Record<Architecture, Layout> = {
  riscv: RISCV,
  xtensa: { pc: 0, link: 64, sp: 65, argument: 66 },
};
/** In the frame that an interrupt or an exception saves on the stack. */
const IN_FRAME: Record<Architecture, Layout> = {
  riscv: { ...RISCV, mcause: 34, mtval: 35 },
  xtensa: { pc: 1, link: 3, sp: 4, argument: 5, exccause: 20, excvaddr: 21 },
};
/** An Xtensa task that yields saves a shorter frame, whose first word is 0. */
const IN_YIELD_FRAME: Layout = { pc: 1, link: 4, sp: 5 };

function take(reader: ByteReader, length: number): ByteReader {
  const start = reader.skip(length);
  reader.position += -length & 3;
  return new ByteReader(reader.bytes.subarray(start, start + length), true);
}

function registersIn(data: ByteReader, layout: Layout, offset = 0): SavedTask["registers"] {
  const present = Object.entries(layout).filter(([, word]) => offset + 4 * word + 4 <= data.end);
  return Object.fromEntries(
    present.map(([name, word]) => [name, data.at(offset + 4 * word).uint(4)]),
  );
}

function registersOnStack(stack: ByteReader, architecture: Architecture): SavedTask["registers"] {
  const yielded = architecture === "xtensa" && stack.end >= 4 && stack.at(0).uint(4) === 0;
  return registersIn(stack, yielded ? IN_YIELD_FRAME : IN_FRAME[architecture]);
}

export function readBinaryForm(
  body: ByteReader,
  architecture: Architecture,
  counts: { tasks: number; blockBytes: number; segments: number },
): Contents {
  const contents: Contents = { tasks: [], segments: [] };
  for (let index = 0; index < counts.tasks && !body.done; index++) {
    const [handle, top, end] = [body.uint(4), body.uint(4), body.uint(4)];
    const block = take(body, counts.blockBytes);
    const stack = take(body, Math.abs(end - top));
    contents.segments.push({ start: handle, data: block }, { start: top, data: stack });
    contents.tasks.push({ handle, registers: registersOnStack(stack, architecture) });
  }
  for (let index = 0; index < counts.segments && !body.done; index++) {
    contents.segments.push({ start: body.uint(4), data: take(body, body.uint(4)) });
  }
  return contents;
}

export function readElfForm(body: ByteReader, architecture: Architecture): Contents {
  const file = take(body, body.end - body.position);
  const contents: Contents = { tasks: [], segments: [] };
  const table = file.at(28).uint(4);
  let crashed: number | undefined;
  for (let index = 0; index < file.at(44).uint(2); index++) {
    const entry = file.at(table + 32 * index);
    const [type, offset, start, , size] = Array.from({ length: 5 }, () => entry.uint(4));
    const data = take(file.at(offset), size);
    if (type === PT_LOAD) contents.segments.push({ start, data });
    while (type === PT_NOTE && !data.done) {
      const [nameBytes, noteBytes, kind] = [data.uint(4), data.uint(4), data.uint(4)];
      take(data, nameBytes);
      const note = take(data, noteBytes);
      if (kind === NOTE.reason) contents.reason = note.stringAt(0);
      if (kind === NOTE.version) contents.elfHash = note.stringAt(4, 64);
      if (kind === NOTE.crashedTask) crashed = note.uint(4);
      if (kind !== NOTE.registers) continue;
      contents.tasks.push({
        handle: note.at(PRSTATUS.handle).uint(4),
        registers: registersIn(note, IN_NOTE[architecture], PRSTATUS.registers),
      });
    }
  }
  contents.tasks.sort((a, b) => Number(b.handle === crashed) - Number(a.handle === crashed));
  // The cause of the trap is in the frame that the saved stack begins with.
  const [first] = contents.tasks;
  const stack = segmentAt(contents.segments, first?.registers.sp);
  const saved = stack && registersOnStack(stack.data, architecture);
  if (saved && saved.sp === first.registers.sp) first.registers = { ...saved, ...first.registers };
  return contents;
}

/** An empty stack's pointer lies at the very end of its segment. */
export function segmentAt(segments: readonly Segment[], address = -1): Segment | undefined {
  return segments.find(({ start, data }) => start <= address && address < start + data.end) ??
    segments.find(({ start, data }) => address === start + data.end);
}
