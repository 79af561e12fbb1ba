import { type ByteReader, foldAddress } from "./byte_reader.ts";
import { type ElfFile, holdsCode } from "./elf_file.ts";
import { type Range, RangeIndex } from "./range_index.ts";

const SHT_SYMTAB = 2;
const SHT_DYNSYM = 11;
const STB_WEAK = 2;
const MAX_ALIASES = 500;
const KINDS = ["label", "data", "function"] as const;
/** `$t`, `$d` and `.L5` are the assembler's own marks. */
const MARK_INITIALS = [..."$.\0"].map((character) => character.charCodeAt(0));

interface ElfSymbol extends Range {
  kind: typeof KINDS[number];
  sized: boolean;
  weak: boolean;
  nameOffset: number;
  isArm: boolean;
}

export interface FunctionSymbol extends Range {
  name: string;
  /** It is 32-bit Arm code, and not Thumb. */
  isArm: boolean;
}

/** Among symbols that share an address, the higher rank is the better name. */
function rank({ sized, kind, weak }: ElfSymbol): number {
  return (sized ? 4 : 0) + (kind === "label" ? 0 : 2) + (weak ? 0 : 1);
}

/** The symbols that lie in executable sections. */
export class SymbolTable {
  readonly #names: ByteReader;
  readonly #index: RangeIndex<ElfSymbol>;

  constructor(elf: ElfFile) {
    const table = elf.sections.find(({ type }) => type === SHT_SYMTAB) ??
      elf.sections.find(({ type }) => type === SHT_DYNSYM);
    this.#names = elf.contents(table && elf.sections[table.link]);
    const symbols = readSymbols(elf, elf.contents(table))
      .filter(({ nameOffset }) => !MARK_INITIALS.includes(this.#names.bytes[nameOffset] ?? 0))
      .sort((a, b) => a.start - b.start);
    // A symbol without a size, as assembly code has them, runs up to the next one.
    let next = Infinity;
    for (let index = symbols.length - 2; index >= 0; index--) {
      const symbol = symbols[index];
      if (symbols[index + 1].start > symbol.start) next = symbols[index + 1].start;
      if (!symbol.sized) symbol.end = Math.min(symbol.end, next);
    }
    this.#index = new RangeIndex(symbols);
  }

  get isEmpty(): boolean {
    return this.#index.items.length === 0;
  }

  /** Vector tables and constants often share a section with the code. */
  isData(address: number): boolean {
    return this.#best(address)?.kind === "data";
  }

  nameAt(address: number): string | undefined {
    const symbol = this.#best(address);
    return symbol && this.#names.stringAt(symbol.nameOffset);
  }

  functionAt(address: number): FunctionSymbol | undefined {
    const symbol = this.#best(address);
    if (!symbol) return undefined;
    const { start, end, isArm, nameOffset } = symbol;
    return { start, end, isArm, name: this.#names.stringAt(nameOffset) };
  }

  /** Every name of the code at this address, aliases included. */
  namesAt(address: number): string[] {
    if (this.isData(address)) return [];
    return this.#index.covering(address).slice(0, MAX_ALIASES).map(({ nameOffset }) =>
      this.#names.stringAt(nameOffset)
    );
  }

  /** Whether some symbol's bytes end here, give or take the padding of one word. */
  endsAt(address: number): boolean {
    return this.#index.covering(address - 1)
      .some(({ end, sized }) => end - address < (sized ? 1 : 4));
  }

  #best(address: number): ElfSymbol | undefined {
    return this.#index.covering(address).sort((a, b) => rank(b) - rank(a) || b.start - a.start)[0];
  }
}

function readSymbols(elf: ElfFile, table: ByteReader): ElfSymbol[] {
  const sectionEnds = elf.sections.map((section) =>
    holdsCode(section) ? foldAddress(section.address) + section.size : 0
  );
  const wide = elf.wordSize === 8;
  const entrySize = wide ? 24 : 16;
  const symbols: ElfSymbol[] = [];
  for (let entry = 0; entry + entrySize <= table.end; entry += entrySize) {
    table.position = entry + (wide ? 4 : 12);
    const info = table.byte();
    table.skip(1);
    const sectionEnd = sectionEnds[table.uint(2)];
    const kind = KINDS[info & 0xf];
    if (!sectionEnd || !kind) continue;
    table.position = entry;
    const nameOffset = table.uint(4);
    table.skip(wide ? 4 : 0);
    const value = table.uint(elf.wordSize);
    const size = table.uint(elf.wordSize);
    const hasThumbBit = elf.machine === "arm" && kind === "function";
    const start = hasThumbBit ? value - value % 2 : value;
    const isArm = hasThumbBit && start === value;
    const end = size > 0 ? start + size : sectionEnd;
    const weak = info >> 4 === STB_WEAK;
    symbols.push({ start, end, kind, sized: size > 0, weak, nameOffset, isArm });
  }
  return symbols;
}
