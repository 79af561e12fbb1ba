import { createHash } from "node:crypto";
import { messageOf } from "../common/errors.ts";
import { foldAddress } from "./byte_reader.ts";
import { DebugInfo } from "./dwarf/debug_info.ts";
import { demangle } from "./demangle/demangle.ts";
import { DwarfSections } from "./dwarf/sections.ts";
import { ElfFile, holdsCode, type Section } from "./elf_file.ts";
import type { Firmware, SourceLocation } from "./firmware.ts";
import { SymbolTable } from "./symbol_table.ts";
import type { Chain } from "./unwind/chain.ts";
import type { MachineState } from "./unwind/machine_state.ts";
import { Program } from "./unwind/program.ts";
import { unwind } from "./unwind/unwind.ts";

/** Throws when the bytes are no linked ELF file, with a reason that follows the file's name. */
export function parseFirmware(bytes: Uint8Array): Firmware {
  return new ElfFirmware(bytes);
}

class ElfFirmware implements Firmware {
  readonly machine: string;
  readonly entry: bigint;
  readonly #bytes: Uint8Array;
  readonly #codeSections: Section[];
  readonly #symbols: SymbolTable;
  readonly #program: Program;
  readonly #debugInfo?: DebugInfo;
  readonly #unreadable?: string;
  #sha256?: string;

  constructor(bytes: Uint8Array) {
    const elf = new ElfFile(bytes);
    this.machine = elf.machine;
    this.entry = elf.entry;
    this.#bytes = bytes;
    this.#codeSections = elf.sections.filter(holdsCode);
    this.#symbols = new SymbolTable(elf);
    this.#program = new Program(elf, this.#symbols, (address) => this.isCode(BigInt(address)));
    try {
      this.#debugInfo = new DebugInfo(new DwarfSections(elf), this.#symbols);
    } catch (error) {
      this.#unreadable = messageOf(error);
    }
  }

  get note(): string | undefined {
    const damage = this.#unreadable ?? this.#debugInfo?.damage;
    if (damage) {
      return `Debug information in the ELF file cannot be read (${damage}), so source lines may be missing.`;
    }
    if (!this.#debugInfo?.isEmpty) return undefined;
    return this.#symbols.isEmpty
      ? "The ELF file is stripped: it has no symbols or source lines. Use the unstripped one."
      : "The ELF file has no line tables, only function names. Build with -g and do not strip it.";
  }

  sha256(): string {
    return this.#sha256 ??= createHash("sha256").update(this.#bytes).digest("hex");
  }

  isCode(address: bigint): boolean {
    const inSection = this.#codeSections.some(({ address: start, size }) =>
      start <= address && address < start + BigInt(size)
    );
    return inSection && !this.#symbols.isData(foldAddress(address));
  }

  followsCall(address: bigint): boolean {
    return address >= 2n ** 32n || this.#program.callBefore(Number(address)) !== undefined;
  }

  unwind(state: MachineState): Chain | undefined {
    return unwind(this.#program, state);
  }

  locate(address: bigint): SourceLocation[] {
    if (!this.isCode(address)) return [];
    const folded = foldAddress(address);
    const frames = this.#debugInfo?.locate(folded);
    if (frames) return frames;
    const symbol = this.#symbols.nameAt(folded);
    return symbol ? [{ function: demangle(symbol) ?? symbol }] : [];
  }
}
