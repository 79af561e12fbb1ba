import { allOnes } from "../byte_reader.ts";
import { AT, type Entry, type Unit } from "./unit.ts";
import type { Range } from "../range_index.ts";

const STEPS_PER_RANGE = 16;

/** The `DW_RLE` codes. */
const RLE = {
  end: 0,
  indexedBase: 1,
  indexedStartAndEnd: 2,
  indexedStartAndLength: 3,
  offsetPair: 4,
  base: 5,
  startAndEnd: 6,
  startAndLength: 7,
} as const;

/** The addresses of the code that an entry describes. */
export function codeRanges(unit: Unit, entry: Entry): Range[] {
  return declaredRanges(unit, entry).filter(({ start, end }) => start < end);
}

function declaredRanges(unit: Unit, entry: Entry): Range[] {
  const list = entry.get(AT.ranges);
  if (!list) {
    const start = unit.address(entry.get(AT.lowPc));
    const high = entry.get(AT.highPc);
    if (start === undefined || !high) return [];
    return [{ start, end: unit.address(high) ?? start + high.number }];
  }
  const base = unit.address(unit.root.get(AT.lowPc)) ?? 0;
  if (unit.version < 5) return readPairs(unit, list.number, base);
  if (list.meaning !== "range list index") return readList(unit, list.number, base);
  const table = unit.base(AT.rangeListsBase);
  const slot = unit.sections.rnglists.at(table + list.number * unit.offsetSize);
  return readList(unit, table + slot.uint(unit.offsetSize), base);
}

/** `.debug_ranges`, up to DWARF 4. */
function readPairs(unit: Unit, offset: number, base: number): Range[] {
  const reader = unit.sections.ranges.at(offset);
  const ranges: Range[] = [];
  for (;;) {
    unit.sections.spend(STEPS_PER_RANGE);
    const start = reader.uint(unit.addressSize);
    const end = reader.uint(unit.addressSize);
    if (start === 0 && end === 0) return ranges;
    if (start === allOnes(unit.addressSize)) base = end;
    else ranges.push({ start: base + start, end: base + end });
  }
}

/** `.debug_rnglists`, from DWARF 5. */
function readList(unit: Unit, offset: number, base: number): Range[] {
  const reader = unit.sections.rnglists.at(offset);
  const direct = (): number => reader.uint(unit.addressSize);
  const indexed = (): number => unit.indexedAddress(reader.varint());
  const withLength = (start: number): Range => ({ start, end: start + reader.varint() });
  const ranges: Range[] = [];
  for (;;) {
    unit.sections.spend(STEPS_PER_RANGE);
    const kind = reader.byte();
    if (kind === RLE.end) return ranges;
    else if (kind === RLE.base) base = direct();
    else if (kind === RLE.indexedBase) base = indexed();
    else if (kind === RLE.startAndEnd) ranges.push({ start: direct(), end: direct() });
    else if (kind === RLE.indexedStartAndEnd) ranges.push({ start: indexed(), end: indexed() });
    else if (kind === RLE.startAndLength) ranges.push(withLength(direct()));
    else if (kind === RLE.indexedStartAndLength) ranges.push(withLength(indexed()));
    else if (kind === RLE.offsetPair) {
      ranges.push({ start: base + reader.varint(), end: base + reader.varint() });
    } else throw new Error(`range kind ${kind} is unknown`);
  }
}
