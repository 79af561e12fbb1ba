import { allOnes, type ByteReader } from "../byte_reader.ts";
import { readContribution } from "../dwarf/sections.ts";
import { type Range, RangeIndex } from "../range_index.ts";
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
  from: number;
  to: number;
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
  readonly #index: RangeIndex<Entry>;

  /** `isKept` tells a function of the program from one that the linker has discarded. */
  constructor(section: FrameSection, isKept: (range: Range) => boolean) {
    this.#section = section;
    const entries: Entry[] = [];
    for (const data = section.data.at(0); !data.done;) {
      const position = data.position;
      try {
        const entry = this.#readEntry(data);
        if (entry && isKept(entry)) entries.push(entry);
      } catch {
        // An entry that is damaged or of an unknown kind leaves the others usable.
        if (data.position <= position + 4) break;
      }
    }
    this.#index = new RangeIndex(entries);
  }

  rulesAt(address: number, sp: number): FrameRules | undefined {
    const entry = this.#index.covering(address).at(-1);
    if (!entry) return undefined;
    const instructions = this.#section.data.at(entry.from, entry.to);
    return runFrameProgram(entry.common, { instructions, start: entry.start }, { address, sp });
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
    return { start, end, common, from: body.position, to: body.end };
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
