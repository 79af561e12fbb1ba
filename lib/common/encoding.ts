import { Buffer } from "node:buffer";

export const DEFAULT_ENCODING = "utf-8";

/** The standard name for a label such as `GB2312` or `sjis`. Throws for an unknown one. */
export function parseEncoding(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    throw new Error("expected an encoding such as utf-8, gbk, shift_jis, euc-kr or windows-1251");
  }
}

/** Throws for a character that the encoding lacks, since any stand-in would be other text. */
export function encodeText(text: string, encoding: string): Uint8Array {
  if (encoding === DEFAULT_ENCODING) return new TextEncoder().encode(text);
  if (encoding === "utf-16le") return Buffer.from(text, "utf16le");
  if (encoding === "utf-16be") return Buffer.from(text, "utf16le").swap16();
  return Uint8Array.from([...text].flatMap((character) => {
    const code = character.codePointAt(0)!;
    const bytes = code < 0x80
      ? [code]
      : tables.getOrInsertComputed(encoding, invertDecoder).get(character);
    if (bytes) return bytes;
    const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
    throw new Error(`The character ${name} cannot be sent in ${encoding}, this port's encoding.`);
  }));
}

const tables = new Map<string, Map<string, number[]>>();

/** `TextEncoder` writes only UTF-8, so the codes of one and two bytes are read off the decoder. */
function invertDecoder(encoding: string): Map<string, number[]> {
  const decoder = new TextDecoder(encoding);
  const table = new Map<string, number[]>();
  const add = (...bytes: number[]): boolean => {
    const character = decoder.decode(Uint8Array.from(bytes));
    if (character.includes("\ufffd")) return false;
    // Big5's first rows are an extension that repeats some of the standard characters.
    if (!table.has(character) || (encoding === "big5" && table.get(character)![0] < 0xa1)) {
      table.set(character, bytes);
    }
    return true;
  };
  for (let first = 0x80; first <= 0xff; first++) {
    if (add(first)) continue;
    for (let second = 0x40; second <= 0xfe; second++) add(first, second);
  }
  return table;
}
