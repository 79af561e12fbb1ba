import { escapeControls } from "../common/text.ts";
import { formatHex, parseHex } from "./hex.ts";
import { type Field, sizeOfNumber } from "./layout_schema.ts";

/** Integers and BCD are `bigint`, floats `number`, and text and hex `string`. */
export type Value = bigint | number | string;

/** `bytes` are in reading order: most significant first. Bad BCD gives `undefined`. */
export function valueOf(type: string, bytes: Uint8Array): Value | undefined {
  if (type === "bytes") return formatHex(bytes);
  if (type === "string") return new TextDecoder().decode(bytes).replace(/(?<!\0)\0+$/, "");
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (type === "f32") return shortestFloat32(view.getFloat32(0));
  if (type === "f64") return view.getFloat64(0);
  const digits = formatHex(bytes).replaceAll(" ", "");
  if (type === "bcd") return /^\d*$/.test(digits) ? BigInt(digits) : undefined;
  const unsigned = BigInt(`0x${digits}`);
  return type.startsWith("i") ? BigInt.asIntN(8 * bytes.length, unsigned) : unsigned;
}

/** 0.1, not the 0.10000000149011612 that widening to 64 bits would show. */
function shortestFloat32(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return rounded;
  }
  return Number(value.toPrecision(9));
}

/** The value that `equals` demands. */
export function constantOf({ type, equals }: Field): Value | undefined {
  if (equals === undefined) return undefined;
  if (type === "bytes") return formatHex(parseHex(`${equals}`));
  return type === "string" ? `${equals}` : BigInt(equals);
}

/** The size of a field that gives no `length`. A string without one runs to a zero byte. */
export function naturalSize({ type, equals }: Field): number | undefined {
  if (type === "bcd") return 1;
  if (type === "bytes") return parseHex(`${equals}`).length;
  if (type !== "string") return sizeOfNumber(type!);
  return equals === undefined ? undefined : new TextEncoder().encode(`${equals}`).length;
}

export function labelOf(value: Value, labels: Field["enum"] = {}): string | undefined {
  return Object.entries(labels).find(([key]) => BigInt(Number(key)) === value)?.[1];
}

export function showValue(value: Value, field: Field): string {
  if (field.type === "string") return escapeControls(JSON.stringify(value));
  const label = labelOf(value, field.enum);
  if (label !== undefined) return `${label} (${value})`;
  const { scale = 1, offset = 0, unit } = field;
  // Fifteen digits drop the binary residue of a scale such as 0.1.
  const shown = scale === 1 && offset === 0
    ? value
    : Number((Number(value) * scale + offset).toPrecision(15));
  return unit ? `${shown} ${unit}` : `${shown}`;
}
