import type { ByteReader } from "../byte_reader.ts";
import type { ElfFile } from "../elf_file.ts";

const STEPS_PER_BYTE = 8;
const SPARE_STEPS = 100_000;
const DWARF64_MARK = 0xffffffff;

/** The debug sections; one that the file lacks is empty. */
export class DwarfSections {
  readonly info: ByteReader;
  readonly abbrev: ByteReader;
  readonly line: ByteReader;
  readonly str: ByteReader;
  readonly lineStr: ByteReader;
  readonly strOffsets: ByteReader;
  readonly addr: ByteReader;
  readonly ranges: ByteReader;
  readonly rnglists: ByteReader;
  #steps = 0;

  constructor(elf: ElfFile) {
    this.info = elf.debugSection("info");
    this.abbrev = elf.debugSection("abbrev");
    this.line = elf.debugSection("line");
    this.str = elf.debugSection("str");
    this.lineStr = elf.debugSection("line_str");
    this.strOffsets = elf.debugSection("str_offsets");
    this.addr = elf.debugSection("addr");
    this.ranges = elf.debugSection("ranges");
    this.rnglists = elf.debugSection("rnglists");
    this.renewBudget();
  }

  /** Allows one more job, with work in proportion to the data. */
  renewBudget(): void {
    const bytes = [this.info, this.abbrev, this.line, this.ranges, this.rnglists]
      .reduce((sum, { end }) => sum + end, 0);
    this.#steps = SPARE_STEPS + STEPS_PER_BYTE * bytes;
  }

  /** Records can point at the same long table again and again. This keeps the work linear. */
  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0) throw new Error("its tables overlap");
  }
}

/** Reads the length that opens a unit or a line table, and moves `section` past the whole of it. */
export function readContribution(section: ByteReader): { body: ByteReader; offsetSize: number } {
  const first = section.uint(4);
  const offsetSize = first === DWARF64_MARK ? 8 : 4;
  const start = section.skip(offsetSize === 8 ? section.uint(8) : first);
  return { body: section.at(start, section.position), offsetSize };
}

export function readVersion(body: ByteReader): number {
  const version = body.uint(2);
  if (version < 2 || version > 5) throw new Error(`DWARF version ${version} is not supported`);
  return version;
}
