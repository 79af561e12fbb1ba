import { plural } from "../common/text.ts";
import { indexOfBytes } from "./bytes.ts";
import type { Frame, Framing } from "./framing.ts";
import { parseHex } from "./hex.ts";
import { decodeFrame } from "./layout_decoder.ts";
import type { Layout } from "./layout_schema.ts";

/** How often the constant may turn out to be data, or to start a damaged frame. */
const MAX_STARTS = 16;

/** Finds frames by their layout. A leading constant lets it join a stream in mid-frame. */
export function layoutFraming(layout: Layout): Framing {
  const [first] = layout.fields;
  const magic = parseHex(first?.type === "bytes" ? `${first.equals ?? ""}` : "");
  return {
    encode: (payload) => payload,
    find(received: Uint8Array): Frame | undefined {
      for (let from = 0, tries = 0; tries < (magic.length > 0 ? MAX_STARTS : 1); tries++) {
        const start = from + indexOfBytes(received.subarray(from), magic);
        if (start < from) return undefined;
        const { end, open, short, problem } = decodeFrame(layout, received.subarray(start));
        if (problem && !short) from = start + 1;
        else if (open || end === 0) return undefined;
        else {
          const notes = start > 0 ? [`Skipped ${plural(start, "byte")} before the frame.`] : [];
          return { end: start + end, bytes: received.subarray(start, start + end), notes };
        }
      }
    },
  };
}
