import { findDelimited, type Framing } from "./framing.ts";

const END = 0xc0;
const ESC = 0xdb;
const ESC_END = 0xdc;
const ESC_ESC = 0xdd;

function decode(body: Uint8Array): Uint8Array | string {
  const bytes: number[] = [];
  for (let at = 0; at < body.length; at++) {
    if (body[at] !== ESC) bytes.push(body[at]);
    else if (body[++at] === ESC_END) bytes.push(END);
    else if (body[at] === ESC_ESC) bytes.push(ESC);
    else return `Bad SLIP frame: db at offset ${at - 1} is not followed by dc or dd.`;
  }
  return Uint8Array.from(bytes);
}

/** RFC 1055. The leading END flushes line noise out of the receiver. */
export const slip: Framing = {
  encode(payload: Uint8Array): Uint8Array {
    const escaped = [...payload].flatMap((byte) =>
      byte === END ? [ESC, ESC_END] : byte === ESC ? [ESC, ESC_ESC] : byte
    );
    return Uint8Array.from([END, ...escaped, END]);
  },
  find: (received) => findDelimited(received, END, decode),
};
