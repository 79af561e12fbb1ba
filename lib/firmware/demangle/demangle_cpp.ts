import {
  BUILTIN_TYPES,
  LITERAL_SUFFIXES,
  OPERATORS,
  POINTER_SIGNS,
  REFERENCE_QUALIFIERS,
  STANDARD_NAMES,
} from "./cpp_codes.ts";
import {
  type CppType,
  namedType,
  packOf,
  pointerTo,
  qualified,
  spell,
  spellAll,
  withArguments,
} from "./cpp_type.ts";
import type { MangledText } from "./mangled_text.ts";

interface Name {
  text: string;
  /** Of a member function, such as ` const`. */
  qualifiers?: string;
  templateArguments?: CppType[];
  /** Constructors, destructors and conversions. */
  lacksResult?: boolean;
}

/**
 * A function's name and parameters, without its result type. Expressions are not read: in the
 * parameters they give `name(…)`, and in the name they throw.
 */
export function demangleCpp(input: MangledText): string {
  const thunk = input.match(/^T(hn?\d+_|vn?\d+_n?\d+_)/);
  const prefix = thunk ? `${thunk[1] === "h" ? "non-" : ""}virtual thunk to ` : "";
  const parser = new CppName(input);
  const name = parser.name();
  try {
    const signature = parser.signature(name);
    return prefix + (input.done ? signature : input.fail());
  } catch {
    return `${prefix}${name.text}(…)${name.qualifiers ?? ""}`;
  }
}

class CppName {
  readonly #input: MangledText;
  /** What `S_`, `S0_` … stand for. One that holds a template parameter is read again when used. */
  readonly #substitutions: (() => CppType)[] = [];
  #templateArguments: CppType[] | "auto" = [];
  #parameterUses = 0;
  #rereading = false;

  constructor(input: MangledText) {
    this.#input = input;
  }

  name(): Name {
    const input = this.#input;
    return input.nested(() => {
      if (input.eat("N")) return this.#nestedName();
      if (input.eat("Z")) return this.#localName();
      const name = this.#unqualifiedName(input.eat("St") ? "std" : "");
      if (!input.sees("I")) return name;
      this.#remember(() => namedType(name.text));
      return this.#instance(name);
    });
  }

