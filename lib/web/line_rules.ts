// Which lines pass the viewer's filters. The page loads this file too, so both sides agree.

import type { Level } from "../analysis/levels.ts";
import { escapePattern } from "../common/escape_pattern.ts";

export type Chip = "error" | "warning" | "boot";

export interface Query {
  text: string;
  regex: boolean;
  matchCase: boolean;
}

export interface Filter {
  query: Query;
  tag?: string;
  /** A line passes if it is of any of these kinds. */
  chips: Chip[];
  focus: boolean;
}

/** What the filters ask of a line. The server works each out only when it is read. */
export interface Traits {
  readonly level?: Level;
  readonly tag?: string;
  readonly success?: boolean;
}

/** The boot and the crash that begin at a line. */
export interface LineEvents {
  boot?: unknown;
  crash?: unknown;
}

export const SLOW_REGEX = "Regex stopped: too slow. Avoid nested repeats such as (a+)+";

/** The first line of a crash is an error, whatever it says. */
export function levelWith(line: Traits, events: LineEvents | undefined): Level | undefined {
  return events?.crash ? "error" : line.level;
}

/** Everything but the search, which needs a time limit. */
export function admits(filter: Filter, line: Traits, events: LineEvents | undefined): boolean {
  const { tag, chips, focus } = filter;
  const is = (chip: Chip): boolean =>
    chip === "boot" ? events?.boot !== undefined : levelWith(line, events) === chip;
  return (tag === undefined || line.tag === tag) && (chips.length === 0 || chips.some(is)) &&
    (!focus || is("error") || is("warning") || line.success === true);
}

/** Throws an error that can be shown beside the search box. */
export function compileQuery({ text, regex, matchCase }: Query): RegExp {
  const flags = matchCase ? "" : "i";
  try {
    if (!regex) return new RegExp(escapePattern(text), flags);
    return new RegExp(withoutLeadingWildcards(new RegExp(text).source), flags);
  } catch (error) {
    throw new Error(`Bad regex: ${(error as Error).message.split(": ").at(-1)}`);
  }
}

/** A `.*` or `.+` that begins an alternative finds no more lines, and takes quadratic time. */
function withoutLeadingWildcards(source: string): string {
  let depth = 0;
  let atStart = true;
  return source.replace(/\^?\.[*+]\??|\\.|\[(?:\\.|[^\]])*\]|./g, (token) => {
    const isLeading = atStart && /^\^?\.[*+]/.test(token);
    depth += Number(token === "(") - Number(token === ")");
    atStart = token === "|" && depth === 0;
    return !isLeading ? token : token.includes("+") ? "." : "";
  });
}
