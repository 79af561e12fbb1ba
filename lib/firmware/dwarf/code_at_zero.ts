import { type Declaration, declarationOf } from "./declaration.ts";
import type { Sequence } from "./lines.ts";
import type { Unit } from "./unit.ts";
import type { RangeIndex } from "../range_index.ts";
import type { SymbolTable } from "../symbol_table.ts";
import type { FunctionRange, UnitCode } from "./unit_code.ts";

export interface CodeAtZero {
  code: UnitCode;
  sequence: Sequence;
  owner?: FunctionRange;
}

interface Evidence {
  units: RangeIndex<Unit>;
  symbols: SymbolTable;
  /** The lowest address above 0 where some unit's code starts. */
  nextStart: number;
}

/**
 * The linker moves the debug records of every function it discards to address 0, where they
 * overlap real code on chips whose flash starts there. This picks the one sequence that the symbol
 * table shows to be really at 0, and none when that is in doubt.
 */
export function findCodeAtZero(claimants: UnitCode[], evidence: Evidence): CodeAtZero | undefined {
  const names = evidence.symbols.namesAt(0);
  if (names.length === 0) return undefined;
  const claims = claimants.flatMap((code) => claimsOf(code, names, evidence));
  const owned = claims.filter(({ owner }) => owner);
  const best = owned.length > 0 ? owned : claims;
  return best.length === 1 ? best[0] : undefined;
}

function claimsOf(code: UnitCode, names: string[], evidence: Evidence): CodeAtZero[] {
  const { units, symbols, nextStart } = evidence;
  const sequences = code.lines.sequences.covering(0).filter(({ end }) => symbols.endsAt(end));
  const functions = code.functions.covering(0);
  if (functions.length === 0 && code.isAssembly) {
    return sequences.filter(({ end }) => end <= nextStart).map((sequence) => ({ code, sequence }));
  }
  for (const owner of functions.filter(({ end }) => symbols.endsAt(end))) {
    const declaration = declarationOf(units, code.unit, code.unit.entryAt(owner.offset));
    if (!names.some((name) => isSymbolOf(declaration, name))) continue;
    const { line = 0 } = declaration;
    const fitting = sequences.filter(({ end, firstLine }) => end >= owner.end && firstLine >= line);
    // A function's first row is its opening brace, at or soon after its declaration.
    const nearest = fitting.reduce((least, each) => Math.min(least, each.firstLine), Infinity);
    return fitting.filter(({ firstLine }) => line === 0 || firstLine === nearest)
      .map((sequence) => ({ code, sequence, owner }));
  }
  return [];
}

function isSymbolOf({ name, linkageName }: Declaration, symbol: string): boolean {
  // A clone is called `name.isra.0`, and a static C++ function has no recorded linkage name.
  const [original] = symbol.split(".");
  if (linkageName || !name) return original === linkageName;
  return original === name || original.startsWith("_Z") && original.includes(name.length + name);
}
