/** V8 frees strings of this size cheaply. */
const PIECE_BYTES = 120 * 1024;
const BYTE_ORDER_MARKS = { "utf-8": "efbbbf", "utf-16le": "fffe", "utf-16be": "feff" };
/** What gets mistaken for a log. Read as text, it would seem to hold no crash. */
const NOT_TEXT = {
  "a zip archive. Unpack it": "504b0304",
  "compressed with gzip. Unpack it": "1f8b08",
  "an ELF file. Pass it as elf": "7f454c46",
};

/** Whole lines, and where in the file the next ones begin. */
export interface Piece {
  text: string;
  end: number;
}

/** A text file of any size, read in pieces from any line on. */
export class TextFile {
  readonly #decoder: TextDecoder;
  /** Where the text begins. */
  readonly start: number;

  /** `encoding` holds where the file has no byte order mark. */
  constructor(readonly path: string, readonly size: number, encoding: string) {
    using file = Deno.openSync(path);
    const head = new Uint8Array(4);
    file.readSync(head);
    const startsWith = ([, hex]: [string, string]): boolean => head.toHex().startsWith(hex);
    const [what] = Object.entries(NOT_TEXT).find(startsWith) ?? [];
    if (what) throw new Error(`${JSON.stringify(path)} is no log but ${what}.`);
    const [label = encoding, mark = ""] = Object.entries(BYTE_ORDER_MARKS).find(startsWith) ?? [];
    this.#decoder = new TextDecoder(label);
    this.start = mark.length / 2;
  }

  /** From `offset`, which is where a piece has ended, up to the size that the file had. */
  async *pieces(offset: number): AsyncGenerator<Piece> {
    using file = await Deno.open(this.path);
    const buffer = new Uint8Array(PIECE_BYTES);
    while (offset < this.size) {
      file.seekSync(offset, Deno.SeekMode.Start);
      const length = file.readSync(buffer.subarray(0, this.size - offset));
      if (!length) throw new Error(`${JSON.stringify(this.path)} has shrunk. Call again.`);
      const isLast = offset + length >= this.size;
      const bytes = buffer.subarray(0, isLast ? length : this.#cut(buffer.subarray(0, length)));
      offset += bytes.length;
      const text = this.#decoder.decode(bytes);
      yield { text: text.endsWith("\n") ? text : `${text}\n`, end: offset };
    }
  }

  /** After the last LF, or else the last CR, or else the last space. */
  #cut(bytes: Uint8Array): number {
    const { encoding } = this.#decoder;
    const isWide = encoding.startsWith("utf-16");
    const units = isWide ? new Uint16Array(bytes.buffer, 0, bytes.length >> 1) : bytes;
    const last = (code: number): number =>
      units.lastIndexOf(encoding === "utf-16be" ? code << 8 : code) + 1;
    return (last(0x0a) || last(0x0d) || last(0x20) || units.length) * units.BYTES_PER_ELEMENT;
  }
}
