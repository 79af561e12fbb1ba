import { Buffer } from "node:buffer";
import { escapeControls } from "../common/text.ts";
import { digitsOfDump } from "./hex_dump.ts";

const FORMS = "Write bytes as 01 03, 0103, 0x01,0x03, 01:03 or \\x01\\x03.";

/** Reads hex as people paste it. Empty text gives no bytes. */
export function parseHex(text: string): Uint8Array {
  const groups = (digitsOfDump(text) ?? text).match(/\\?[^\s|,:;\\\-_"'[\]{}]+|\\/g) ?? [];
  return Uint8Array.from(Buffer.from(groups.map(digitsOf).join(""), "hex"));
}

function digitsOf(group: string): string {
  const digits = group.replace(/^[0\\]x/i, "");
  const shown = (): string => `"${escapeControls(group.slice(0, 24))}"`;
  if (!/^[0-9a-f]+$/i.test(digits)) {
    if (/^(0x[0-9a-f]{2})+$/i.test(group)) return group.replace(/0x/gi, "");
    throw new Error(`Bad hex: ${shown()} is not made of hex digits. ${FORMS}`);
  }
  // C writes 0x3 for one byte. A bare 3 is more likely a lost digit, or a decimal number.
  if (digits.length === 1 && digits !== group) return `0${digits}`;
  if (digits.length % 2 === 1) {
    throw new Error(`Bad hex: ${shown()} has an odd number of digits. ${FORMS}`);
  }
  return digits;
}

/** `01 03 ff` */
export function formatHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
}
