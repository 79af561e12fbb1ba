import { firstIndex } from "../../common/sorted.ts";
import type { ElfFile } from "../elf_file.ts";
import type { FrameRules } from "./frame_rules.ts";

const SHT_ARM_EXIDX = 0x70000001;
const CANNOT_UNWIND = 1;
const IS_COMPACT = 0x80000000;
const [SP, LR, PC] = [13, 14, 15];
const FINISH = 0xb0;

/** The rules that `.ARM.exidx` and `.ARM.extab` give, as in Arm's exception handling ABI. */
export function armRulesAt(elf: ElfFile, address: number): FrameRules | undefined {
  const section = elf.sections.find(({ type }) => type === SHT_ARM_EXIDX);
  if (!section) return undefined;
  const wordAt = (at: number): number => elf.loadedAt(at).uint(4);
  const pointerAt = (at: number): number => (at + (wordAt(at) << 1 >> 1)) >>> 0;
  const table = Number(section.address);
  const next = firstIndex(section.size >> 3, (entry) => pointerAt(table + 8 * entry) > address);
  let at = table + 8 * next - 4;
  if (next === 0 || wordAt(at) === CANNOT_UNWIND) return undefined;
  if (wordAt(at) < IS_COMPACT) at = pointerAt(at);
  // The first word names a routine. Its number or its address tells where the count of words is.
  const hasRoutine = wordAt(at) < IS_COMPACT;
  if (hasRoutine) at += 4;
  const bytesOf = (word: number): number[] => [24, 16, 8, 0].map((shift) => word >>> shift & 0xff);
  const [first, ...opcodes] = bytesOf(wordAt(at));
  const moreWords = hasRoutine ? first : first === 0x80 ? 0 : opcodes.shift()!;
  for (let word = 1; word <= moreWords; word++) opcodes.push(...bytesOf(wordAt(at + 4 * word)));
  return rulesOf(opcodes);
}

/** Each opcode undoes one step of the function's prologue. */
function rulesOf(opcodes: number[]): FrameRules | undefined {
  const cfa = { register: SP, offset: 0 };
  const slots = new Map<number, number>();
  const next = (): number => opcodes.shift() ?? FINISH;
  const pop = (mask: number): void => {
    for (let register = 0; register <= PC; register++) {
      if (mask >> register & 1) slots.set(register, (cfa.offset += 4) - 4);
    }
  };
  for (let opcode = next(); opcode !== FINISH; opcode = next()) {
    if (opcode < 0x40) cfa.offset += 4 * opcode + 4;
    else if (opcode < 0x80) cfa.offset -= 4 * (opcode & 0x3f) + 4;
    else if (opcode < 0x90) {
      const mask = (opcode & 0xf) << 8 | next();
      if (mask === 0) return undefined;
      pop(mask << 4);
    } else if (opcode < 0xa0 && slots.size === 0) {
      Object.assign(cfa, { register: opcode & 0xf, offset: 0 });
    } else if (opcode >> 4 === 0xa) {
      pop((2 << (opcode & 7)) - 1 << 4 | (opcode & 8 ? 1 << LR : 0));
    } else if (opcode === 0xb1) pop(next());
    else if (opcode === 0xb2) {
      cfa.offset += 0x204;
      for (let scale = 4, byte = 0x80; byte >= 0x80 && opcodes.length > 0; scale *= 128) {
        cfa.offset += ((byte = next()) & 0x7f) * scale;
      }
    } // The rest pop floating-point registers.
    else if (opcode === 0xb3) cfa.offset += 8 * (next() & 0xf) + 12;
    else if (opcode >> 3 === 0xb8 >> 3) cfa.offset += 8 * (opcode & 7) + 12;
    else if (opcode === 0xc8 || opcode === 0xc9) cfa.offset += 8 * (next() & 0xf) + 8;
    else if (opcode >> 3 === 0xd0 >> 3) cfa.offset += 8 * (opcode & 7) + 8;
    else return undefined;
  }
  if (slots.has(SP)) return undefined;
  return {
    cfa,
    // GCC's Thumb code keeps its frame pointer equal to the stack pointer.
    frameSize: cfa.offset,
    saved: new Map([...slots].map(([register, at]) => [register, { offset: at - cfa.offset }])),
    returnColumn: slots.has(PC) ? PC : LR,
    bodyOnly: true,
  };
}
