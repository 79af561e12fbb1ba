import { allOnes, type ByteReader } from "../byte_reader.ts";
import { readContribution } from "../dwarf/sections.ts";
import { type KeyedRange, type Range, RangeTable } from "../range_index.ts";
import { type CommonEntry, type FrameRules, runFrameProgram } from "./frame_rules.ts";

/** The size of a pointer by the low three bits of its encoding. 0 is the processor's own. */
const POINTER_BYTES: Record<number, number> = { 2: 2, 3: 4, 4: 8 };
const SIGNED = 0x08;
const RELATIVE_TO_ITSELF = 0x10;

interface Common extends CommonEntry {
  hasAugmentationData: boolean;
  readLength(reader: ByteReader): number;
}

/** A function's entry (an FDE). */
interface Entry extends Range {
  common: Common;
  instructions: ByteReader;
}

export interface FrameSection {
  data: ByteReader;
  wordSize: number;
  /** Where `.eh_frame` is loaded. `.debug_frame` has no address. */
  address?: number;
}

/** The entries of `.debug_frame` or `.eh_frame`, which differ only in their headers. */
export class CallFrameTable {
  readonly #section: FrameSection;
  readonly #commons = new Map<number, Common>();
  /** Its keys are offsets in the section. */
  readonly #index: RangeTable;

  /** `isKept` tells a function of the program from one that the linker has discarded. */
  constructor(section: FrameSection, isKept: (range: Range) => boolean) {
    this.#section = section;
    this.#index = new RangeTable(this.#ranges().filter(isKept));
  }

  rulesAt(address: number, sp: number): FrameRules | undefined {
    const found = this.#index.covering(address).at(-1);
    const entry = found && this.#readEntry(this.#section.data.at(found.key));
    return entry && runFrameProgram(entry.common, entry, { address, sp });
  }

  *#ranges(): Generator<KeyedRange> {
    for (const data = this.#section.data.at(0); !data.done;) {
      const key = data.position;
      try {
        const entry = this.#readEntry(data);
        if (entry) yield { start: entry.start, end: entry.end, key };
      } catch {
        // An entry that is damaged or of an unknown kind leaves the others usable.
        if (data.position <= key + 4) return;
      }
    }
  }

  #readEntry(data: ByteReader): Entry | undefined {
    const { body, offsetSize } = readContribution(data);
    if (body.done) return undefined;
    const isEh = this.#section.address !== undefined;
    const idAt = body.position;
    const id = body.uint(isEh ? 4 : offsetSize);
    if (id === (isEh ? 0 : allOnes(offsetSize))) return undefined;
    const common = this.#commons
      .getOrInsertComputed(isEh ? idAt - id : id, (offset) => this.#readCommon(offset));
    const start = common.readAddress(body);
    const end = start + common.readLength(body);
    if (common.hasAugmentationData) body.skip(body.varint());
    return { start, end, common, instructions: body };
  }

  #readCommon(offset: number): Common {
    const { data, wordSize, address } = this.#section;
    const { body, offsetSize } = readContribution(data.at(offset));
    body.skip(address === undefined ? offsetSize : 4);
    const version = body.byte();
    const augmentation = body.stringAt(body.skipString());
    if (version >= 4) body.skip(2);
    const [codeAlignment, dataAlignment] = [body.varint(), body.varint(true)];
    const returnColumn = version === 1 ? body.byte() : body.varint();
    const hasAugmentationData = augmentation.startsWith("z");
    const sizeOf = (encoding: number): number => POINTER_BYTES[encoding & 7] ?? wordSize;
    let encoding = 0;
    if (hasAugmentationData) {
      const extra = body.at(body.skip(body.varint()));
      for (const letter of augmentation) {
        if (letter === "R") encoding = extra.byte();
        if (letter === "L") extra.byte();
        if (letter === "P") extra.skip(sizeOf(extra.byte()));
      }
    } else if (!/^S?$/.test(augmentation)) throw new Error("an augmentation is unknown");
    const size = sizeOf(encoding);
    return {
      codeAlignment,
      dataAlignment,
      returnColumn,
      isTrapFrame: augmentation.includes("S"),
      instructions: body,
      hasAugmentationData,
      readLength: (reader) => reader.uint(size),
      readAddress(reader): number {
        const base = encoding & RELATIVE_TO_ITSELF ? (address ?? 0) + reader.position : 0;
        const value = reader.uint(size);
        const isNegative = encoding & SIGNED && value > allOnes(size) / 2;
        const sum = base + (isNegative ? value - allOnes(size) - 1 : value);
        return wordSize === 4 ? sum >>> 0 : sum;
      },
    };
  }
}
