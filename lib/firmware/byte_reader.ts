/**
 * Numbers are much faster than bigints, so 64-bit values keep their low 52 bits. That tells apart
 * all the addresses of one program, those of a kernel at the top of memory included.
 */
const KEPT_BITS = 52;
const HIGH_WORD_MODULUS = 2 ** (KEPT_BITS - 32);
const MAX_STRING_BYTES = 16 * 1024;
const UTF8 = new TextDecoder();

export function foldAddress(address: bigint): number {
  return Number(BigInt.asUintN(KEPT_BITS, address));
}

/** What an integer of `size` bytes reads as when all its bits are set. */
export function allOnes(size: number): number {
  return 2 ** Math.min(size * 8, KEPT_BITS) - 1;
}

/** A cursor that throws instead of reading past its end. */
export class ByteReader {
  constructor(
    readonly bytes: Uint8Array,
    readonly littleEndian: boolean,
    public position: number = 0,
    readonly end: number = bytes.length,
  ) {}

  get done(): boolean {
    return this.position >= this.end;
  }

  /** A new cursor on the same bytes. */
  at(position: number, end: number = this.end): ByteReader {
    if (position < 0 || position > end || end > this.end) throw new Error("an offset is too large");
    return new ByteReader(this.bytes, this.littleEndian, position, end);
  }

  /** Returns the position of the first byte skipped. */
  skip(count: number): number {
    const start = this.position;
    if (start + count > this.end) throw new Error("a record is cut short");
    this.position += count;
    return start;
  }

  byte(): number {
    return this.bytes[this.skip(1)];
  }

  uint(size: number): number {
    if (size === 8) {
      const first = this.uint(4);
      const second = this.uint(4);
      return this.littleEndian
        ? first + second % HIGH_WORD_MODULUS * 2 ** 32
        : second + first % HIGH_WORD_MODULUS * 2 ** 32;
    }
    const start = this.skip(size);
    let value = 0;
    for (let index = 0; index < size; index++) {
      value = value * 256 + this.bytes[start + (this.littleEndian ? size - 1 - index : index)];
    }
    return value;
  }

  exactUint(size: 4 | 8): bigint {
    if (size === 4) return BigInt(this.uint(4));
    const view = new DataView(this.bytes.buffer, this.bytes.byteOffset + this.skip(8), 8);
    return view.getBigUint64(0, this.littleEndian);
  }

  /** An LEB128 number. */
  varint(signed: boolean = false): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 140; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return signed && byte & 0x40 ? value - scale * 128 : value;
    }
    throw new Error("a number never ends");
  }

  /** Returns the position of the string's first byte. */
  skipString(): number {
    const start = this.position;
    while (this.byte() !== 0) {
      if (this.position - start > MAX_STRING_BYTES * 64) throw new Error("a string never ends");
    }
    return start;
  }

  /** The string at `position`, cut at `maxBytes`; empty if that is outside the bytes. */
  stringAt(position: number, maxBytes: number = MAX_STRING_BYTES): string {
    const room = this.bytes.subarray(position, Math.min(this.end, position + maxBytes));
    const length = room.indexOf(0);
    return UTF8.decode(length < 0 ? room : room.subarray(0, length));
  }
}
