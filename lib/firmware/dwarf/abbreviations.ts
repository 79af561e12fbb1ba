import type { ByteReader } from "../byte_reader.ts";
import { type Encoding, fixedSize, FORM_IMPLICIT_CONST } from "./forms.ts";
import type { DwarfSections } from "./sections.ts";

/** The shape that the debug entries with one code share. */
export interface Abbreviation {
  tag: number;
  hasChildren: boolean;
  attributes: { name: number; form: number; constant?: number }[];
  /** Of all the values together, where that never varies: most entries are skipped in one step. */
  size?: number;
}

/** Reads a unit's abbreviations only as far as they are asked for. */
export class AbbreviationTable {
  readonly #sections: DwarfSections;
  readonly #encoding: Encoding;
  readonly #unread: ByteReader;
  readonly #byCode = new Map<number, Abbreviation>();

  constructor(sections: DwarfSections, offset: number, encoding: Encoding) {
    this.#sections = sections;
    this.#encoding = encoding;
    this.#unread = sections.abbrev.at(offset);
  }

  get(code: number): Abbreviation {
    for (;;) {
      const known = this.#byCode.get(code);
      if (known) return known;
      const next = this.#unread.varint();
      if (next === 0) throw new Error(`abbreviation ${code} is missing`);
      this.#byCode.set(next, this.#read());
    }
  }

  #read(): Abbreviation {
    const reader = this.#unread;
    const tag = reader.varint();
    const hasChildren = reader.byte() !== 0;
    const attributes: Abbreviation["attributes"] = [];
    let size: number | undefined = 0;
    for (;;) {
      this.#sections.spend(2);
      const name = reader.varint();
      const form = reader.varint();
      if (name === 0 && form === 0) return { tag, hasChildren, attributes, size };
      const constant = form === FORM_IMPLICIT_CONST ? reader.varint(true) : undefined;
      attributes.push({ name, form, constant });
      const valueSize = fixedSize(form, this.#encoding);
      size = size === undefined || valueSize === undefined ? undefined : size + valueSize;
    }
  }
}
