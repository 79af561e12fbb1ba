import { join } from "node:path/posix";
import type { SystemFiles } from "./system_files.ts";

const WILDCARD = /[*?[]/;
const TOKEN = /\[[!^]?[^\]]+\]|[^]/g;
/** Keeps a glob such as one that starts at the root from walking the whole disk. */
const MAX_MATCHES = 4096;

function tokenMatches(token: string, character: string): boolean {
  if (token.length === 1) return token === "?" || token === character;
  const negated = token.length > 3 && "!^".includes(token[1]);
  const members = token.slice(negated ? 2 : 1, -1).matchAll(/([^])(?:-([^]))?/g);
  return negated !== members.some(([, from, to = from]) => from <= character && character <= to);
}

/** `*`, `?` and `[a-z]`. Not a regex, whose time would explode with the number of stars. */
export function matchesGlob(glob: string, name: string): boolean {
  // Whether the tokens so far match the name's first characters, for each count of them.
  let reached = Array.from({ length: name.length + 1 }, (_, count) => count === 0);
  for (const token of glob.match(TOKEN) ?? []) {
    const first = reached.indexOf(true);
    if (first < 0) return false;
    reached = reached.map((_, count, before) =>
      token === "*"
        ? count >= first
        : count > 0 && before[count - 1] && tokenMatches(token, name[count - 1])
    );
  }
  return reached[name.length];
}

/** The existing paths that match, in order. Wildcards may stand in any part of the path. */
export function expandGlob(files: SystemFiles, glob: string): string[] {
  let paths = [glob.startsWith("/") ? "/" : "."];
  for (const part of glob.split("/").filter(Boolean)) {
    paths = paths.flatMap((folder) => {
      const names = WILDCARD.test(part)
        ? files.list(folder).filter((name) => matchesGlob(part, name))
        : [part];
      return names.map((name) => join(folder, name));
    }).slice(0, MAX_MATCHES);
  }
  return paths.filter((path) => files.realPath(path) !== undefined).sort(comparePaths);
}

/** Puts `ttyUSB2` before `ttyUSB10`. */
export function comparePaths(left: string, right: string): number {
  const [a, b] = [left, right].map((path) => path.replace(/\d+/g, (n) => n.padStart(10, "0")));
  return a < b ? -1 : Number(a > b);
}
