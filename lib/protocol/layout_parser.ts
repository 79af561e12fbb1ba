import { messageOf } from "../common/errors.ts";
import { plural } from "../common/text.ts";
import { parseYamlDocument, type YamlDocument } from "../common/yaml_document.ts";
import { parseHex } from "./hex.ts";
import { adviceFor } from "./layout_advice.ts";
import {
  type Field,
  type Layout,
  LAYOUT_SCHEMA,
  parseFormula,
  sizeOfNumber,
  TYPE_CHOICES,
} from "./layout_schema.ts";

type Path = readonly PropertyKey[];
type Fail = (key: keyof Field, message: string) => never;

const MAX_PATH_STEPS = 64;
const NUMBER_KEYS = ["endian", "scale", "offset", "unit"] as const;

/** The keys that mean something on each kind of field, besides `name` and `repeat`. */
const KEYS_BY_KIND: Record<string, readonly (keyof Field)[]> = {
  integer: ["type", ...NUMBER_KEYS, "enum", "equals", "bits"],
  float: ["type", ...NUMBER_KEYS],
  bcd: ["type", "length", ...NUMBER_KEYS, "enum", "equals"],
  bytes: ["type", "length", "equals"],
  string: ["type", "length", "equals"],
  group: ["fields", "length"],
  switch: ["switch", "cases", "length"],
};

function kindOf({ type, fields, cases, switch: selector }: Field): string | undefined {
  if (type) return sizeOfNumber(type) ? (type.startsWith("f") ? "float" : "integer") : type;
  if (cases || selector) return "switch";
  return fields && "group";
}

function checkKeys(field: Field, kind: string, fail: Fail): void {
  const allowed = ["name", "repeat", ...KEYS_BY_KIND[kind]];
  for (const key of Object.keys(field) as (keyof Field)[]) {
    if (allowed.includes(key)) continue;
    const advice = adviceFor(key === "length" ? "repeat" : key === "fields" ? "group" : key);
    fail(
      key,
      `does not go with ${field.type ?? kind}. ${advice}Choose from: ${allowed.join(", ")}`,
    );
  }
  if (field.type && !field.name) fail("name", "missing");
  if (kind === "switch" && !field.cases) fail("cases", "missing");
  if (kind === "switch" && !field.switch) fail("switch", "missing");
  if (kind === "bytes" && field.length === undefined && field.equals === undefined) {
    fail("length", "missing. Give a number, an earlier field's name, or rest");
  }
}

function checkValues(field: Field, kind: string, fail: Fail): void {
  const { equals, length, bits = [] } = field;
  for (const key of [field, ...bits].flatMap((part) => Object.keys(part.enum ?? {}))) {
    if (!Number.isInteger(Number(key))) fail("enum", `the key "${key}" is not a whole number`);
  }
  const bitCount = 8 * (sizeOfNumber(field.type ?? "") ?? 0);
  const outside = bits.find(({ bit, width }) => bit + width > bitCount);
  if (outside) fail("bits", `${outside.name} lies outside bits 0 to ${bitCount - 1}`);
  if (equals === undefined || kind === "string") return;
  if (kind !== "bytes") {
    if (Number.isSafeInteger(equals)) return;
    if (typeof equals === "string" && /^(-?\d+|0x[\da-f]+)$/i.test(equals)) return;
    fail("equals", "expected a whole number; put one above 2^53 in quotes");
  }
  // YAML has already turned an unquoted 0102 or 0x0102 into a number, and lost its digits.
  if (typeof equals === "number") fail("equals", 'put hex bytes in quotes, such as "424d"');
  let size: number;
  try {
    size = parseHex(equals).length;
  } catch (error) {
    fail("equals", messageOf(error));
  }
  if (typeof length === "number" && size !== length) {
    fail("equals", `has ${plural(size, "byte")}, but length is ${length}`);
  }
}

/** `earlier` holds, for each name so far, whether it is a whole number. It grows as fields pass. */
function checkFields(
  document: YamlDocument<Layout>,
  fields: readonly Field[],
  path: Path,
  earlier: Map<string, boolean>,
): void {
  if (path.length > MAX_PATH_STEPS) {
    throw document.errorAt(path, "nested too deep, or an alias refers to itself");
  }
  for (const [index, field] of fields.entries()) {
    const here = [...path, index];
    const fail: Fail = (key, message) => {
      throw document.errorAt([...here, key], `${key}: ${message}`);
    };
    const kind = kindOf(field) ?? fail("type", `missing. Choose from: ${TYPE_CHOICES}`);
    checkKeys(field, kind, fail);
    checkValues(field, kind, fail);
    for (const key of ["length", "repeat"] as const) {
      const count = field[key];
      if (typeof count !== "string" || count === "rest" || earlier.get(count)) continue;
      if (earlier.get(parseFormula(count).field)) continue;
      const choices = ["a number", "rest", ...[...earlier.keys()].filter((n) => earlier.get(n))];
      fail(key, `"${count}" is no earlier integer field. Choose from: ${choices.join(", ")}`);
    }
    if (field.switch && !earlier.has(field.switch)) {
      const choices = [...earlier.keys()].join(", ");
      fail("switch", `"${field.switch}" is no earlier field. Choose from: ${choices}`);
    }
    checkFields(document, field.fields ?? [], [...here, "fields"], earlier);
    for (const [key, branch] of Object.entries(field.cases ?? {})) {
      // In the document, a key such as 3 is a number.
      const node = Number.isNaN(Number(key)) ? key : Number(key);
      checkFields(document, branch, [...here, "cases", node], earlier);
    }
    if (field.type) earlier.set(field.name!, kind === "integer" || kind === "bcd");
    for (const { name } of field.bits ?? []) earlier.set(name, true);
  }
}

/** Reads a layout, and reports the first mistake with its line and the valid choices. */
export function parseLayout(text: string, name: string): Layout {
  const document = parseYamlDocument(text, name, LAYOUT_SCHEMA);
  checkFields(document, document.value.fields, ["fields"], new Map());
  return document.value;
}
