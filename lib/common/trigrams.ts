/** Which runs of three characters a text has. That shows which regexes cannot match in it. */
import { meets, type Needs } from "./required_text.ts";

const BITS = 16;
export const TRIGRAM_BYTES: number = 2 ** BITS / 8;

/** One bit stands for a letter in either case. */
function slotOf(three: number): number {
  return Math.imul(three | 0x202020, 0x9e3779b1) >>> (32 - BITS);
}

export function addTrigrams(table: Uint8Array, text: string): void {
  for (let at = 0, three = 0; at < text.length; at++) {
    three = (three << 8 | text.charCodeAt(at) & 0xff) & 0xffffff;
    const slot = slotOf(three);
    table[slot >> 3] |= 1 << (slot & 7);
  }
}

/** False only if no text that was added to the table holds what is needed. */
export function mayHold(table: Uint8Array, needs: Needs): boolean {
  return meets(needs, (literal) => {
    for (let at = 0, three = 0; at < literal.length; at++) {
      three = (three << 8 | Math.min(literal.charCodeAt(at), 0x80)) & 0xffffff;
      const slot = slotOf(three);
      // Beyond ASCII a letter's other case has another slot.
      if (at >= 2 && !(three & 0x808080) && !(table[slot >> 3] & 1 << (slot & 7))) return false;
    }
    return true;
  });
}
