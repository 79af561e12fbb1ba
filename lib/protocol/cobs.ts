import { findDelimited, type Framing } from "./framing.ts";

/** The code of a run of 254 bytes, the only one that no zero follows. */
const FULL_RUN = 0xff;

function decode(body: Uint8Array): Uint8Array | string {
  const bytes: number[] = [];
  for (let at = 0; at < body.length; at += body[at]) {
    const next = at + body[at];
    if (next > body.length) return `Bad COBS frame: the code at offset ${at} points past its end.`;
    bytes.push(...body.subarray(at + 1, next));
    if (body[at] !== FULL_RUN && next < body.length) bytes.push(0);
  }
  return Uint8Array.from(bytes);
}

/** Consistent overhead byte stuffing, with a zero after each frame. */
export const cobs: Framing = {
  encode(payload: Uint8Array): Uint8Array {
    const bytes = [1];
    let codeAt = 0;
    for (const byte of payload) {
      if (bytes[codeAt] === FULL_RUN) codeAt = bytes.push(1) - 1;
      if (byte === 0) codeAt = bytes.push(1) - 1;
      else bytes[codeAt] = bytes.push(byte) - codeAt;
    }
    return Uint8Array.from([...bytes, 0]);
  },
  find: (received) => findDelimited(received, 0, decode),
};
