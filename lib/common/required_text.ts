/** Text that every match holds: a literal, all of several, or any of several. */
export type Needs = string | { all: Needs[] } | { any: Needs[] };

/** An escape, a class, the start of a group, or one character. */
const ATOM =
  /\\(?:x[\da-f]{2}|u[\da-f]{4}|c[a-z]|k<[^\\()[|>]+>|\d+|[^])|\[(?:\\[^]|[^\]])*\]|\((?:\?(?:<?[=!]|<[^>]+>|[a-z-]*:))?|[^]/iy;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(?:,\d*)?\})\??/y;

export function meets(needs: Needs, holds: (literal: string) => boolean): boolean {
  if (typeof needs === "string") return holds(needs);
  const isMet = (part: Needs): boolean => meets(part, holds);
  return "all" in needs ? needs.all.every(isMet) : needs.any.some(isMet);
}

/** The text that a regex without the `u` flag cannot match without. */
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
      if (literal !== "") all.push(literal);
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
      const character = /^\\([ -/:-@[-`{-~])$|^(?![.^$(\\])([ -~\x80-\uffff])$/.exec(atom);
      if (character && !isOptional) literal += character[1] ?? character[2];
      if (!character || quantifier) endLiteral();
      // A lookaround may be negative, and a group with flags may ignore case.
      if (inner && !isOptional && /^\((?:\?:|\?<.+>)?$/.test(atom)) all.push(inner);
    }
  };
  return alternatives();
}

/** The longest text that every match of `pattern` contains. Empty when none is certain. */
export function requiredText(pattern: RegExp): string {
  const certain = (needs: Needs): string[] => {
    if (typeof needs === "string") return [needs];
    if ("all" in needs) return needs.all.flatMap(certain);
    return needs.any.length === 1 ? certain(needs.any[0]) : [];
  };
  return certain(needsOf(pattern)).reduce((a, b) => b.length > a.length ? b : a, "");
}
