import { endOf, type MachineState, type MemoryRun } from "../../firmware/unwind/machine_state.ts";
import { anyOf } from "./crash_format.ts";
import type { Registers } from "./fault_registers.ts";

const WORD = "(?:0x)?[0-9a-fA-F]{8}";
/** Whole words only, since a word that was cut off is another number. */
const WORDS = String.raw`((?:[ ,]*${WORD}(?=0x|\b))+)`;
/** `3fc91a40: 0x… 0x…`, `[0x20001f80] = 0x…`, and CmBacktrace's `addr: … data: …`. */
const ADDRESSED = new RegExp(
  String.raw`(?:^|[\s[])(${WORD})(?:\]?\s*[:=]|\]|\s+data:)\s+${WORDS}`,
);
const STACK = "(?:[sS]tack|STACK)";
const BARE = new RegExp(String.raw`^(?:${STACK}\b[^:]*:)?${WORDS}[ ,]*$`);
/** `[sp+4] = …` and `stack[1]: …`, which need no heading. */
const NUMBERED = new RegExp(
  String.raw`^\W*(?:(?:[mp]?sp|[MP]?SP) ?\+ ?\w+\]?|${STACK} ?\[ ?\w+\])\s*[:=]?${WORDS}`,
);
const HEADING = new RegExp(String.raw`^[\W_]*(?:\w+ )?${STACK}(?: ?\w+)?\W*(?:$|[(:@]|at |from )`);

/** A line of stack words or its heading, for a format's `body`. */
export const STACK_LINE: RegExp = anyOf(ADDRESSED, BARE, NUMBERED, HEADING);

/** The registers that unwinding needs besides the frames' own, with their usual spellings. */
const SPELLINGS = {
  sp: ["sp", "r13", "x2"],
  msp: ["msp"],
  psp: ["psp"],
  r7: ["r7"],
  fp: ["fp", "r11", "s0", "x8"],
  xpsr: ["xpsr", "psr"],
  excReturn: ["return", "ret", "excreturn", "excret"],
};

function wordsIn(text: string): number[] {
  return Array.from(text.matchAll(/(?:0x)?([0-9a-f]{8})/gi), ([, digits]) => parseInt(digits, 16));
}

/** The registers and stack words in a record, if it has any that unwinding can use. */
export function readMachineState(
  lines: readonly string[],
  registers: Registers,
): MachineState | undefined {
  const memory: MemoryRun[] = [];
  const bareStack: number[] = [];
  let isBelowHeading = false;
  for (const line of lines) {
    const numbered = NUMBERED.exec(line)?.[1];
    const [, start, words = numbered ?? BARE.exec(line)?.[1]] = ADDRESSED.exec(line) ?? [];
    isBelowHeading = !!numbered || HEADING.test(line) || (isBelowHeading && words !== undefined);
    if (start && words) {
      const [address, last] = [parseInt(start, 16), memory.at(-1)];
      if (last && endOf(last) === address) last.words.push(...wordsIn(words));
      else memory.push({ start: address, words: wordsIn(words) });
    } else if (words && isBelowHeading) {
      bareStack.push(...wordsIn(words));
    }
  }
  const known = Object.entries(SPELLINGS).flatMap(([name, spellings]) => {
    const value = registers.get(spellings.find((each) => registers.has(each)) ?? "");
    return value === undefined ? [] : [[name, Number(value)] as const];
  });
  if (known.length + memory.length + bareStack.length === 0) return undefined;
  return { registers: Object.fromEntries(known), memory, ...(bareStack.length && { bareStack }) };
}