  signature({ text, qualifiers = "", templateArguments, lacksResult }: Name): string {
    if (this.#input.done || this.#input.sees("E")) return text;
    return this.#within(templateArguments ?? this.#templateArguments, () => {
      if (templateArguments && !lacksResult) this.#type();
      return this.#input.bounded(text + this.#parameters() + qualifiers);
    });
  }

  #nestedName(): Name {
    const input = this.#input;
    const qualifiers = this.#qualifiers() + (input.lookUp(REFERENCE_QUALIFIERS) ?? "");
    const uses = this.#parameterUses;
    let name: Name = { text: "" };
    while (!input.eat("E")) {
      if (input.eat("M")) continue;
      if (input.sees("S")) {
        name = { text: input.eat("St") ? "std" : spell(this.#substitution()) };
        continue;
      }
      if (input.sees("I")) name = this.#instance(name);
      else if (input.sees("T")) name = { text: spell(this.#templateParameter()) };
      else name = this.#unqualifiedName(name.text);
      const prefix = namedType(input.bounded(name.text));
      const scope = uses === this.#parameterUses ? undefined : this.#templateArguments;
      if (input.sees("E")) continue;
      // A prefix cannot be read again alone, so it holds only under the same template arguments.
      this.#remember(() => {
        if (scope) this.#parameterUses++;
        return !scope || scope === this.#templateArguments ? prefix : input.fail();
      });
    }
    return { ...name, qualifiers };
  }

  #localName(): Name {
    const input = this.#input;
    const uses = this.#parameterUses;
    const owner = this.signature(this.name());
    // Those were the owner's own template parameters.
    this.#parameterUses = uses;
    input.expect("E");
    const name = this.name();
    input.match(/^(_\d|__\d+_)/);
    return { ...name, text: input.bounded(`${owner}::${name.text}`) };
  }

  #unqualifiedName(scope: string): Name {
    const input = this.#input;
    input.eat("L");
    const structor = input.match(/^(C[1-5]|D[0-5])/);
    const conversion = !structor && input.eat("cv");
    let text = structor
      ? (structor[0] === "D" ? "~" : "") + (className(scope) ?? input.fail())
      : conversion
      ? `operator ${spell(this.#within([], () => this.#type()))}`
      : this.#simpleName();
    while (input.eat("B")) text += `[abi:${this.#identifier()}]`;
    return { text: scope ? `${scope}::${text}` : text, lacksResult: !!structor || conversion };
  }

  #simpleName(): string {
    const input = this.#input;
    if (input.seesDigit()) return this.#identifier();
    if (input.eat("Ut")) return `{unnamed type#${this.#index(10) + 1}}`;
    if (input.eat("li")) return `operator"" ${this.#identifier()}`;
    if (!input.eat("Ul")) return `operator${input.lookUp(OPERATORS) ?? input.fail()}`;
    const uses = this.#parameterUses;
    const parameters = this.#within("auto", () => this.#parameters());
    this.#parameterUses = uses;
    input.expect("E");
    return `{lambda${parameters}#${this.#index(10) + 1}}`;
  }

  #identifier(): string {
    const name = this.#input.take(Number(this.#input.match(/^\d+/) ?? this.#input.fail()));
    return name.startsWith("_GLOBAL__N") ? "(anonymous namespace)" : name;
  }

  #instance(template: Name): Name {
    this.#input.expect("I");
    const templateArguments = this.#input.list(() => this.#templateArgument());
    const text = withArguments(template.text, templateArguments);
    return { ...template, text, templateArguments };
  }

  #templateArgument(): CppType {
    const input = this.#input;
    if (input.match(/^[JI]/)) {
      return packOf(input.list(() => input.nested(() => this.#templateArgument())));
    }
    if (input.eat("X")) {
      const parameter = this.#templateParameter();
      input.expect("E");
      return parameter;
    }
    if (!input.eat("L")) return this.#type();
    const bool = input.match(/^b[01]E/);
    if (bool) return namedType(String(bool === "b1E"));
    const suffix = input.lookUp(LITERAL_SUFFIXES);
    const cast = suffix === undefined ? `(${spell(this.#type())})` : "";
    const value = input.match(/^n?\d+E/) ?? input.fail();
    return namedType(cast + value.slice(0, -1).replace("n", "-") + (suffix ?? ""));
  }

  #parameters(): string {
    const input = this.#input;
    const types = [this.#type()];
    while (!input.done && !["E", "RE", "OE"].some((end) => input.sees(end))) {
      types.push(this.#type());
    }
    const list = spellAll(types);
    return `(${list === "void" ? "" : list})`;
  }

  #type(): CppType {
    const input = this.#input;
    const builtin = input.lookUp(BUILTIN_TYPES);
    if (builtin) return namedType(builtin);
    const start = input.position;
    const uses = this.#parameterUses;
    const known = input.sees("S") && !input.sees("St") ? this.#substitution() : undefined;
    if (known && !input.sees("I")) return known;
    const type = known
      ? namedType(this.#instance({ text: spell(known) }).text)
      : input.nested(() => this.#compoundType());
    input.bounded(spell(type));
    this.#remember(uses === this.#parameterUses ? () => type : () => this.#reread(start));
    return type;
  }

  #compoundType(): CppType {
    const input = this.#input;
    const qualifiers = this.#qualifiers();
    if (qualifiers) {
      return qualified(input.sees("F") ? this.#compoundType() : this.#type(), qualifiers);
    }
    const sign = input.lookUp(POINTER_SIGNS) ?? (input.eat("M") && `${spell(this.#type())}::*`);
    if (sign) return pointerTo(this.#type(), sign);
    if (input.sees("T")) return this.#templateParameter();
    if (input.eat("Dp")) return packOf(this.#type().pack ?? input.fail());
    if (input.match(/^FY?/)) {
      const { before, after } = this.#type();
      const parameters = this.#parameters() + (input.lookUp(REFERENCE_QUALIFIERS) ?? "");
      input.expect("E");
      return { before, after: parameters + after, kind: "function" };
    }
    if (input.eat("A")) {
      const length = input.sees("T") ? spell(this.#templateParameter()) : input.match(/^\d*/);
      input.expect("_");
      const { before, after } = this.#type();
      return { before, after: `[${length}]${after}`, kind: "array" };
    }
    const isName = input.seesDigit() || ["N", "Z", "St"].some((start) => input.sees(start));
    return isName ? namedType(this.name().text) : input.fail();
  }

  #qualifiers(): string {
    const codes = this.#input.match(/^r?V?K?/) ?? "";
    return codes.replace(
      /(r?)(V?)(K?)/,
      (_, restrict, volatile, constant) =>
        (constant && " const") + (volatile && " volatile") + (restrict && " restrict"),
    );
  }

  #templateParameter(): CppType {
    this.#input.expect("T");
    this.#parameterUses++;
    const index = this.#index(10);
    if (this.#templateArguments === "auto") return namedType(`auto:${index + 1}`);
    return this.#templateArguments[index] ?? this.#input.fail();
  }

  #substitution(): CppType {
    const standard = this.#input.lookUp(STANDARD_NAMES);
    if (standard) return namedType(standard);
    this.#input.expect("S");
    return this.#input.nested(this.#substitutions[this.#index(36)] ?? this.#input.fail());
  }

  #remember(substitution: () => CppType): void {
    if (!this.#rereading) this.#substitutions.push(substitution);
  }

  #reread(start: number): CppType {
    const resume = { position: this.#input.position, rereading: this.#rereading };
    this.#input.position = start;
    this.#rereading = true;
    const type = this.#type();
    this.#input.position = resume.position;
    this.#rereading = resume.rereading;
    return type;
  }

  #within<Result>(templateArguments: CppType[] | "auto", read: () => Result): Result {
    const outer = this.#templateArguments;
    this.#templateArguments = templateArguments;
    const result = read();
    this.#templateArguments = outer;
    return result;
  }

  /** `_` is 0, `0_` is 1, and so on. */
  #index(radix: number): number {
    const digits = this.#input.match(/^[0-9A-Z]+/);
    this.#input.expect("_");
    return digits ? parseInt(digits, radix) + 1 : 0;
  }
}

/** The last part of a scope, without its template arguments: what its constructor is called. */
function className(scope: string): string | undefined {
  let end = scope.length;
  for (let depth = 0; end > 0 && (depth > 0 || scope[end - 1] === ">"); end--) {
    depth += scope[end - 1] === ">" ? 1 : scope[end - 1] === "<" ? -1 : 0;
  }
  return scope.slice(0, end).split("::").at(-1)?.match(/^[\w$]+/)?.[0];
}
