import { inflateSync, zstdDecompressSync } from "node:zlib";
import { ByteReader, foldAddress } from "./byte_reader.ts";

const MAGIC = [0x7f, 0x45, 0x4c, 0x46];
const MACHINES: Record<number, string> = {
  3: "x86",
  8: "mips",
  20: "powerpc",
  40: "arm",
  62: "x86-64",
  83: "avr",
  94: "xtensa",
  105: "msp430",
  183: "aarch64",
  243: "riscv",
};
const ET_REL = 1;
const SHT_NOBITS = 8;
const SHF_ALLOC = 0x2;
const SHF_ALLOC_AND_EXECINSTR = 0x6;
const SHF_COMPRESSED = 0x800;
const SHN_XINDEX = 0xffff;
const MAX_SECTIONS = 100_000;
const MAX_NAME_BYTES = 32;
const MAX_EXPANDED_MIB = 512;
const ELFCOMPRESS_ZLIB = 1;
const DECOMPRESSORS: Record<number, typeof inflateSync | typeof zstdDecompressSync> = {
  [ELFCOMPRESS_ZLIB]: inflateSync,
  2: zstdDecompressSync,
};
const CUT_OFF = "it is cut off or damaged; wait for the build to end, or build again";

export interface Section {
  nameOffset: number;
  type: number;
  flags: number;
  address: bigint;
  offset: number;
  size: number;
  link: number;
}

export function holdsCode(section: Section): boolean {
  return (section.flags & SHF_ALLOC_AND_EXECINSTR) === SHF_ALLOC_AND_EXECINSTR;
}

/** The header and the sections of a linked program. */
export class ElfFile {
  readonly machine: string;
  readonly entry: bigint;
  readonly wordSize: 4 | 8;
  readonly sections: Section[];
  readonly #file: ByteReader;
  readonly #byName: Map<string, Section>;
  readonly #loaded: { start: number; data: ByteReader }[];
  #expandedBytes = 0;

  constructor(bytes: Uint8Array) {
    if (MAGIC.some((byte, index) => bytes[index] !== byte)) {
      const what = bytes.length === 0 ? "empty" : "not in ELF format";
      throw new Error(`it is ${what}; name the linker's .elf, not a .bin, .hex or .uf2`);
    }
    const [, , , , bits, byteOrder] = bytes;
    if (bytes.length < 64 || ![bits, byteOrder].every((code) => code === 1 || code === 2)) {
      throw new Error(CUT_OFF);
    }
    this.wordSize = bits === 1 ? 4 : 8;
    this.#file = new ByteReader(bytes, byteOrder === 1);
    const header = this.#file.at(16);
    if (header.uint(2) === ET_REL) {
      throw new Error("it is an object file with no final addresses; name the linked .elf");
    }
    const machine = header.uint(2);
    this.machine = MACHINES[machine] ?? `machine ${machine}`;
    header.skip(4);
    this.entry = header.exactUint(this.wordSize);
    header.skip(this.wordSize);
    const tableOffset = header.uint(this.wordSize);
    if (tableOffset === 0) throw new Error("it is stripped of all sections; name the full .elf");
    header.skip(12);
    this.sections = this.#readSections(tableOffset, header.uint(2));
    const namesIndex = header.uint(2);
    const names = this.contents(
      this.sections[namesIndex === SHN_XINDEX ? this.sections[0].link : namesIndex],
    );
    this.#byName = new Map(
      this.sections.map((each) => [names.stringAt(each.nameOffset, MAX_NAME_BYTES), each]),
    );
    this.#loaded = this.sections.filter(({ flags }) => flags & SHF_ALLOC)
      .map((each) => ({ start: foldAddress(each.address), data: this.contents(each) }));
  }

  /** The section's bytes as they are stored; none if there is no such section. */
  contents(section: Section | undefined): ByteReader {
    const { offset = 0, size = 0 } = section && section.type !== SHT_NOBITS ? section : {};
    const { bytes, littleEndian } = this.#file;
    return new ByteReader(bytes.subarray(offset, offset + size), littleEndian);
  }

  section(name: string): Section | undefined {
    return this.#byName.get(name);
  }

  /** The program's bytes from this address to the end of their section; none if it has none. */
  loadedAt(address: number): ByteReader {
    const found = this.#loaded.find(({ start, data }) =>
      start <= address && address < start + data.end
    );
    const bytes = found?.data.bytes.subarray(address - found.start) ?? new Uint8Array();
    return new ByteReader(bytes, this.#file.littleEndian);
  }

  /** The bytes of `.debug_NAME`, expanded if they are compressed. */
  debugSection(name: string): ByteReader {
    const oldStyle = this.#byName.get(`.zdebug_${name}`);
    if (oldStyle) {
      // "ZLIB", then the size, which is always big-endian.
      const stored = new ByteReader(this.contents(oldStyle).bytes, false, 4);
      return this.#expand(ELFCOMPRESS_ZLIB, stored.uint(8), stored);
    }
    const section = this.#byName.get(`.debug_${name}`);
    const stored = this.contents(section);
    if (!section || !(section.flags & SHF_COMPRESSED)) return stored;
    const method = stored.uint(4);
    stored.skip(this.wordSize - 4);
    const size = stored.uint(this.wordSize);
    stored.skip(this.wordSize);
    return this.#expand(method, size, stored);
  }

  #expand(method: number, size: number, stored: ByteReader): ByteReader {
    const decompress = DECOMPRESSORS[method];
    if (!decompress) throw new Error(`it is compressed in an unknown way, type ${method}`);
    this.#expandedBytes += size;
    if (this.#expandedBytes > MAX_EXPANDED_MIB * 2 ** 20) {
      throw new Error(`it expands to over the limit of ${MAX_EXPANDED_MIB} MiB`);
    }
    const packed = stored.bytes.subarray(stored.position);
    const { buffer, byteOffset, length } = decompress(packed, { maxOutputLength: size || 1 });
    return new ByteReader(new Uint8Array(buffer, byteOffset, length), this.#file.littleEndian);
  }

  #readSections(tableOffset: number, declaredCount: number): Section[] {
    const entrySize = 16 + 6 * this.wordSize;
    const read = (index: number): Section => {
      const start = tableOffset + index * entrySize;
      if (start + entrySize > this.#file.end) throw new Error(CUT_OFF);
      const entry = this.#file.at(start);
      const section = {
        nameOffset: entry.uint(4),
        type: entry.uint(4),
        flags: entry.uint(this.wordSize),
        address: entry.exactUint(this.wordSize),
        offset: entry.uint(this.wordSize),
        size: entry.uint(this.wordSize),
        link: entry.uint(4),
      };
      const stored = section.type === SHT_NOBITS ? 0 : section.offset + section.size;
      if (stored > this.#file.end) throw new Error(CUT_OFF);
      return section;
    };
    // A count too large for the header is kept in the first section.
    const count = declaredCount || read(0).size;
    if (count === 0 || count > MAX_SECTIONS) throw new Error(CUT_OFF);
    return Array.from({ length: count }, (_, index) => read(index));
  }
}
