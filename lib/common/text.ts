import { Buffer } from "node:buffer";

/** Controls, line separators and bidi marks: whatever could forge or reorder a reply's lines. */
export const HIDDEN_CHARACTERS =
  "\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u061c\\u200e\\u200f\\u2028-\\u202e\\u2066-\\u2069";

const HIDDEN_OR_NEWLINE = new RegExp(`[\\n${HIDDEN_CHARACTERS}]`, "g");
const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r" };

/** Makes any text safe to show as part of one line. */
export function escapeControls(text: string): string {
  return text.replace(HIDDEN_OR_NEWLINE, (character) => {
    const code = character.charCodeAt(0);
    const digits = code.toString(16);
    return NAMED_ESCAPES[character] ??
      (code < 0x80 ? `\\x${digits.padStart(2, "0")}` : `\\u${digits.padStart(4, "0")}`);
  });
}

/** The same for text of several lines, which keeps its line ends. */
export function escapeLines(text: string): string {
  return text.split("\n").map(escapeControls).join("\n");
}

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

/** The size of these lines in a reply, line ends included. */
export function sizeOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + byteLength(line) + 1, 0);
}

/** Cuts text to at most `maxBytes` of UTF-8, and says so at its end. */
export function shorten(text: string, maxBytes: number): string {
  if (byteLength(text) <= maxBytes) return text;
  const room = new Uint8Array(Math.max(0, maxBytes - `…[+${text.length} chars]`.length - 2));
  const { read } = new TextEncoder().encodeInto(text, room);
  return `${text.slice(0, read)}…[+${text.length - read} chars]`;
}

export function plural(count: number, noun: string, nouns: string = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}
