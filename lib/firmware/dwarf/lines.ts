import type { ByteReader } from "../byte_reader.ts";
import { FileNames } from "./file_names.ts";
import { readContribution, readVersion } from "./sections.ts";
import type { Unit } from "./unit.ts";
import { type Range, RangeIndex } from "../range_index.ts";

/** The `DW_LNS` and `DW_LNE` opcodes that move the address, file or line. */
const OP = {
  extended: 0,
  copy: 1,
  advancePc: 2,
  advanceLine: 3,
  setFile: 4,
  constAddPc: 8,
  fixedAdvancePc: 9,
} as const;
const EXTENDED = { endSequence: 1, setAddress: 2 } as const;
const ROWS_PER_BOOKMARK = 128;

/** A run of rows for adjacent code: one function, or one section of an object file. */
export interface Sequence extends Range {
  firstLine: number;
  /** A few of its rows, each with the offset of the opcode that follows it. */
  bookmarks: (Row & { offset: number })[];
}

interface Row {
  address: number;
  file: number;
  line: number;
}

/** A unit's line table. Few rows are stored: a lookup replays the short stretch it needs. */
export class LineTable {
  readonly files: FileNames;
  readonly sequences: RangeIndex<Sequence>;
  readonly #program: ByteReader;
  readonly #instructionSize: number;
  readonly #lineBase: number;
  readonly #lineRange: number;
  readonly #opcodeBase: number;
  readonly #operandCounts: number[];

  constructor(unit: Unit, offset: number) {
    const { body, offsetSize } = readContribution(unit.sections.line.at(offset));
    unit.sections.spend(body.end - body.position);
    const version = readVersion(body);
    body.skip(version === 5 ? 2 : 0);
    const header = body.at(body.skip(body.uint(offsetSize)), body.position);
    this.#program = body;
    this.#instructionSize = header.byte();
    header.skip(version >= 4 ? 2 : 1);
    this.#lineBase = header.byte() << 24 >> 24;
    this.#lineRange = header.byte();
    if (this.#lineRange === 0) throw new Error("a line table's header is invalid");
    this.#opcodeBase = header.byte();
    this.#operandCounts = Array.from({ length: this.#opcodeBase - 1 }, () => header.byte());
    const encoding = { version, offsetSize, addressSize: unit.addressSize };
    this.files = new FileNames(unit, header, encoding);
    this.sequences = new RangeIndex(this.#findSequences());
  }

  /** The last row at or before an address that the sequence covers. */
  rowAt({ bookmarks }: Sequence, address: number): Row {
    const index = bookmarks.findLastIndex((bookmark) => bookmark.address <= address);
    const { offset, ...found } = bookmarks[index];
    this.#replay(this.#program.at(offset, bookmarks[index + 1]?.offset), { ...found }, (row) => {
      if (row.address <= address && row.address >= found.address) Object.assign(found, row);
    });
    return found;
  }

  #findSequences(): Sequence[] {
    const reader = this.#program.at(this.#program.position);
    const sequences: Sequence[] = [];
    while (!reader.done) {
      const bookmarks: Sequence["bookmarks"] = [];
      let rows = 0;
      const end = this.#replay(reader, { address: 0, file: 1, line: 1 }, (row) => {
        if (rows++ % ROWS_PER_BOOKMARK === 0) bookmarks.push({ ...row, offset: reader.position });
      });
      const [first] = bookmarks;
      if (first && first.address < end) {
        sequences.push({ start: first.address, end, firstLine: first.line, bookmarks });
      }
    }
    return sequences;
  }

  /** Runs on from `row`, and returns the address where the sequence ends: 0 if it does not. */
  #replay(reader: ByteReader, row: Row, emit: (row: Readonly<Row>) => void): number {
    while (!reader.done) {
      const opcode = reader.byte();
      if (opcode >= this.#opcodeBase) {
        row.address += this.#addressStep(opcode);
        row.line += this.#lineBase + (opcode - this.#opcodeBase) % this.#lineRange;
        emit(row);
      } else if (opcode === OP.extended) {
        const operands = reader.at(reader.skip(reader.varint()), reader.position);
        const kind = operands.done ? 0 : operands.byte();
        if (kind === EXTENDED.endSequence) return row.address;
        if (kind === EXTENDED.setAddress) {
          row.address = operands.uint(Math.min(8, operands.end - operands.position));
        }
      } else if (opcode === OP.copy) emit(row);
      else if (opcode === OP.advancePc) row.address += reader.varint() * this.#instructionSize;
      else if (opcode === OP.advanceLine) row.line += reader.varint(true);
      else if (opcode === OP.setFile) row.file = reader.varint();
      else if (opcode === OP.constAddPc) row.address += this.#addressStep(255);
      else if (opcode === OP.fixedAdvancePc) row.address += reader.uint(2);
      else for (let left = this.#operandCounts[opcode - 1]; left > 0; left--) reader.varint();
    }
    return 0;
  }

  #addressStep(opcode: number): number {
    return Math.floor((opcode - this.#opcodeBase) / this.#lineRange) * this.#instructionSize;
  }
}
