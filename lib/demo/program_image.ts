import type { ProgramFunction } from "./pump_program.ts";

const EM_XTENSA = 94;
const HEADER_SIZE = 52;
const SECTION_HEADER_SIZE = 40;
const SYMBOL_SIZE = 16;
const GLOBAL_FUNCTION = 0x12;
const SHT = { progbits: 1, symtab: 2, strtab: 3 };
const ALLOC_AND_EXECINSTR = 0x6;
/** Indexes in the section table, which begins with an empty entry. */
const TEXT_INDEX = 1;
const NAMES_INDEX = 2;

interface Section {
  name: string;
  type: number;
  bytes: number[];
  flags?: number;
  address?: number;
}

const u16 = (value: number): number[] => [value & 0xff, value >>> 8 & 0xff];
const u32 = (value: number): number[] => [...u16(value), ...u16(value >>> 16)];
const text = (value: string): number[] => [...new TextEncoder().encode(value), 0];
const counted = (bytes: number[]): number[] => [...u32(bytes.length), ...bytes];
/** A two-byte LEB128, signed or not: enough for any value within ±8191. */
const leb = (value: number): number[] => [value & 0x7f | 0x80, value >> 7 & 0x7f];

function sizeOf({ lines }: ProgramFunction): number {
  return lines.reduce((sum, [, bytes]) => sum + bytes, 0);
}

/** A 32-bit Xtensa ELF file with symbols and a DWARF 2 line table. Its code is all zeros. */
export function programImage(functions: ProgramFunction[]): Uint8Array {
  const address = Math.min(...functions.map((each) => each.address));
  const end = Math.max(...functions.map((each) => each.address + sizeOf(each)));
  const names = [0];
  const addName = (name: string): number[] => {
    const offset = names.length;
    names.push(...text(name));
    return u32(offset);
  };
  const symbols = functions.flatMap((each) =>
    [addName(each.name), u32(each.address), u32(sizeOf(each)), GLOBAL_FUNCTION, 0, u16(TEXT_INDEX)]
      .flat()
  );
  const code = zeros(end - address);
  // One compile unit, whose only attribute is a DW_AT_stmt_list of form data4.
  const abbreviations = [1, 0x11, 0, 0x10, 0x06, 0, 0, 0];
  const unit = counted([...u16(2), ...u32(0), 4, 1, ...u32(0)]);
  const sections: Section[] = [
    { name: ".flash.text", type: SHT.progbits, flags: ALLOC_AND_EXECINSTR, address, bytes: code },
    { name: ".strtab", type: SHT.strtab, bytes: names },
    { name: ".symtab", type: SHT.symtab, bytes: [...zeros(SYMBOL_SIZE), ...symbols] },
    { name: ".debug_abbrev", type: SHT.progbits, bytes: abbreviations },
    { name: ".debug_info", type: SHT.progbits, bytes: unit },
    { name: ".debug_line", type: SHT.progbits, bytes: lineTable(functions) },
  ];
  const sectionNames = sections.map(({ name }) => addName(name));
  let offset = HEADER_SIZE + (sections.length + 1) * SECTION_HEADER_SIZE;
  const table = sections.flatMap(({ type, flags = 0, address = 0, bytes }, index) => {
    const [link, info, entrySize] = type === SHT.symtab ? [NAMES_INDEX, 1, SYMBOL_SIZE] : [0, 0, 0];
    const fields = [type, flags, address, offset, bytes.length, link, info, 1, entrySize];
    offset += bytes.length;
    return [...sectionNames[index], ...fields.flatMap(u32)];
  });
  return Uint8Array.from([
    ...fileHeader(address, sections.length + 1),
    ...zeros(SECTION_HEADER_SIZE),
    ...table,
    ...sections.flatMap(({ bytes }) => bytes),
  ]);
}

function zeros(count: number): number[] {
  return new Array(count).fill(0);
}

function fileHeader(entry: number, sectionCount: number): number[] {
  const identity = [0x7f, 0x45, 0x4c, 0x46, 1, 1, 1, ...zeros(9)];
  const executable = 2;
  return [
    ...identity,
    ...[executable, EM_XTENSA].flatMap(u16),
    ...[1, entry, 0, HEADER_SIZE, 0].flatMap(u32),
    ...[HEADER_SIZE, 0, 0, SECTION_HEADER_SIZE, sectionCount, NAMES_INDEX].flatMap(u16),
  ];
}

function lineTable(functions: ProgramFunction[]): number[] {
  const [copy, advancePc, advanceLine, setFile] = [1, 2, 3, 4];
  const setAddress = [0, 5, 2];
  const endSequence = [0, 1, 1];
  const files = [...new Set(functions.map(({ file }) => file))];
  // Instruction size, is_stmt, line base and range; the opcode count and each one's operands.
  const settings = [1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1];
  const header = [...settings, 0, ...files.flatMap((file) => [...text(file), 0, 0, 0]), 0];
  const program = functions.flatMap(({ address, file, lines }) => {
    const rows = lines.flatMap(([line, bytes], index) => {
      const previous = lines[index - 1]?.[0] ?? 1;
      return [advanceLine, ...leb(line - previous), copy, advancePc, ...leb(bytes)];
    });
    return [setAddress, u32(address), setFile, files.indexOf(file) + 1, rows, endSequence].flat();
  });
  return counted([...u16(2), ...counted(header), ...program]);
}
