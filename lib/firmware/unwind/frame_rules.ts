import type { ByteReader } from "../byte_reader.ts";

/** Where a caller's register is: at an offset from the CFA, in another register, or nowhere. */
export type RegisterRule = { offset: number } | { register: number } | "lost";

/** How to get from one instruction to the caller. Registers go by their DWARF numbers. */
export interface FrameRules {
  /** The canonical frame address, which is the caller's stack pointer. */
  cfa: { register: number; offset: number };
  /** The CFA's distance from the stack pointer before a frame pointer took over. */
  frameSize?: number;
  /** A register with no rule still has the caller's value. */
  saved: Map<number, RegisterRule>;
  returnColumn: number;
  /** The caller was interrupted, and made no call. */
  isTrapFrame?: boolean;
  /** They hold for the function's body, and maybe not for its first and last instructions. */
  bodyOnly?: boolean;
}

/** What the entries of a DWARF call frame table have in common (a CIE). */
export interface CommonEntry {
  codeAlignment: number;
  dataAlignment: number;
  returnColumn: number;
  isTrapFrame: boolean;
  instructions: ByteReader;
  readAddress(reader: ByteReader): number;
}

const MAX_NESTING = 100;
/** A CFA that an expression gives. No register has this number. */
const BY_EXPRESSION = -1;

/** Runs the call frame instructions of a function that begins at `start`, up to `address`. */
export function runFrameProgram(
  common: CommonEntry,
  program: { instructions: ByteReader; start: number },
  { address, sp }: { address: number; sp: number },
): FrameRules {
  const { codeAlignment, dataAlignment, returnColumn, isTrapFrame } = common;
  const cfa = { register: sp, offset: 0 };
  let rules: FrameRules = { cfa, frameSize: 0, saved: new Map(), returnColumn, isTrapFrame };
  let initial = new Map<number, RegisterRule>();
  let location = program.start;
  const remembered: FrameRules[] = [];
  const setCfa = (register: number, offset: number): void => {
    rules.cfa = { register, offset };
    if (register === sp) rules.frameSize = offset;
  };
  const save = (register: number, factor: number): void =>
    void rules.saved.set(register, { offset: factor * dataAlignment });
  const restore = (register: number): void => {
    const rule = initial.get(register);
    if (rule) rules.saved.set(register, rule);
    else rules.saved.delete(register);
  };
  const run = (code: ByteReader): void => {
    const unsigned = (): number => code.varint();
    const signed = (): number => code.varint(true);
    const loseToExpression = (): void => {
      rules.saved.set(unsigned(), "lost");
      code.skip(unsigned());
    };
    const extended: Record<number, () => unknown> = {
      0x00: () => {},
      0x01: () => location = common.readAddress(code),
      0x02: () => location += code.uint(1) * codeAlignment,
      0x03: () => location += code.uint(2) * codeAlignment,
      0x04: () => location += code.uint(4) * codeAlignment,
      0x05: () => save(unsigned(), unsigned()),
      0x06: () => restore(unsigned()),
      0x07: () => rules.saved.set(unsigned(), "lost"),
      0x08: () => rules.saved.delete(unsigned()),
      0x09: () => rules.saved.set(unsigned(), { register: unsigned() }),
      0x0a: () => remembered.push({ ...rules, saved: new Map(rules.saved) }),
      0x0b: () => rules = remembered.pop() ?? rules,
      0x0c: () => setCfa(unsigned(), unsigned()),
      0x0d: () => setCfa(unsigned(), rules.cfa.offset),
      0x0e: () => setCfa(rules.cfa.register, unsigned()),
      0x0f: () => {
        code.skip(unsigned());
        rules = { ...rules, cfa: { register: BY_EXPRESSION, offset: 0 }, frameSize: undefined };
      },
      0x10: loseToExpression,
      0x11: () => save(unsigned(), signed()),
      0x12: () => setCfa(unsigned(), signed() * dataAlignment),
      0x13: () => setCfa(rules.cfa.register, signed() * dataAlignment),
      0x16: loseToExpression,
      0x2e: unsigned,
    };
    while (!code.done && location <= address) {
      const opcode = code.byte();
      const operand = opcode & 0x3f;
      if (opcode >> 6 === 1) location += operand * codeAlignment;
      else if (opcode >> 6 === 2) save(operand, unsigned());
      else if (opcode >> 6 === 3) restore(operand);
      else if (extended[opcode] && remembered.length < MAX_NESTING) extended[opcode]();
      else throw new Error(`call frame instruction ${opcode} is not supported`);
    }
  };
  run(common.instructions.at(common.instructions.position));
  initial = new Map(rules.saved);
  run(program.instructions);
  return rules;
}
