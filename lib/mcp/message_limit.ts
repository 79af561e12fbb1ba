import { Buffer } from "node:buffer";
import { Transform } from "node:stream";

/** Above every argument's own limit, and under the 10 MiB at which the SDK closes the connection. */
const MAX_MESSAGE_BYTES = 8 * 1024 * 1024;
const LINE_FEED = 0x0a;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];
const MAX_OUTLINE = 4096;

/** The top level of a JSON object, with its nested parts left empty, kept as the text goes by. */
class Outline {
  #text = "";
  #depth = 0;
  #inString = false;
  #isEscaped = false;

  push(bytes: Uint8Array): void {
    for (const byte of bytes) {
      const before = this.#depth;
      if (this.#isEscaped) this.#isEscaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#isEscaped = byte === BACKSLASH;
      else if (byte === 0x7b || byte === 0x5b) this.#depth++;
      else if (byte === 0x7d || byte === 0x5d) this.#depth--;
      const isKept = Math.min(before, this.#depth) <= 1 && this.#text.length < MAX_OUTLINE;
      if (isKept) this.#text += String.fromCharCode(byte);
    }
  }

  get fields(): { id?: unknown; method?: unknown } {
    try {
      return JSON.parse(Buffer.from(this.#text, "latin1").toString()) ?? {};
    } catch {
      return {};
    }
  }
}

/** Passes on whole messages. One that is too large is dropped, and `reply` gets its refusal. */
export function limitMessages(reply: (message: object) => void): Transform {
  let pieces: Uint8Array[] = [];
  let size = 0;
  let outline: Outline | undefined;
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      for (let at = 0; at < chunk.length;) {
        const piece = chunk.subarray(at, at = chunk.indexOf(LINE_FEED, at) + 1 || chunk.length);
        pieces.push(piece);
        if ((size += piece.length) > MAX_MESSAGE_BYTES) {
          outline ??= new Outline();
          for (const held of pieces.splice(0)) outline.push(held);
        }
        if (piece.at(-1) !== LINE_FEED) continue;
        const refusal = outline && refusalOf(outline.fields, size);
        if (refusal) reply(refusal);
        else if (!outline) this.push(Buffer.concat(pieces));
        [pieces, size, outline] = [[], 0, undefined];
      }
      done();
    },
  });
}

function refusalOf({ id, method }: Outline["fields"], size: number): object | undefined {
  if (id === undefined || method === undefined) return undefined;
  const text = `The request has ${size} bytes; the limit is 8 MiB. Nothing was done. ` +
    "Put large data in a file, and give its path.";
  return method === "tools/call"
    ? { jsonrpc: "2.0", id, result: { content: [{ type: "text", text }], isError: true } }
    : { jsonrpc: "2.0", id, error: { code: -32600, message: text } };
}
