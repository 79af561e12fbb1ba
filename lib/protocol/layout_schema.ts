import { z } from "zod";
import { mapping } from "../common/mapping.ts";
import { CHECKSUMS } from "./checksums.ts";
import { adviceFor, EXAMPLES } from "./layout_advice.ts";

const INTEGER_TYPES = ["u", "i"].flatMap((sign) => [8, 16, 24, 32, 48, 64].map((n) => sign + n));
const TYPES = [...INTEGER_TYPES, "f32", "f64", "bytes", "string", "bcd"];

/** Other names that datasheets and C use, as `spelling` reduces them. */
const SYNONYMS: Record<string, string> = {
  float: "f32",
  float32: "f32",
  float64: "f64",
  double: "f64",
  ascii: "string",
  str: "string",
  cstring: "string",
  byte: "u8",
  bigendian: "big",
  littleendian: "little",
  be: "big",
  le: "little",
  sum: "sum8",
  xor: "xor8",
  crc16ccitt: "crc16ccittfalse",
};

function spelling(name: string): string {
  const plain = name.toLowerCase().replace(/[^a-z0-9]/g, "").replace(/^(u|i)i?nt(\d+)t?$/, "$1$2");
  return Object.hasOwn(SYNONYMS, plain) ? SYNONYMS[plain] : plain;
}

/** One of `names`, in any letter case and punctuation: `CRC-16/MODBUS`, `uint16_t`. */
function oneOf<Name extends string>(names: readonly Name[]): z.ZodType<Name> {
  return z.unknown().transform((given, context) => {
    const name = names.find((name) => spelling(name) === spelling(String(given)));
    if (name) return name;
    const fault = given === undefined ? "missing" : `${JSON.stringify(given)} is not known`;
    const message = `${fault}. ${adviceFor(String(given))}Choose from: ${names.join(", ")}`;
    context.addIssue({ code: "custom", message });
    return z.NEVER;
  });
}

export interface BitField {
  name: string;
  /** The lowest bit; 0 is the least significant. */
  bit: number;
  width: number;
  enum?: Record<string, string>;
}

/** A number, `rest`, or an earlier field with optional arithmetic: `size`, `size / 2 - 1`. */
export type Count = number | string;

export interface Field {
  name?: string;
  type?: string;
  length?: Count;
  repeat?: Count;
  endian?: "big" | "little";
  scale?: number;
  offset?: number;
  unit?: string;
  enum?: Record<string, string>;
  equals?: number | string;
  bits?: BitField[];
  fields?: Field[];
  switch?: string;
  cases?: Record<string, Field[]>;
}

export interface Layout {
  name?: string;
  endian?: "big" | "little";
  fields: Field[];
  checksum?: { type: keyof typeof CHECKSUMS; from: number; endian?: "big" | "little" };
}

/** Bounded, since a repeat multiplies whatever work a name or a key costs. */
const text = z.string().max(200, "over the limit of 200 characters").trim();
const label = z.union([text, z.number(), z.boolean()], "expected text")
  .transform(String);
const endian = oneOf(["big", "little"] as const).optional();
const count = z.union(
  [z.int().min(0), text],
  "expected a whole number, an earlier field's name, or rest",
).optional();
const factor = z.number("expected a number, such as 0.1").optional();
const labels = z.record(text, label, EXAMPLES.enum).optional();

const bitField = mapping({
  name: label,
  bit: z.int(EXAMPLES.bits).min(0),
  width: z.int(EXAMPLES.bits).min(1).default(1),
  enum: labels,
}, () => `${EXAMPLES.bits}. `);

const fields: z.ZodType<Field[]> = z.lazy(() =>
  z.array(
    mapping({
      name: label.optional(),
      type: oneOf(TYPES).optional(),
      length: count,
      repeat: count,
      endian,
      scale: factor,
      offset: factor,
      unit: label.optional(),
      enum: labels,
      equals: z.union([z.number(), z.string().max(1000)], "expected a number or text").optional(),
      bits: z.array(bitField, EXAMPLES.bits).optional(),
      fields: fields.optional(),
      switch: label.optional(),
      cases: z.record(text, fields, EXAMPLES.choice).optional(),
    }, adviceFor),
    "expected a list of fields, such as [{ name: size, type: u8 }]",
  )
);

export const LAYOUT_SCHEMA: z.ZodType<Layout> = mapping({
  name: label.optional(),
  description: z.string().nullish(),
  endian,
  fields,
  checksum: z.preprocess(
    (given) => typeof given === "string" ? { type: given } : given,
    mapping({
      type: oneOf(Object.keys(CHECKSUMS) as (keyof typeof CHECKSUMS)[]),
      from: z.int().min(0).default(0),
      endian,
    }),
  ).optional(),
});

export const TYPE_CHOICES: string = TYPES.join(", ");

/** The size in bytes of an integer or float type. */
export function sizeOfNumber(type: string): number | undefined {
  return /^[uif]\d/.test(type) ? Number(type.slice(1)) / 8 : undefined;
}

export interface Formula {
  field: string;
  apply(value: number): number;
}

/** Reads `size`, `size - 2` or `count * 4 + 1`. */
export function parseFormula(text: string): Formula {
  const compact = text.replace(/\s+/g, " ");
  const match = /(?: ?([*/]) ?(\d{1,9}))?(?: ?([-+]) ?(\d{1,9}))?$/.exec(compact)!;
  const [, scaling, factor = "1", sign = "+", term = "0"] = match;
  return {
    field: compact.slice(0, match.index),
    apply: (value) =>
      (scaling === "/" ? value / Number(factor) : value * Number(factor)) + Number(sign + term),
  };
}
