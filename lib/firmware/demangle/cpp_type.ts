/** A C++ type is written around the name it declares: `void (*` name `)(int)`. */
export interface CppType {
  before: string;
  after: string;
  kind?: "function" | "array" | "&" | "&&";
  /** What a reference refers to. */
  referent?: CppType;
  /** The members, if this is a template parameter pack. */
  pack?: CppType[];
}

export function namedType(name: string): CppType {
  return { before: name, after: "" };
}

export function packOf(members: CppType[]): CppType {
  return { ...namedType(spellAll(members)), pack: members };
}

export function spell({ before, after, kind }: CppType): string {
  const gap = (kind === "function" || kind === "array") && !isOpen(before) ? " " : "";
  return before + gap + after;
}

export function spellAll(types: CppType[]): string {
  return types.map(spell).filter(Boolean).join(", ");
}

export function withArguments(template: string, types: CppType[]): string {
  const list = spellAll(types);
  return `${template}${template.endsWith("<") ? " " : ""}<${list}${list.endsWith(">") ? " " : ""}>`;
}

/** `sign` is `*`, `&`, `&&` or `Class::*`. */
export function pointerTo(type: CppType, sign: string): CppType {
  if (type.pack) return packOf(type.pack.map((member) => pointerTo(member, sign)));
  const kind = sign === "&" || sign === "&&" ? sign : undefined;
  // A reference to a reference collapses.
  if (kind && type.referent) return pointerTo(type.referent, type.kind === "&" ? "&" : kind);
  const reference = kind && { kind, referent: type } as const;
  const { before, after } = type;
  if (type.kind !== "function" && type.kind !== "array") {
    return { before: before + (sign.includes("::") ? " " : "") + sign, after, ...reference };
  }
  return {
    before: `${before}${isOpen(before) ? "" : " "}(${sign}`,
    after: `)${type.kind === "array" ? " " : ""}${after}`,
    ...reference,
  };
}

/** `qualifiers` begins with a space. */
export function qualified(type: CppType, qualifiers: string): CppType {
  if (type.pack) return packOf(type.pack.map((member) => qualified(member, qualifiers)));
  if (type.kind === "function") return { ...type, after: type.after + qualifiers };
  if (type.referent || type.before.endsWith(qualifiers)) return type;
  return { ...type, before: type.before + qualifiers };
}

function isOpen(before: string): boolean {
  return /\([*&]+$/.test(before);
}
