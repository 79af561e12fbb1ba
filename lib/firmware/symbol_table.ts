import { type ByteReader, foldAddress } from "./byte_reader.ts";
import { type ElfFile, holdsCode } from "./elf_file.ts";
import { countUpTo, type KeyedRange, type Range, RangeTable } from "./range_index.ts";

const SHT_SYMTAB = 2;
const SHT_DYNSYM = 11;
const STB_WEAK = 2;
const MAX_ALIASES = 500;
const KINDS = ["label", "data", "function"] as const;
/** `$t`, `$d` and `.L5` are the assembler's own marks. */
const MARK_INITIALS = [..."$.\0"].map((character) => character.charCodeAt(0));

interface ElfSymbol extends KeyedRange {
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
  readonly #elf: ElfFile;
  readonly #entries: ByteReader;
  /** 0 for a section with no code. */
  readonly #sectionEnds: number[];
  /** Its keys are offsets in `#entries`. */
  readonly #index: RangeTable;

  constructor(elf: ElfFile) {
    const table = elf.sections.find(({ type }) => type === SHT_SYMTAB) ??
      elf.sections.find(({ type }) => type === SHT_DYNSYM);
    this.#elf = elf;
    this.#entries = elf.contents(table);
    this.#names = elf.contents(table && elf.sections[table.link]);
    this.#sectionEnds = elf.sections.map((section) =>
      holdsCode(section) ? foldAddress(section.address) + section.size : 0
    );
    const starts = Float64Array.from(this.#all().map(({ start }) => start)).sort();
    // A symbol without a size, as assembly code has them, runs up to the next one.
    this.#index = new RangeTable(
      this.#all().map(({ start, end, sized, key }) => {
        const next = sized ? end : starts[countUpTo(starts, start)] ?? end;
        return { start, end: Math.min(end, next), key };
      }),
    );
  }

  get isEmpty(): boolean {
    return this.#index.starts.length === 0;
  }

  /** Vector tables and constants often share a section with the code. */
  isData(address: number): boolean {
    return this.#best(address)?.kind === "data";
  }

  nameAt(address: number): string | undefined {
    return this.functionAt(address)?.name;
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
    return this.#covering(address).slice(0, MAX_ALIASES).map(({ nameOffset }) =>
      this.#names.stringAt(nameOffset)
    );
  }

  /** Whether some symbol's bytes end here, give or take the padding of one word. */
  endsAt(address: number): boolean {
    return this.#covering(address - 1)
      .some(({ end, sized }) => end - address < (sized ? 1 : 4));
  }

  #best(address: number): ElfSymbol | undefined {
    return this.#covering(address).sort((a, b) => rank(b) - rank(a) || b.start - a.start)[0];
  }

  #covering(address: number): ElfSymbol[] {
    return this.#index.covering(address).map((range) => ({ ...this.#read(range.key)!, ...range }));
  }

  *#all(): Generator<ElfSymbol> {
    const entrySize = this.#elf.wordSize === 8 ? 24 : 16;
    for (let key = 0; key + entrySize <= this.#entries.end; key += entrySize) {
      const symbol = this.#read(key);
      if (symbol) yield symbol;
    }
  }

  #read(key: number): ElfSymbol | undefined {
    const { wordSize, machine } = this.#elf;
    const table = this.#entries;
    const wide = wordSize === 8;
    table.position = key + (wide ? 4 : 12);
    const info = table.byte();
    table.skip(1);
    const sectionEnd = this.#sectionEnds[table.uint(2)];
    const kind = KINDS[info & 0xf];
    table.position = key;
    const nameOffset = table.uint(4);
    if (!sectionEnd || !kind || MARK_INITIALS.includes(this.#names.bytes[nameOffset] ?? 0)) {
      return undefined;
    }
    table.skip(wide ? 4 : 0);
    const value = table.uint(wordSize);
    const size = table.uint(wordSize);
    const hasThumbBit = machine === "arm" && kind === "function";
    const start = hasThumbBit ? value - value % 2 : value;
    const isArm = hasThumbBit && start === value;
    const end = size > 0 ? start + size : sectionEnd;
    const weak = info >> 4 === STB_WEAK;
    return { start, end, key, kind, sized: size > 0, weak, nameOffset, isArm };
  }
}
