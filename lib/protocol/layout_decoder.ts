import { escapeControls, plural, shorten } from "../common/text.ts";
import { sameBytes } from "./bytes.ts";
import { type Checksum, checksumBytes, CHECKSUMS } from "./checksums.ts";
import { formatHex } from "./hex.ts";
import { type Count, type Field, type Layout, parseFormula } from "./layout_schema.ts";
import {
  constantOf,
  labelOf,
  naturalSize,
  showValue,
  type Value,
  valueOf,
} from "./layout_values.ts";

/** Bounds the work that a hostile length or nested repeats can ask for. */
const MAX_STEPS = 100_000;

export interface Decoded {
  /** `name: value`, as far as decoding came. */
  lines: string[];
  /** Where the frame ends. */
  end: number;
  problem?: string;
  /** More bytes could change the result: the frame is short, or a field takes the `rest`. */
  open: boolean;
  /** The bytes end before the frame does. */
  short: boolean;
}

/** About one step, and more where a long name or a large table makes a value expensive. */
function costOf(field: Field, name: string): number {
  return 1 + Math.floor(name.length / 256 + Object.keys(field.enum ?? {}).length / 16);
}

class FrameError extends Error {}

class Decoder {
  readonly #layout: Layout;
  readonly #bytes: Uint8Array;
  readonly #earlier = new Map<string, { value: Value; field: Field }>();
  readonly #lines: string[] = [];
  #at = 0;
  /** The end of the innermost group that has a `length`. */
  #limit: number | undefined;
  #steps = 0;
  #open = false;
  #short = false;

  constructor(layout: Layout, bytes: Uint8Array) {
    this.#layout = layout;
    this.#bytes = bytes;
  }

  decode(): Decoded {
    let problem: string | undefined;
    try {
      this.#fields(this.#layout.fields, "");
      if (this.#layout.checksum) this.#checksum(this.#layout.checksum);
    } catch (error) {
      if (!(error instanceof FrameError)) throw error;
      problem = escapeControls(error.message);
    }
    const lines = this.#lines.map(escapeControls);
    return { lines, end: this.#at, problem, open: this.#open || this.#short, short: this.#short };
  }

  #fields(fields: readonly Field[], prefix: string): void {
    for (const field of fields) {
      const name = prefix + (field.name ?? "");
      if (field.repeat !== undefined) this.#repeat(field, field.repeat, name);
      else if (field.type) this.#single(field, name);
      else this.#group(field, field.name ? `${name}.` : prefix);
    }
  }

  #repeat(field: Field, repeat: Count, name: string): void {
    const count = repeat === "rest" ? Infinity : this.#count(repeat, name);
    const stop = repeat === "rest" ? this.#restEnd() : Infinity;
    const values: string[] = [];
    this.#step();
    try {
      for (let index = 0; index < count && this.#at < stop; index++) {
        const item = `${name}[${index}]`;
        if (!field.type) this.#group(field, `${item}.`);
        else if (field.bits || field.type === "bytes") this.#single(field, item);
        else values.push(showValue(this.#read(field, item), field));
      }
    } finally {
      if (values.length > 0) this.#lines.push(`${name}: ${values.join(", ")}`);
    }
  }

  #single(field: Field, name: string): void {
    const value = this.#read(field, name);
    this.#lines.push(`${name}: ${showValue(value, field)}`.trimEnd());
    for (const part of field.bits ?? []) {
      this.#step(costOf(part, name));
      const bits = BigInt.asUintN(part.width, BigInt(value) >> BigInt(part.bit));
      this.#earlier.set(part.name, { value: bits, field: part });
      this.#lines.push(`${name}.${part.name}: ${showValue(bits, part)}`);
    }
  }

  #group(field: Field, prefix: string): void {
    this.#step(costOf(field, prefix));
    const fields = field.fields ?? this.#chosenCase(field);
    if (field.length === undefined) return this.#fields(fields, prefix);
    const name = field.name ?? "the group";
    const size = this.#count(field.length, name);
    this.#need(size, name);
    const outer = this.#limit;
    this.#limit = this.#at + size;
    this.#fields(fields, prefix);
    this.#passOver(this.#limit, prefix);
    this.#limit = outer;
  }

