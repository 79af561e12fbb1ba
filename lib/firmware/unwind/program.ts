import { foldAddress } from "../byte_reader.ts";
import type { ElfFile } from "../elf_file.ts";
import { covers, type Range } from "../range_index.ts";
import type { FunctionSymbol, SymbolTable } from "../symbol_table.ts";
import { armRulesAt } from "./arm_exception_index.ts";
import { CallFrameTable } from "./call_frame_table.ts";
import type { FrameRules } from "./frame_rules.ts";
import { arm, type Branch, type Decoder, riscv, thumb, xtensa } from "./instructions.ts";

/** The DWARF numbers of the registers that a `MachineState` names. */
const REGISTER_NUMBERS: Record<string, Record<string, number>> = {
  arm: { r7: 7, fp: 11, sp: 13, link: 14 },
  riscv: { link: 1, sp: 2, fp: 8 },
};
/** Functions that one call can pass through by tail calls before the search gives up. */
const MAX_TAIL_FUNCTIONS = 32;
const MAX_FUNCTION_BYTES = 64 * 1024;

interface PlacedBranch extends Branch {
  /** The address after it. */
  next: number;
}

/** What unwinding asks of an ELF file: its functions, its calls and its unwind tables. */
export class Program {
  readonly machine: string;
  /** Absent for a processor whose tables are not used. */
  readonly numbers: Record<string, number> | undefined;
  readonly #elf: ElfFile;
  readonly #symbols: SymbolTable;
  readonly #exits = new Map<number, PlacedBranch[]>();
  #tables: CallFrameTable[] | undefined;

  constructor(elf: ElfFile, symbols: SymbolTable, readonly isCode: (address: number) => boolean) {
    this.machine = elf.machine;
    this.numbers = REGISTER_NUMBERS[elf.machine];
    this.#elf = elf;
    this.#symbols = symbols;
  }

  functionAt(address: number): FunctionSymbol | undefined {
    return this.isCode(address) ? this.#symbols.functionAt(address) : undefined;
  }

  /** Whether the file has the instructions at this address. One made for debugging only has not. */
  hasCodeAt(address: number): boolean {
    return this.isCode(address) && !this.#elf.loadedAt(address).done;
  }

  rulesAt(address: number): FrameRules | undefined {
    if (!this.numbers || !this.isCode(address)) return undefined;
    try {
      for (const table of this.#tables ??= this.#readTables()) {
        const rules = table.rulesAt(address, this.numbers.sp);
        if (rules) return rules;
      }
      return this.machine === "arm" ? armRulesAt(this.#elf, address) : undefined;
    } catch {
      // A damaged table counts as none, and the report then says that its frames are guesses.
      return undefined;
    }
  }

  /** The call that has this return address, if there is one. */
  callBefore(returnAddress: number): Branch | undefined {
    const isThumb = this.machine === "arm" && returnAddress % 2 === 1;
    const end = returnAddress - Number(isThumb);
    if (!this.isCode(end - 1) || (this.machine === "riscv" && end % 2 === 1)) return undefined;
    if (!this.hasCodeAt(end - 1)) return { kind: "call" };
    const decode = this.#decoderAt(end - 1);
    if (!decode) return { kind: "call" };
    if (this.machine === "arm" && isThumb !== (decode === thumb)) return undefined;
    const calls = [4, 3, 2].map((length) => ({
      wanted: length,
      ...decode(this.#read, end - length),
    }))
      .filter(({ wanted, length, branch }) => length === wanted && branch?.kind === "call");
    const symbol = calls.length > 1 && this.functionAt(end - 1);
    if (!symbol) return calls[0]?.branch;
    // Half of one instruction and all of the next can look like a call, so count from the start.
    return this.#branchesIn(symbol).find(({ next, kind }) => next === end && kind === "call");
  }

  /**
   * How a call can have led to the code at `callee`: the addresses after the tail calls on the way,
   * innermost first. Empty if there are none or the way is in doubt; undefined if it cannot have.
   */
  wayFrom({ target }: Branch, callee: number): number[] | undefined {
    const goal = this.functionAt(callee);
    const entry = target === undefined ? undefined : this.functionAt(target);
    if (!entry || (goal && covers(goal, target!)) || (!goal && this.isCode(callee))) return [];
    const ways: number[][] = [];
    let isInDoubt = false;
    let budget = MAX_TAIL_FUNCTIONS;
    const follow = (from: FunctionSymbol, way: number[]): void => {
      if (budget-- <= 0) return void (isInDoubt = true);
      for (const { kind, target, next } of this.#exitsOf(from)) {
        if (kind !== "jump") continue;
        const to = target === undefined ? undefined : this.functionAt(target);
        if (goal && to?.start === goal.start) ways.push([next, ...way]);
        else if (to && to.start === target) follow(to, [next, ...way]);
        else if (target === undefined || !(goal || to)) isInDoubt = true;
      }
    };
    follow(entry, []);
    if (ways.length === 1 && !isInDoubt) return ways[0];
    return ways.length > 0 || isInDoubt ? [] : undefined;
  }

  /** Whether the function at this address is a RISC-V interrupt handler. */
  returnsFromTrap(address: number): boolean {
    const symbol = this.machine === "riscv" ? this.functionAt(address) : undefined;
    return !!symbol && this.#exitsOf(symbol).some(({ kind }) => kind === "trap return");
  }

  /** The ways out of a function, other than calls and returns. */
  #exitsOf(symbol: FunctionSymbol): PlacedBranch[] {
    const leaves = ({ kind, target }: Branch): boolean =>
      kind !== "call" && !(target !== undefined && covers(symbol, target));
    return this.#exits
      .getOrInsertComputed(symbol.start, () => this.#branchesIn(symbol).filter(leaves));
  }

  #branchesIn(symbol: FunctionSymbol): PlacedBranch[] {
    const decode = this.#decoderAt(symbol.start);
    const branches: PlacedBranch[] = [];
    const end = Math.min(symbol.end, symbol.start + MAX_FUNCTION_BYTES);
    for (let next = symbol.start; decode && next < end;) {
      const { length, branch } = decode(this.#read, next);
      next += length;
      if (branch) branches.push({ ...branch, next });
    }
    return branches;
  }

  #decoderAt(address: number): Decoder | undefined {
    if (this.machine === "arm") return this.#symbols.functionAt(address)?.isArm ? arm : thumb;
    return { riscv, xtensa }[this.machine];
  }

  readonly #read = (address: number, bytes: number): number => {
    const code = this.#elf.loadedAt(address).bytes.subarray(0, bytes);
    return code.reduceRight((value, byte) => value * 256 + byte, 0);
  };

  #readTables(): CallFrameTable[] {
    const elf = this.#elf;
    const { wordSize } = elf;
    // The linker moves the entries of the functions that it discards to address 0.
    const isKept = ({ start, end }: Range): boolean => start > 0 || this.functionAt(0)?.end === end;
    const eh = elf.section(".eh_frame");
    return [
      { data: elf.debugSection("frame"), wordSize },
      { data: elf.contents(eh), wordSize, address: foldAddress(eh?.address ?? 0n) },
    ].map((section) => new CallFrameTable(section, isKept));
  }
}
