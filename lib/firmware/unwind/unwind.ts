import { type Chain, type ChainFrame, MAX_CHAIN } from "./chain.ts";
import { stackPointersAtFault } from "./cortex_m.ts";
import { type MachineState, wordAt } from "./machine_state.ts";
import type { Program } from "./program.ts";
import { StackWalker } from "./stack_walker.ts";

/** Where stack words go that came with neither addresses nor a stack pointer. */
const MADE_UP_STACK = 0x1000;

/** The calls that led to `state`, or undefined for a processor whose stack cannot be followed. */
export function unwind(program: Program, state: MachineState): Chain | undefined {
  const { pc, sp, msp, psp } = state.registers;
  if (pc === undefined || pc >= 2 ** 32) return undefined;
  if (program.machine === "xtensa") return unwindWindows(pc, state);
  const { numbers } = program;
  if (!numbers) return undefined;
  const hasAddresses = state.memory.length > 0 || !state.bareStack;
  const memory = hasAddresses
    ? state.memory
    : [{ start: sp ?? psp ?? msp ?? MADE_UP_STACK, words: state.bareStack! }];
  const isArm = program.machine === "arm";
  const pointers = isArm ? stackPointersAtFault({ ...state, memory }) : [sp ?? memory[0]?.start];
  const walker = new StackWalker(program, { memory, psp, hasAddresses });
  const chains = (pointers.length > 0 ? pointers : [undefined]).map((pointer) => {
    const named: MachineState["registers"] = { ...state.registers, sp: pointer };
    return walker.chainFrom({
      frame: { address: isArm ? pc - pc % 2 : pc, exact: true },
      registers: new Map(Object.entries(numbers).map(([name, number]) => [number, named[name]])),
      assumed: pointers.length > 1 || !hasAddresses || (sp === undefined && memory.length > 0),
    });
  });
  const merit = ({ frames, end }: Chain): number =>
    frames.filter(({ guess }) => !guess).length + (end === "complete" ? MAX_CHAIN : 0);
  const best = chains.reduce((best, chain) => merit(chain) > merit(best) ? chain : best);
  return { ...best, frames: best.frames.slice(0, MAX_CHAIN) };
}

/** With register windows, a caller's A0 and stack pointer lie 16 bytes below the callee's. */
function unwindWindows(pc: number, { registers, memory }: MachineState): Chain | undefined {
  let { link, sp } = registers;
  if (link === undefined || sp === undefined || memory.length === 0) return undefined;
  // The top two bits of a return address hold the size of the window.
  const inCode = (address: number): number => address & 0x3fffffff | 0x40000000;
  const frames: ChainFrame[] = [{ address: pc >= 2 ** 31 ? inCode(pc) : pc, exact: true }];
  while (link !== 0) {
    if (link === undefined || sp === undefined || frames.length === MAX_CHAIN) {
      return { frames, end: "stack ends" };
    }
    if (link < 2 ** 30) return { frames, end: "broken" };
    const next: (number | undefined)[] = [wordAt(memory, sp - 16), wordAt(memory, sp - 12)];
    if (next[1] !== undefined && next[1] % 16 !== 0) return { frames, end: "broken" };
    frames.push({ address: inCode(link) });
    [link, sp] = next;
  }
  return { frames, end: "complete" };
}
