/** By lower-case name. */
export type Registers = ReadonlyMap<string, bigint>;

/** A field of a struct or an element of an array, reached through a null pointer, lies below this. */
const NULL_PAGE = 0x1000n;

export function hex(value: bigint): string {
  return `0x${value.toString(16).padStart(8, "0")}`;
}

/** Arm v7-M and v8-M. The low byte is MMFSR, the next BFSR, and the high half UFSR. */
const CFSR_BITS: Record<number, string> = {
  0: "instruction fetch from protected or non-executable memory (IACCVIOL)",
  1: "data access to protected memory (DACCVIOL)",
  3: "protection fault while returning from an exception (MUNSTKERR)",
  4: "protection fault while stacking, likely a stack overflow (MSTKERR)",
  5: "protection fault while saving floating-point state (MLSPERR)",
  8: "bus error on an instruction fetch (IBUSERR)",
  9: "precise data bus error (PRECISERR)",
  10: "imprecise data bus error, so the PC is past the bad write (IMPRECISERR)",
  11: "bus error while returning from an exception (UNSTKERR)",
  12: "bus error while stacking, likely a stack overflow (STKERR)",
  13: "bus error while saving floating-point state (LSPERR)",
  16: "undefined instruction (UNDEFINSTR)",
  17: "invalid state, likely a call through a bad function pointer (INVSTATE)",
  18: "invalid exception return (INVPC)",
  19: "no coprocessor, likely the FPU is off (NOCP)",
  20: "stack overflow (STKOF)",
  24: "unaligned access (UNALIGNED)",
  25: "divide by zero (DIVBYZERO)",
};
const MMFAR_VALID = 7;
const BFAR_VALID = 15;

const HFSR_BITS: Record<number, string> = {
  1: "bus error reading the vector table (VECTTBL)",
  30: "escalated from a configurable fault (FORCED)",
  31: "breakpoint with no debugger (DEBUGEVT)",
};

/** Arm v8-M with TrustZone. */
const SFSR_BITS: Record<number, string> = {
  0: "call into secure code at no entry point (INVEP)",
  1: "invalid integrity signature on an exception return (INVIS)",
  2: "invalid exception return (INVER)",
  3: "attribution violation, a non-secure access to secure memory (AUVIOL)",
  4: "branch from secure to non-secure code without BXNS (INVTRAN)",
  5: "security fault while saving floating-point state (LSPERR)",
  7: "security fault in lazy floating-point state (LSERR)",
};
const SFAR_VALID = 6;

/** AArch64, by the exception class in ESR. */
const ESR_CLASSES: readonly (readonly [classes: number[], ...Trap])[] = [
  [[0x00], "undefined instruction"],
  [[0x20, 0x21], "instruction abort, a jump to a bad address", true],
  [[0x22, 0x26], "misaligned PC or stack pointer"],
  [[0x24, 0x25], "data abort, a bad memory access", true],
  [[0x2f], "asynchronous bus error (SError)"],
];

/** Words, and whether the address register holds the address that failed. */
type Trap = readonly [words: string, hasAddress?: true];

export const XTENSA_CAUSES: Record<number, readonly [name: string, ...Trap]> = {
  0: ["IllegalInstruction", "illegal instruction"],
  2: ["InstructionFetchError", "instruction fetch failed", true],
  3: ["LoadStoreError", "load or store that this memory does not support", true],
  6: ["IntegerDivideByZero", "integer divide by zero"],
  8: ["Privileged", "privileged instruction"],
  9: ["LoadStoreAlignment", "unaligned load or store", true],
  20: ["InstrFetchProhibited", "jump to an invalid address", true],
  28: ["LoadProhibited", "load (read) from an invalid address", true],
  29: ["StoreProhibited", "store (write) to an invalid address", true],
};

