export interface Checksum {
  /** In bytes. */
  size: number;
  /** Set where the protocol that defines the checksum also fixes its byte order. */
  endian?: "big" | "little";
  compute(bytes: Uint8Array): number;
}

function reflect(value: number, width: number): number {
  let result = 0;
  for (let bit = 0; bit < width; bit++) result = (result << 1) | ((value >>> bit) & 1);
  return result >>> 0;
}

/** The parameters are those of the usual CRC catalogues. */
function crc(width: number, poly: number, init: number, reflected: boolean, xor = 0): Checksum {
  // The register is kept at the top of 32 bits, so that one loop serves every width.
  const shift = 32 - width;
  return {
    size: width / 8,
    compute(bytes: Uint8Array): number {
      let register = init << shift;
      for (const byte of bytes) {
        register ^= (reflected ? reflect(byte, 8) : byte) << 24;
        for (let bit = 0; bit < 8; bit++) {
          register = (register << 1) ^ ((register >> 31) & (poly << shift));
        }
      }
      const value = register >>> shift;
      return ((reflected ? reflect(value, width) : value) ^ xor) >>> 0;
    },
  };
}

function sum(bytes: Uint8Array): number {
  return bytes.reduce((total, byte) => total + byte, 0);
}

function fletcher(bytes: Uint8Array, modulus: number): number {
  let low = 0;
  let high = 0;
  for (const byte of bytes) {
    low = (low + byte) % modulus;
    high = (high + low) % modulus;
  }
  return (high << 8) | low;
}

export const CHECKSUMS = {
  "sum8": { size: 1, compute: (bytes) => sum(bytes) & 0xff },
  "sum16": { size: 2, compute: (bytes) => sum(bytes) & 0xffff },
  "lrc": { size: 1, compute: (bytes) => -sum(bytes) & 0xff },
  "xor8": { size: 1, compute: (bytes) => bytes.reduce((total, byte) => total ^ byte, 0) },
  "fletcher16": { size: 2, compute: (bytes) => fletcher(bytes, 255) },
  "ubx": { size: 2, endian: "little", compute: (bytes) => fletcher(bytes, 256) },
  "crc8": crc(8, 0x07, 0, false),
  "crc8-maxim": crc(8, 0x31, 0, true),
  "crc8-sensirion": crc(8, 0x31, 0xff, false),
  "crc8-dvb-s2": crc(8, 0xd5, 0, false),
  "crc16-arc": crc(16, 0x8005, 0, true),
  "crc16-modbus": { ...crc(16, 0x8005, 0xffff, true), endian: "little" },
  "crc16-xmodem": crc(16, 0x1021, 0, false),
  "crc16-ccitt-false": crc(16, 0x1021, 0xffff, false),
  "crc16-kermit": crc(16, 0x1021, 0, true),
  "crc16-x25": crc(16, 0x1021, 0xffff, true, 0xffff),
  "crc24q": crc(24, 0x864cfb, 0, false),
  "crc32": crc(32, 0x04c11db7, 0xffffffff, true, 0xffffffff),
  "crc32c": crc(32, 0x1edc6f41, 0xffffffff, true, 0xffffffff),
  "crc32-mpeg2": crc(32, 0x04c11db7, 0xffffffff, false),
} satisfies Record<string, Checksum>;

/** The checksum of `bytes` as it goes on the wire. */
export function checksumBytes(
  checksum: Checksum,
  bytes: Uint8Array,
  endian: "big" | "little" = checksum.endian ?? "big",
): Uint8Array {
  const value = checksum.compute(bytes);
  const lowFirst = Uint8Array.from({ length: checksum.size }, (_, index) => value >>> (8 * index));
  return endian === "little" ? lowFirst : lowFirst.reverse();
}
