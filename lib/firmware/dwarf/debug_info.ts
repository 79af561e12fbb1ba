import { messageOf } from "../../common/errors.ts";
import { type CodeAtZero, findCodeAtZero } from "./code_at_zero.ts";
import { type Declaration, declarationOf } from "./declaration.ts";
import { demangle } from "../demangle/demangle.ts";
import type { Sequence } from "./lines.ts";
import type { DwarfSections } from "./sections.ts";
import { AT, Unit } from "./unit.ts";
import type { SourceLocation } from "../firmware.ts";
import { covers, type KeyedRange, RangeIndex, RangeTable } from "../range_index.ts";
import type { SymbolTable } from "../symbol_table.ts";
import { type FunctionRange, UnitCode } from "./unit_code.ts";

const MAX_UNITS = 100_000;
const MAX_BAD_UNITS = 100;

/** Finds source lines. Up front it reads only the first entry of each unit. */
export class DebugInfo {
  /** The first thing that could not be read, if any. */
  damage?: string;
  readonly #sections: DwarfSections;
  readonly #symbols: SymbolTable;
  readonly #units: RangeIndex<Unit>;
  readonly #codes: UnitCode[];
  /** Its keys are indexes in `#codes`. */
  readonly #placed: RangeTable;
  readonly #claimingZero = new Set<UnitCode>();
  #atZero?: { found?: CodeAtZero };

  constructor(sections: DwarfSections, symbols: SymbolTable) {
    this.#sections = sections;
    this.#symbols = symbols;
    this.#units = new RangeIndex(this.#readUnits());
    this.#codes = this.#units.items.filter(({ root }) => root.has(AT.lineTable))
      .map((unit) => new UnitCode(unit));
    this.#placed = new RangeTable(this.#placeCode());
  }

  get isEmpty(): boolean {
    return this.#placed.starts.length === 0 && this.#claimingZero.size === 0;
  }

  /** Innermost first; nothing if no line table covers the address. */
  locate(address: number): SourceLocation[] | undefined {
    this.#sections.renewBudget();
    return this.#attempt(() => {
      for (const { key } of this.#placed.covering(address)) {
        const code = this.#codes[key];
        const sequence = code.lines.sequences.covering(address).find(({ start }) => start > 0);
        if (sequence) return this.#frames(code, sequence, address);
      }
      const found = this.#codeAtZero();
      if (found && covers(found.sequence, address)) {
        return this.#frames(found.code, found.sequence, address, found.owner);
      }
    });
  }

  *#placeCode(): Generator<KeyedRange> {
    for (const [key, code] of this.#codes.entries()) {
      for (const { start, end } of this.#attempt(() => code.ranges()) ?? []) {
        if (start > 0) yield { start, end, key };
        else if (this.#symbols.endsAt(end)) this.#claimingZero.add(code);
      }
    }
  }

  #frames(
    code: UnitCode,
    sequence: Sequence,
    address: number,
    ownerOfZero?: FunctionRange,
  ): SourceLocation[] {
    const owner = code.isAssembly ? undefined : code.functions.covering(address)
      .findLast((each) => each.start > 0 || each === ownerOfZero);
    const calls = owner ? code.callsAt(owner, address) : [undefined];
    const row = code.lines.rowAt(sequence, address);
    return calls.map((call, depth) => {
      // A caller stands at the place where the next function was inlined into it.
      const callee = calls[depth + 1];
      const file = code.lines.files.path(callee ? callee.get(AT.callFile)?.number : row.file);
      const line = callee ? callee.get(AT.callLine)?.number ?? 0 : row.line;
      const name = readableName(
        call ? declarationOf(this.#units, code.unit, call) : {},
        depth === 0 ? this.#symbols.nameAt(address) : undefined,
      );
      return {
        ...(name ? { function: name } : {}),
        ...(file ? { file } : {}),
        ...(file && line > 0 ? { line } : {}),
      };
    }).reverse();
  }

  #codeAtZero(): CodeAtZero | undefined {
    this.#atZero ??= {
      found: this.#attempt(() =>
        findCodeAtZero([...this.#claimingZero], {
          units: this.#units,
          symbols: this.#symbols,
          nextStart: this.#placed.starts[0] ?? Infinity,
        })
      ),
    };
    return this.#atZero.found;
  }

  #readUnits(): Unit[] {
    const info = this.#sections.info.at(0);
    const units: Unit[] = [];
    for (let failures = 0; !info.done && failures < MAX_BAD_UNITS;) {
      if (units.length === MAX_UNITS) throw new Error(`it has over ${MAX_UNITS} source files`);
      const unit = this.#attempt(() => new Unit(this.#sections, info));
      if (unit) units.push(unit);
      else failures++;
    }
    return units;
  }

  /** Damage in one unit leaves the others usable. */
  #attempt<Result>(read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      this.damage ??= messageOf(error);
    }
  }
}

function readableName({ name, linkageName }: Declaration, symbol?: string): string | undefined {
  const mangled = linkageName ?? symbol;
  return (mangled && demangle(mangled)) ?? name ?? mangled;
}
