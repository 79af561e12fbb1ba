import { plural } from "../common/text.ts";
import { indexOfBytes } from "./bytes.ts";
import type { Frame, Framing } from "./framing.ts";
import { parseHex } from "./hex.ts";
import { decodeFrame } from "./layout_decoder.ts";
import type { Layout } from "./layout_schema.ts";

/** Finds frames by their layout. A leading constant lets it join a stream in mid-frame. */
export function layoutFraming(layout: Layout): Framing {
  const [first] = layout.fields;
  const magic = parseHex(first?.type === "bytes" ? `${first.equals ?? ""}` : "");
  return {
    encode: (payload) => payload,
    find(received: Uint8Array): Frame | undefined {
      const start = indexOfBytes(received, magic);
      if (start < 0) return undefined;
      const { end, open, problem } = decodeFrame(layout, received.subarray(start));
      if (open || problem || end === 0) return undefined;
      const notes = start > 0 ? [`Skipped ${plural(start, "byte")} before the frame.`] : [];
      return { end: start + end, bytes: received.subarray(start, start + end), notes };
    },
  };
}