export const RISCV_CAUSES: Record<number, readonly [name: string, ...Trap]> = {
  0: ["Instruction address misaligned", "jump to a misaligned address", true],
  1: ["Instruction access fault", "jump to an invalid address", true],
  2: ["Illegal instruction", "illegal instruction"],
  3: ["Breakpoint", "breakpoint or watchpoint"],
  4: ["Load address misaligned", "unaligned load", true],
  5: ["Load access fault", "load (read) from an invalid address", true],
  6: ["Store address misaligned", "unaligned store", true],
  7: ["Store access fault", "store (write) to an invalid address", true],
  12: ["Instruction page fault", "jump to an unmapped address", true],
  13: ["Load page fault", "load (read) from an unmapped address", true],
  15: ["Store page fault", "store (write) to an unmapped address", true],
};

/** A RISC-V core with a CLIC keeps its earlier mode and level in these bits of MCAUSE. */
const CLIC_STATE = 0x7fff0000n;

const NUMBERED_CAUSES = [
  { register: "exccause", address: "excvaddr", causes: XTENSA_CAUSES },
  { register: "scause", address: "stval", causes: RISCV_CAUSES },
  { register: "mcause", address: "mtval", causes: RISCV_CAUSES },
];

function isSet(value: bigint, bit: number): boolean {
  return ((value >> BigInt(bit)) & 1n) === 1n;
}

function wordsOfBits(value: bigint, table: Record<number, string>): string[] {
  return Object.entries(table).filter(([bit]) => isSet(value, Number(bit))).map((row) => row[1]);
}

function explainAddress(address: bigint | undefined): string[] {
  if (address === undefined) return [];
  return [`address ${hex(address)}${address < NULL_PAGE ? ", likely a null pointer" : ""}`];
}

function explainCortexM(registers: Registers): string[] {
  const part = (name: string): bigint => registers.get(name) ?? 0n;
  const status = registers.get("cfsr") ??
    part("mmfsr") | part("mfsr") | part("bfsr") << 8n | part("ufsr") << 16n;
  const faults = wordsOfBits(status, CFSR_BITS);
  return [
    ...faults,
    // The address registers hold leftovers unless their valid bit is set.
    ...explainAddress(isSet(status, BFAR_VALID) ? registers.get("bfar") : undefined),
    ...explainAddress(
      isSet(status, MMFAR_VALID) ? registers.get("mmfar") ?? registers.get("mmar") : undefined,
    ),
    ...wordsOfBits(part("sfsr"), SFSR_BITS),
    ...explainAddress(isSet(part("sfsr"), SFAR_VALID) ? registers.get("sfar") : undefined),
    ...wordsOfBits(part("hfsr"), HFSR_BITS),
  ];
}

function explainAArch64(registers: Registers): string[] {
  const syndrome = registers.get("esr_el");
  const [, words, hasAddress] =
    ESR_CLASSES.find(([classes]) => syndrome && classes.includes(Number(syndrome >> 26n & 63n))) ??
      [];
  return words ? [words, ...explainAddress(hasAddress && registers.get("far_el"))] : [];
}

/** What the fault registers say, in words. `fault_address` is one that the dump vouches for. */
export function explainRegisters(registers: Registers): string[] {
  const words = [
    ...explainCortexM(registers),
    ...explainAArch64(registers),
    ...explainAddress(registers.get("fault_address")),
  ];
  for (const { register, address, causes } of NUMBERED_CAUSES) {
    const code = registers.get(register);
    if (code === undefined) continue;
    const [name, trap, hasAddress] = causes[Number(code & ~CLIC_STATE)] ?? [];
    words.push(name ? `${trap} (${name})` : `${register.toUpperCase()} ${code}`);
    if (hasAddress) words.push(...explainAddress(registers.get(address)));
  }
  const nullNamed = words.some((each) => each.endsWith("null pointer"));
  if (registers.get("pc") === 0n && !nullNamed) {
    words.push("PC is 0, likely a null function pointer");
  }
  return words;
}
