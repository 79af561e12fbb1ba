export interface Risk {
  /** What is risky. It comes from a table and never from an argument, which may be a secret. */
  word: string;
  does: string;
}

/** The consoles whose prompt tells how a line will be read. */
export type Dialect = "posix" | "u-boot" | "python";

/** What one program does. Its patterns are tried on its arguments, joined by blanks. */
export interface Program {
  /** Absent for one that is harmless. */
  does?: string;
  /** It does harm only with these arguments. */
  when?: RegExp;
  /** It is harmless with these arguments, on any console. */
  unless?: RegExp;
}

export const UNJUDGED = "cannot be judged";

/** Makes a table from rows that each name several programs. */
export function programs(rows: [names: string, program: Program][]): Map<string, Program> {
  return new Map(
    rows.flatMap(([names, program]) => names.trim().split(/\s+/).map((name) => [name, program])),
  );
}

/** Matches a whole word from a list with blanks between its items, each of which is a regex. */
export function anyOf(words: string): RegExp {
  return new RegExp(`^(?:${words.trim().split(/\s+/).join("|")})$`, "i");
}

/** Matches no arguments at all, or a first one that is among these or is a usual word for reading. */
export function subcommands(more: string = ""): RegExp {
  const words = `status info list ls show get read dump help version ${more}`.trim().split(/\s+/);
  return new RegExp(`^(?:-[hv]|--failed)?$|^(?:-\\S+ )*(?:${words.join("|")})(?: |$)`, "i");
}

/** Its arguments only name what it reads. */
export const READS: Program = { unless: /^/ };
export const HARMLESS: Program = {};
