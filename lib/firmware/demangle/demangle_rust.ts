import type { MangledText } from "./mangled_text.ts";

const LEGACY_ESCAPES: Record<string, string> = {
  SP: "@",
  BP: "*",
  RF: "&",
  LT: "<",
  GT: ">",
  LP: "(",
  RP: ")",
  C: ",",
};
const BASIC_TYPES: Record<string, string> = {
  a: "i8",
  b: "bool",
  c: "char",
  d: "f64",
  e: "str",
  f: "f32",
  h: "u8",
  i: "isize",
  j: "usize",
  l: "i32",
  m: "u32",
  n: "i128",
  o: "u128",
  p: "_",
  s: "i16",
  t: "u16",
  u: "()",
  v: "...",
  x: "i64",
  y: "u64",
  z: "!",
};
const POINTERS: Record<string, string> = { R: "&", Q: "&mut ", P: "*const ", O: "*mut " };
const SPECIAL_NAMESPACES: Record<string, string> = { C: "closure", S: "shim" };
const BASE_62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** The older scheme: counted path parts, here without their closing hash. */
export function demangleLegacyRust(input: MangledText): string {
  const parts: string[] = [];
  while (!input.done) parts.push(input.take(Number(input.match(/^\d+/) ?? input.fail())));
  return parts.map((part) =>
    part.replace(/^_\$/, "$").replaceAll("..", "::").replace(
      /\$(?:u([0-9a-f]+)|([A-Z]+))\$/g,
      (_, hex, name) =>
        hex ? String.fromCodePoint(parseInt(hex, 16)) : LEGACY_ESCAPES[name] ?? input.fail(),
    )
  ).join("::");
}

/** The v0 scheme. Crate hashes and lifetimes are left out. */
export function demangleRust(input: MangledText): string {
  return new RustName(input).path("::");
}

class RustName {
  readonly #input: MangledText;

  constructor(input: MangledText) {
    this.#input = input;
  }

  /** `turbofish` stands before generic arguments: `::` in a value, nothing in a type. */
  path(turbofish: string = ""): string {
    return this.#part(() => this.#readPath(turbofish));
  }

  #readPath(turbofish: string): string {
    const input = this.#input;
    const kind = input.take(1);
    if (kind === "C") {
      this.#tagged("s");
      return this.#identifier();
    }
    if (kind === "N") {
      const namespace = input.take(1);
      const parent = this.path(turbofish);
      const index = this.#tagged("s");
      const name = this.#identifier();
      if (/[a-z]/.test(namespace)) return name ? `${parent}::${name}` : parent;
      const label = SPECIAL_NAMESPACES[namespace] ?? namespace;
      return `${parent}::{${label}${name && `:${name}`}#${index}}`;
    }
    if (kind === "I") {
      const path = this.path(turbofish);
      const generics = input.list(() => this.#genericArgument()).filter(Boolean);
      return generics.length > 0 ? `${path}${turbofish}<${generics.join(", ")}>` : path;
    }
    if (kind === "M" || kind === "X") {
      // Where the `impl` block stands says less than the type that it is for.
      this.#tagged("s");
      this.path();
    } else if (kind !== "Y") input.fail();
    return kind === "M" ? `<${this.#type()}>` : `<${this.#type()} as ${this.path()}>`;
  }

  #genericArgument(): string {
    if (this.#tagged("L") > 0) return "";
    return this.#input.eat("K") ? this.#constant() : this.#type();
  }

  #type(): string {
    return this.#part(() => this.#input.lookUp(BASIC_TYPES) ?? this.#compoundType());
  }

  #compoundType(): string {
    const input = this.#input;
    const pointer = input.lookUp(POINTERS);
    if (pointer) {
      this.#tagged("L");
      return pointer + this.#type();
    }
    if (input.eat("A")) return `[${this.#type()}; ${this.#constant()}]`;
    if (input.eat("S")) return `[${this.#type()}]`;
    if (input.eat("T")) {
      const members = input.list(() => this.#type());
      return `(${members.join(", ")}${members.length === 1 ? "," : ""})`;
    }
    if (input.eat("F")) return this.#functionType();
    if (!input.eat("D")) return this.path();
    this.#tagged("G");
    const traits = input.list(() => this.#trait());
    this.#tagged("L");
    return `dyn ${traits.join(" + ")}`;
  }

  #functionType(): string {
    const input = this.#input;
    this.#tagged("G");
    const unsafe = input.eat("U") ? "unsafe " : "";
    const abi = input.eat("K") && (input.eat("C") ? "C" : this.#identifier().replaceAll("_", "-"));
    const parameters = input.list(() => this.#type()).join(", ");
    const result = input.eat("u") ? "" : ` -> ${this.#type()}`;
    return `${unsafe}${abi ? `extern "${abi}" ` : ""}fn(${parameters})${result}`;
  }

  #trait(): string {
    let trait = this.path();
    while (this.#input.eat("p")) {
      const opened = trait.endsWith(">") ? `${trait.slice(0, -1)}, ` : `${trait}<`;
      trait = this.#input.bounded(`${opened}${this.#identifier()} = ${this.#type()}>`);
    }
    return trait;
  }

  #constant(): string {
    return this.#part(() => {
      const input = this.#input;
      const type = input.lookUp(BASIC_TYPES) ?? input.fail();
      if (type === "_") return type;
      const sign = input.eat("n") ? "-" : "";
      const value = BigInt(`0x0${input.match(/^[0-9a-f]*/)}`);
      input.expect("_");
      if (type === "bool") return String(value !== 0n);
      if (type === "char") return `'${String.fromCodePoint(Number(value))}'`;
      return /^[iu]/.test(type) ? sign + value : input.fail();
    });
  }

  /** Reads a part here, or where a back reference points. */
  #part(read: () => string): string {
    const input = this.#input;
    return input.bounded(input.nested(() => {
      if (!input.eat("B")) return read();
      const target = this.#number();
      const resume = input.position;
      input.position = target;
      const part = this.#part(read);
      input.position = resume;
      return part;
    }));
  }

  #identifier(): string {
    const length = Number(this.#input.match(/^(0|[1-9]\d*)/) ?? this.#input.fail());
    this.#input.eat("_");
    return this.#input.take(length);
  }

  /** 0 if the tag is absent, and otherwise one more than the number after it. */
  #tagged(tag: string): number {
    return this.#input.eat(tag) ? this.#number() + 1 : 0;
  }

  #number(): number {
    const digits = [...this.#input.match(/^[0-9a-zA-Z]*/) ?? ""];
    this.#input.expect("_");
    const value = digits.reduce((sum, digit) => sum * 62 + BASE_62.indexOf(digit), 0);
    return digits.length > 0 ? value + 1 : 0;
  }
}
