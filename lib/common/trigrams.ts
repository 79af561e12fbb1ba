/** Which runs of three characters a text has. That shows which regexes cannot match in it. */

const BITS = 16;
export const TRIGRAM_BYTES: number = 2 ** BITS / 8;

/** Text that every match holds: a literal, all of several, or any of several. */
export type Needs = string | { all: Needs[] } | { any: Needs[] };

/** An escape, a class, the start of a group, or one character. */
const ATOM =
  /\\(?:x[\da-f]{2}|u[\da-f]{4}|c[a-z]|k<\w+>|\d+|[^])|\[(?:\\[^]|[^\]])*\]|\((?:\?(?:<\w+>|<?[=!]|[a-z-]*:))?|[^]/iy;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(?:,\d*)?\})\??/y;

/** One bit stands for a letter in either case. */
function slotOf(three: number): number {
  return Math.imul(three | 0x202020, 0x9e3779b1) >>> (32 - BITS);
}

export function addTrigrams(table: Uint8Array, text: string): void {
  for (let at = 0, three = 0; at < text.length; at++) {
    three = (three << 8 | text.charCodeAt(at) & 0xff) & 0xffffff;
    const slot = slotOf(three);
    table[slot >> 3] |= 1 << (slot & 7);
  }
}

/** False only if no text that was added to the table holds what is needed. */
export function mayHold(table: Uint8Array, needs: Needs): boolean {
  return meets(needs, (literal) => {
    for (let at = 0, three = 0; at < literal.length; at++) {
      three = (three << 8 | literal.charCodeAt(at)) & 0xffffff;
      const slot = slotOf(three);
      if (at >= 2 && !(table[slot >> 3] & 1 << (slot & 7))) return false;
    }
    return true;
  });
}

export function meets(needs: Needs, holds: (literal: string) => boolean): boolean {
  if (typeof needs === "string") return holds(needs);
  const isMet = (part: Needs): boolean => meets(part, holds);
  return "all" in needs ? needs.all.every(isMet) : needs.any.some(isMet);
}

/** The printable ASCII that a regex without the `u` flag cannot match without. */
export function needsOf({ source }: RegExp): Needs {
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(source);
    at += match?.[0].length ?? 0;
    return match;
  };
  const alternatives = (): Needs => {
    const any: Needs[] = [];
    let [all, literal]: [Needs[], string] = [[], ""];
    const endLiteral = (): void => {
      if (literal.length >= 3) all.push(literal);
      literal = "";
    };
    for (let atom = take(ATOM)?.[0];; atom = take(ATOM)?.[0]) {
      if (atom === undefined || atom === ")" || atom === "|") {
        endLiteral();
        any.push({ all });
        if (atom !== "|") return { any };
        all = [];
        continue;
      }
      const inner = atom.startsWith("(") ? alternatives() : undefined;
      const [quantifier, least] = take(QUANTIFIER) ?? [];
      const isOptional = quantifier !== undefined && quantifier[0] !== "+" && !Number(least);
      const character = /^\\([ -/:-@[-`{-~])$|^(?![.^$(\\])([ -~])$/.exec(atom);
      if (character && !isOptional) literal += character[1] ?? character[2];
      if (!character || quantifier) endLiteral();
      // A lookaround may be negative, and a group with flags may ignore case.
      if (inner && !isOptional && /^\((?:\?:|\?<\w+>)?$/.test(atom)) all.push(inner);
    }
  };
  return alternatives();
}
