import type { ByteReader } from "../byte_reader.ts";

/** What the sizes of values depend on. */
export interface Encoding {
  version: number;
  addressSize: number;
  offsetSize: number;
}

type Layout =
  | number
  | "address"
  | "offset"
  | "reference"
  | "unsigned"
  | "signed"
  | "string"
  | "block"
  | "block1"
  | "block2"
  | "block4";

type Meaning =
  | "number"
  | "address"
  | "address index"
  | "inline string"
  | "string offset"
  | "line string offset"
  | "string index"
  | "unit reference"
  | "section reference"
  | "range list index"
  | "opaque";

export interface Value {
  meaning: Meaning;
  /** For an inline string, its position. */
  number: number;
}

const FORM_INDIRECT = 0x16;
export const FORM_IMPLICIT_CONST = 0x21;

/** Each `DW_FORM`: its size in bytes or how to find that, and what its value stands for. */
const FORMS: Record<number, [Layout, Meaning] | undefined> = {
  0x01: ["address", "address"], // addr
  0x03: ["block2", "opaque"],
  0x04: ["block4", "opaque"],
  0x05: [2, "number"], // data2
  0x06: [4, "number"], // data4
  0x07: [8, "number"], // data8
  0x08: ["string", "inline string"],
  0x09: ["block", "opaque"],
  0x0a: ["block1", "opaque"],
  0x0b: [1, "number"], // data1
  0x0c: [1, "number"], // flag
  0x0d: ["signed", "number"], // sdata
  0x0e: ["offset", "string offset"], // strp
  0x0f: ["unsigned", "number"], // udata
  0x10: ["reference", "section reference"], // ref_addr
  0x11: [1, "unit reference"],
  0x12: [2, "unit reference"],
  0x13: [4, "unit reference"],
  0x14: [8, "unit reference"],
  0x15: ["unsigned", "unit reference"],
  0x17: ["offset", "number"], // sec_offset
  0x18: ["block", "opaque"], // exprloc
  0x19: [0, "opaque"], // flag_present
  0x1a: ["unsigned", "string index"],
  0x1b: ["unsigned", "address index"],
  0x1c: [4, "opaque"], // ref_sup4
  0x1d: ["offset", "opaque"], // strp_sup
  0x1e: [16, "opaque"], // data16
  0x1f: ["offset", "line string offset"],
  0x20: [8, "opaque"], // ref_sig8
  [FORM_IMPLICIT_CONST]: [0, "number"],
  0x22: ["unsigned", "opaque"], // loclistx
  0x23: ["unsigned", "range list index"],
  0x24: [8, "opaque"], // ref_sup8
  0x25: [1, "string index"],
  0x26: [2, "string index"],
  0x27: [3, "string index"],
  0x28: [4, "string index"],
  0x29: [1, "address index"],
  0x2a: [2, "address index"],
  0x2b: [3, "address index"],
  0x2c: [4, "address index"],
  0x1f01: ["unsigned", "address index"], // GNU_addr_index
  0x1f02: ["unsigned", "opaque"], // GNU_str_index
  0x1f20: ["offset", "opaque"], // GNU_ref_alt
  0x1f21: ["offset", "opaque"], // GNU_strp_alt
};

/** The size of every value of this form, if they all have the same. */
export function fixedSize(form: number, encoding: Encoding): number | undefined {
  const layout = FORMS[form]?.[0];
  if (typeof layout === "number") return layout;
  if (layout === "address") return encoding.addressSize;
  if (layout === "offset") return encoding.offsetSize;
  if (layout === "reference") return encoding[encoding.version > 2 ? "offsetSize" : "addressSize"];
}

export function readValue(reader: ByteReader, declaredForm: number, encoding: Encoding): Value {
  const form = declaredForm === FORM_INDIRECT ? reader.varint() : declaredForm;
  const known = FORMS[form];
  if (!known) throw new Error(`attribute form 0x${form.toString(16)} is unknown`);
  const size = fixedSize(form, encoding);
  return {
    meaning: known[1],
    number: size === undefined ? readVariable(reader, known[0]) : reader.uint(size),
  };
}

function readVariable(reader: ByteReader, layout: Layout): number {
  switch (layout) {
    case "string":
      return reader.skipString();
    case "block":
      return reader.skip(reader.varint());
    case "block1":
      return reader.skip(reader.byte());
    case "block2":
      return reader.skip(reader.uint(2));
    case "block4":
      return reader.skip(reader.uint(4));
    default:
      return reader.varint(layout === "signed");
  }
}
