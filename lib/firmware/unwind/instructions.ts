/** Just enough of each instruction set to recognise calls and jumps. */

export interface Branch {
  kind: "call" | "jump" | "trap return";
  /** Absent when it goes through a register. */
  target?: number;
}

export interface Instruction {
  length: number;
  branch?: Branch;
}

/** `read` gives the little-endian value of some bytes of code. */
export type Decoder = (read: (at: number, bytes: number) => number, at: number) => Instruction;

function signed(value: number, bits: number): number {
  return value << 32 - bits >> 32 - bits;
}

function field(value: number, lowest: number, bits: number = 1): number {
  return value >>> lowest & (1 << bits) - 1;
}

function branch(length: number, kind: Branch["kind"], target?: number): Instruction {
  return { length, branch: { kind, target: target === undefined ? undefined : target >>> 0 } };
}

export const thumb: Decoder = (read, at) => {
  const first = read(at, 2);
  if (first >> 11 < 0x1d) {
    if (first >> 11 === 0x1c) return branch(2, "jump", at + 4 + 2 * signed(first, 11));
    if ((first & 0xff87) === 0x4780) return branch(2, "call");
    const isBx = (first & 0xff87) === 0x4700 && field(first, 3, 4) !== 14;
    return isBx ? branch(2, "jump") : { length: 2 };
  }
  const second = read(at + 2, 2);
  // A linker's veneer is `ldr pc, [pc]`.
  if ((first & 0xff7f) === 0xf85f && second >> 12 === 15) return branch(4, "jump");
  if (first >> 11 !== 0x1e || second < 0x8000) return { length: 4 };
  const [sign, j1, j2] = [field(first, 10), field(second, 13), field(second, 11)];
  const low = field(second, 0, 11) << 1;
  if ((second & 0x5000) === 0) {
    const offset = sign << 20 | j2 << 19 | j1 << 18 | field(first, 0, 6) << 12 | low;
    const isConditional = field(first, 7, 3) !== 7;
    return isConditional ? branch(4, "jump", at + 4 + signed(offset, 21)) : { length: 4 };
  }
  const high = sign << 2 | (j1 ^ sign ^ 1) << 1 | j2 ^ sign ^ 1;
  const target = at + 4 + signed(high << 22 | field(first, 0, 10) << 12 | low, 25);
  return branch(4, field(second, 14) ? "call" : "jump", field(second, 12) ? target : target & ~3);
};

export const arm: Decoder = (read, at) => {
  const word = read(at, 4);
  if ((word & 0x0ffffff0) === 0x012fff30) return branch(4, "call");
  if ((word & 0x0ffffff0) === 0x012fff10 && (word & 15) !== 14) return branch(4, "jump");
  if (field(word, 25, 3) !== 5) return { length: 4 };
  const target = at + 8 + 4 * signed(word, 24);
  if (word >>> 28 === 15) return branch(4, "call", target + 2 * field(word, 24));
  return branch(4, field(word, 24) ? "call" : "jump", target);
};

const [RA, JAL, JALR, AUIPC, MRET] = [1, 0x6f, 0x67, 0x17, 0x30200073];

export const riscv: Decoder = (read, at) => {
  const half = read(at, 2);
  if ((half & 3) !== 3) return compressedRiscv(half, at);
  const word = read(at, 4);
  if (word === MRET) return branch(4, "trap return");
  const [opcode, destination, source] = [word & 0x7f, field(word, 7, 5), field(word, 15, 5)];
  const kind = destination === RA ? "call" : "jump";
  if (destination > RA) return { length: 4 };
  if (opcode === JAL) {
    const offset = field(word, 31) << 20 | field(word, 12, 8) << 12 | field(word, 20) << 11 |
      field(word, 21, 10) << 1;
    return branch(4, kind, at + signed(offset, 21));
  }
  if (opcode !== JALR) return { length: 4 };
  const before = read(at - 4, 4);
  if ((before & 0x7f) === AUIPC && field(before, 7, 5) === source) {
    return branch(4, kind, at - 4 + (before & ~0xfff) + (word >> 20));
  }
  return kind === "jump" && source === RA ? { length: 4 } : branch(4, kind);
};

/** Which bit of the offset each of the bits 2 to 12 of `c.j` and `c.jal` is. */
const OFFSET_BITS = [5, 1, 2, 3, 7, 6, 10, 8, 9, 4, 11];

function compressedRiscv(half: number, at: number): Instruction {
  if ((half & 0x6003) === 0x2001) {
    const offset = OFFSET_BITS.reduce((sum, bit, index) => sum | field(half, index + 2) << bit, 0);
    return branch(2, half & 0x8000 ? "jump" : "call", at + signed(offset, 12));
  }
  const source = field(half, 7, 5);
  if ((half & 0xe07f) !== 0x8002 || source === 0) return { length: 2 };
  if (half & 0x1000) return branch(2, "call");
  return source === RA ? { length: 2 } : branch(2, "jump");
}

/** Only `call` and `callx`, whatever their window. */
export const xtensa: Decoder = (read, at) => {
  const word = read(at, 3);
  const isCall = (word & 0xf) === 5 || (word & 0xfff0cf) === 0xc0;
  return isCall ? branch(3, "call") : { length: 3 };
};