  #chosenCase({ switch: selector = "", cases = {} }: Field): Field[] {
    const { value, field } = this.#lookUp(selector);
    const label = labelOf(value, field.enum);
    const matches = (key: string): boolean =>
      key === `${value}` || key === label ||
      (/^0x[\da-f]+$/i.test(key) && BigInt(key) === value);
    const keys = Object.keys(cases);
    this.#step(costOf(field, selector) + keys.join().length / 16);
    const key = keys.find((key) => key.split(",").some((part) => matches(part.trim())));
    if (key !== undefined || cases.default) return cases[key ?? "default"];
    throw new FrameError(
      `No case for this ${selector} at offset ${this.#at}; the layout has ${keys.join(", ")}.`,
    );
  }

  #read(field: Field, name: string): Value {
    this.#step(costOf(field, name));
    const type = field.type!;
    const size = field.length === undefined
      ? naturalSize(field) ?? this.#sizeThroughZero()
      : this.#count(field.length, name);
    this.#need(size, name);
    const bytes = this.#bytes.subarray(this.#at, this.#at + size);
    const ordered = type !== "bytes" && type !== "string";
    const little = ordered && (field.endian ?? this.#layout.endian) === "little";
    const value = valueOf(type, little ? bytes.toReversed() : bytes);
    const constant = constantOf(field);
    if (value === undefined || (constant !== undefined && value !== constant)) {
      const fault = value === undefined ? "Bad BCD" : "Wrong constant";
      const expected = value === undefined ? "decimal digits" : showValue(constant!, field);
      const found = typeof value === "bigint" ? showValue(value, field) : formatHex(bytes);
      throw new FrameError(
        `${fault} at offset ${this.#at}: ${name} is ${shorten(found, 100)}, expected ${expected}.`,
      );
    }
    this.#at += size;
    this.#earlier.set(field.name!, { value, field });
    return value;
  }

  #sizeThroughZero(): number {
    const zero = this.#bytes.indexOf(0, this.#at);
    return (zero < 0 ? this.#bytes.length : zero) + 1 - this.#at;
  }

  #checksum({ type, from, endian }: NonNullable<Layout["checksum"]>): void {
    const checksum: Checksum = CHECKSUMS[type];
    this.#need(checksum.size, "the checksum");
    const order = endian ?? checksum.endian ?? this.#layout.endian;
    const found = (at: number): Uint8Array => this.#bytes.subarray(at, at + checksum.size);
    const computed = (at: number): Uint8Array =>
      checksumBytes(checksum, this.#bytes.subarray(from, at), order);
    // Either more bytes follow the frame, or the layout describes only the start of it.
    const last = this.#bytes.length - checksum.size;
    const at = [this.#at, last].find((at) => sameBytes(found(at), computed(at)));
    if (at === undefined) {
      this.#open = true;
      const swapped = sameBytes(found(last), computed(last).reverse());
      throw new FrameError(
        `Bad checksum at offset ${last}: found ${formatHex(found(last))}, but ${type} gives ` +
          `${formatHex(computed(last))}.${swapped ? " Set the checksum's endian." : ""}`,
      );
    }
    this.#passOver(at, "");
    this.#lines.push(`checksum: ok (${type})`);
    this.#at += checksum.size;
  }

  #passOver(end: number, prefix: string): void {
    if (end === this.#at) return;
    this.#lines.push(`${prefix}undecoded: ${formatHex(this.#bytes.subarray(this.#at, end))}`);
    this.#at = end;
  }

  #restEnd(): number {
    if (this.#limit !== undefined) return this.#limit;
    this.#open = true;
    const { checksum } = this.#layout;
    return Math.max(this.#at, this.#bytes.length - (checksum ? CHECKSUMS[checksum.type].size : 0));
  }

  #count(count: Count, name: string): number {
    if (typeof count === "number") return count;
    if (count === "rest") return this.#restEnd() - this.#at;
    const { field, apply } = this.#earlier.has(count)
      ? { field: count, apply: Number }
      : parseFormula(count);
    const result = apply(Number(this.#lookUp(field).value));
    if (Number.isInteger(result) && result >= 0) return result;
    throw new FrameError(`Bad length at offset ${this.#at}: ${count} is ${result} for ${name}.`);
  }

  #lookUp(name: string): { value: Value; field: Field } {
    const earlier = this.#earlier.get(name);
    if (earlier) return earlier;
    throw new FrameError(`${name} is needed at offset ${this.#at}, but this frame has none.`);
  }

  #need(size: number, name: string): void {
    const left = (this.#limit ?? this.#bytes.length) - this.#at;
    if (size <= left) return;
    this.#short = this.#limit === undefined;
    throw new FrameError(
      `Short frame at offset ${this.#at}: ${name} needs ${plural(size, "byte")}, ${left} left.`,
    );
  }

  #step(cost: number = 1): void {
    if ((this.#steps += cost) <= MAX_STEPS) return;
    throw new FrameError(`Stopped at offset ${this.#at}: over the limit of ${MAX_STEPS} values.`);
  }
}

/** Decodes the frame at the start of `bytes`. What is wrong with it is a result, not an error. */
export function decodeFrame(layout: Layout, bytes: Uint8Array): Decoded {
  return new Decoder(layout, bytes).decode();
}
