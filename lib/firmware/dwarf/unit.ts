import type { ByteReader } from "../byte_reader.ts";
import { type Abbreviation, AbbreviationTable } from "./abbreviations.ts";
import { type Encoding, readValue, type Value } from "./forms.ts";
import { type DwarfSections, readContribution, readVersion } from "./sections.ts";

/** The `DW_AT` codes that lookups use. */
export const AT = {
  name: 0x03,
  lineTable: 0x10,
  lowPc: 0x11,
  highPc: 0x12,
  language: 0x13,
  directory: 0x1b,
  abstractOrigin: 0x31,
  declarationLine: 0x3b,
  specification: 0x47,
  ranges: 0x55,
  callFile: 0x58,
  callLine: 0x59,
  linkageName: 0x6e,
  stringOffsetsBase: 0x72,
  addressBase: 0x73,
  rangeListsBase: 0x74,
  oldLinkageName: 0x2007,
  oldAddressBase: 0x2133,
} as const;

const TYPE_UNITS = [2, 6];
const SPLIT_UNITS = [4, 5];

/** The attributes of one debug entry, by their `AT` code. */
export type Entry = Map<number, Value>;

/** The debug entries of one compiled source file. */
export class Unit implements Encoding {
  readonly sections: DwarfSections;
  /** Offsets in `.debug_info`. */
  readonly start: number;
  readonly end: number;
  readonly version: number;
  readonly addressSize: number;
  readonly offsetSize: number;
  readonly root: Entry;
  readonly rootOffset: number;
  readonly #body: ByteReader;
  readonly #abbreviationOffset: number;
  #abbreviations?: AbbreviationTable;

  /** Reads the unit at the cursor. Even if that throws, the cursor has moved on. */
  constructor(sections: DwarfSections, info: ByteReader) {
    this.sections = sections;
    this.start = info.position;
    const { body, offsetSize } = readContribution(info);
    this.end = body.end;
    this.#body = body;
    this.offsetSize = offsetSize;
    this.version = readVersion(body);
    if (this.version === 5) {
      const type = body.byte();
      this.addressSize = body.byte();
      this.#abbreviationOffset = body.uint(offsetSize);
      body.skip(TYPE_UNITS.includes(type) ? 8 + offsetSize : SPLIT_UNITS.includes(type) ? 8 : 0);
    } else {
      this.#abbreviationOffset = body.uint(offsetSize);
      this.addressSize = body.byte();
    }
    if (![2, 4, 8].includes(this.addressSize)) throw new Error("an address size is invalid");
    this.rootOffset = body.position;
    this.root = this.entryAt(this.rootOffset);
    // Most units are never opened again, so their tables are not kept.
    this.#abbreviations = undefined;
  }

  entryAt(offset: number): Entry {
    const reader = this.#body.at(offset);
    return this.#readEntry(reader, this.#abbreviation(reader.varint()));
  }

  /**
   * Visits the entries with a given tag among the one at `offset` and all below it.
   * Stops at the end of that subtree.
   */
  walk(
    offset: number,
    tag: number,
    visit: (entry: Entry, offset: number, depth: number) => void,
  ): void {
    const reader = this.#body.at(offset);
    let depth = 0;
    do {
      const entryOffset = reader.position;
      const code = reader.varint();
      if (code === 0) {
        depth--;
        continue;
      }
      const shape = this.#abbreviation(code);
      if (shape.tag === tag) visit(this.#readEntry(reader, shape), entryOffset, depth);
      else if (shape.size !== undefined) reader.skip(shape.size);
      else {
        this.sections.spend(shape.attributes.length);
        for (const { form } of shape.attributes) readValue(reader, form, this);
      }
      if (shape.hasChildren) depth++;
    } while (depth > 0 && !reader.done);
  }

  /** `home` is the section that the value was read from. */
  text(value: Value | undefined, home: ByteReader = this.sections.info): string | undefined {
    const { str, lineStr, strOffsets } = this.sections;
    switch (value?.meaning) {
      case "inline string":
        return home.stringAt(value.number);
      case "string offset":
        return str.stringAt(value.number);
      case "line string offset":
        return lineStr.stringAt(value.number);
      case "string index": {
        const slot = this.base(AT.stringOffsetsBase) + value.number * this.offsetSize;
        return str.stringAt(strOffsets.at(slot).uint(this.offsetSize));
      }
    }
  }

  address(value: Value | undefined): number | undefined {
    if (value?.meaning === "address") return value.number;
    if (value?.meaning === "address index") return this.indexedAddress(value.number);
  }

  indexedAddress(index: number): number {
    const base = this.base(AT.addressBase) || this.base(AT.oldAddressBase);
    return this.sections.addr.at(base + index * this.addressSize).uint(this.addressSize);
  }

  /** The offset in `.debug_info` that a reference points at. */
  target(value: Value | undefined): number | undefined {
    if (value?.meaning === "section reference") return value.number;
    if (value?.meaning === "unit reference") return this.start + value.number;
  }

  /** Where this unit's part of a shared table begins. */
  base(attribute: number): number {
    return this.root.get(attribute)?.number ?? 0;
  }

  #abbreviation(code: number): Abbreviation {
    this.#abbreviations ??= new AbbreviationTable(this.sections, this.#abbreviationOffset, this);
    return this.#abbreviations.get(code);
  }

  #readEntry(reader: ByteReader, { attributes }: Abbreviation): Entry {
    this.sections.spend(attributes.length);
    const entry: Entry = new Map();
    for (const { name, form, constant } of attributes) {
      const value = readValue(reader, form, this);
      value.number = constant ?? value.number;
      entry.set(name, value);
    }
    return entry;
  }
}
