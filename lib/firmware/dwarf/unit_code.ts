import { LineTable } from "./lines.ts";
import { codeRanges } from "./ranges.ts";
import { AT, type Entry, type Unit } from "./unit.ts";
import { covers, type Range, RangeIndex } from "../range_index.ts";

const TAG_INLINED_SUBROUTINE = 0x1d;
const TAG_SUBPROGRAM = 0x2e;
const LANG_ASSEMBLY = 0x8001;
const MAX_INLINE_DEPTH = 200;

/** One piece of a function's code. */
export interface FunctionRange extends Range {
  /** Of its entry in `.debug_info`. */
  offset: number;
}

/** The lines and functions of one unit, each read when first needed. */
export class UnitCode {
  #lines?: LineTable;
  #functions?: RangeIndex<FunctionRange>;

  constructor(readonly unit: Unit) {}

  /** An assembler's entries are rough: ranges take in data, and addresses keep the Thumb bit. */
  get isAssembly(): boolean {
    return this.unit.root.get(AT.language)?.number === LANG_ASSEMBLY;
  }

  get lines(): LineTable {
    return this.#lines ??= new LineTable(this.unit, this.unit.base(AT.lineTable));
  }

  get functions(): RangeIndex<FunctionRange> {
    return this.#functions ??= this.#findFunctions();
  }

  /** The addresses that the unit says it covers; failing that, those of its line table. */
  ranges(): readonly Range[] {
    const { root } = this.unit;
    const declared = !this.isAssembly && (root.has(AT.ranges) || root.has(AT.highPc));
    return declared ? codeRanges(this.unit, root) : this.lines.sequences.items;
  }

  /** The function's entry, then that of each call inlined at the address, outermost first. */
  callsAt({ offset }: FunctionRange, address: number): Entry[] {
    const calls = [this.unit.entryAt(offset)];
    let innermostDepth = 0;
    let closed = false;
    this.unit.walk(offset, TAG_INLINED_SUBROUTINE, (entry, _offset, depth) => {
      if (!codeRanges(this.unit, entry).some((range) => covers(range, address))) return;
      // Merged code can be claimed by a second call beside the first: they form no chain.
      closed ||= depth <= innermostDepth;
      if (closed) return;
      innermostDepth = depth;
      if (calls.push(entry) > MAX_INLINE_DEPTH) throw new Error("calls are nested too deeply");
    });
    return calls;
  }

  #findFunctions(): RangeIndex<FunctionRange> {
    const found: FunctionRange[] = [];
    this.unit.walk(this.unit.rootOffset, TAG_SUBPROGRAM, (entry, offset) => {
      for (const { start, end } of codeRanges(this.unit, entry)) found.push({ start, end, offset });
    });
    return new RangeIndex(found);
  }
}
