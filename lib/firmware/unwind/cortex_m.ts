/** The frame that a Cortex-M pushes when it takes an exception. */
import { type MachineState, type MemoryRun, runAt, wordAt } from "./machine_state.ts";

const OFFSET = { link: 20, pc: 24, xpsr: 28 };
const BYTES = { basic: 32, withFloats: 104, secureState: 40 };
/** Bits of EXC_RETURN. The last two are clear when the frame has more in it. */
const [ON_PROCESS_STACK, NO_FLOATS, NO_SECURE_STATE] = [0x04, 0x10, 0x20];
/** In the stacked xPSR: a word was added to align the frame. */
const PADDED = 0x200;

/** Reset leaves all bits of LR set, which is no exception. */
export function isExceptionReturn(address: number): boolean {
  return address >= 0xffffff80 && address !== 0xffffffff;
}

function frameSizes(excReturn: number | undefined, xpsr: number = 0): number[] {
  const sizes = excReturn === undefined || !isExceptionReturn(excReturn)
    ? [BYTES.basic, BYTES.withFloats]
    : [excReturn & NO_FLOATS ? BYTES.basic : BYTES.withFloats];
  return sizes.map((size) => size + (xpsr & PADDED ? 4 : 0));
}

/** The registers of the code that a handler has interrupted, if the dump has its frame. */
export function interrupted(
  memory: readonly MemoryRun[],
  excReturn: number,
  stacks: { sp?: number; psp?: number },
): { pc: number; link?: number; sp: number } | undefined {
  const top = excReturn & ON_PROCESS_STACK ? stacks.psp : stacks.sp;
  if (top === undefined) return undefined;
  const frame = top + (excReturn & NO_SECURE_STATE ? 0 : BYTES.secureState);
  const [link, pc, xpsr] = Object.values(OFFSET).map((offset) => wordAt(memory, frame + offset));
  if (pc === undefined || xpsr === undefined) return undefined;
  return { pc, link, sp: frame + frameSizes(excReturn, xpsr)[0] };
}

/**
 * Where the stack pointer was at the fault. Handlers print the address of the exception frame, or
 * the address above it, or neither, so a dump may leave several to try.
 */
export function stackPointersAtFault({ registers, memory }: MachineState): number[] {
  const { pc, link, sp, msp, psp, xpsr, excReturn } = registers;
  const frame = memory.flatMap(({ start, words }) => words.map((_, index) => start + 4 * index))
    .findLast((at) =>
      wordAt(memory, at + OFFSET.pc) === pc && wordAt(memory, at + OFFSET.link) === link
    );
  if (frame !== undefined) {
    const above = frameSizes(excReturn, wordAt(memory, frame + OFFSET.xpsr) ?? xpsr)
      .map((size) => frame + size);
    return sp !== undefined && above.includes(sp) ? [sp] : above;
  }
  const banked = excReturn === undefined ? [psp, msp] : [excReturn & ON_PROCESS_STACK ? psp : msp];
  const printed = [sp, ...banked].filter((pointer) => pointer !== undefined);
  const covered = printed.find((pointer) => runAt(memory, pointer));
  if (covered !== undefined) return [covered];
  const above = printed
    .flatMap((pointer) => frameSizes(excReturn, xpsr).map((size) => pointer + size))
    .filter((pointer) => runAt(memory, pointer));
  if (above.length > 0) return above;
  return printed.length > 0 ? [printed[0]] : memory.slice(0, 1).map(({ start }) => start);
}
