import { AT, type Entry, type Unit } from "./unit.ts";
import type { RangeIndex } from "../range_index.ts";

const MAX_HOPS = 8;

export interface Declaration {
  name?: string;
  linkageName?: string;
  line?: number;
}

/** Gathers a function's names along the references from its code to its declaration. */
export function declarationOf(units: RangeIndex<Unit>, unit: Unit, entry: Entry): Declaration {
  const found: Declaration = {};
  for (let hops = 0; hops < MAX_HOPS; hops++) {
    found.name ??= unit.text(entry.get(AT.name));
    found.linkageName ??= unit.text(entry.get(AT.linkageName) ?? entry.get(AT.oldLinkageName));
    found.line ??= entry.get(AT.declarationLine)?.number;
    const target = unit.target(entry.get(AT.abstractOrigin) ?? entry.get(AT.specification));
    if (target === undefined) break;
    // Link-time optimisation refers across units.
    [unit] = units.covering(target);
    if (!unit) break;
    entry = unit.entryAt(target);
  }
  return found;
}
