export interface Frame {
  /** How many of the received bytes the frame, and whatever was skipped before it, took. */
  end: number;
  /** Without delimiters and escapes. A damaged frame is given as it arrived. */
  bytes: Uint8Array;
  /** What is wrong with the frame, or the failure that it reports. */
  problem?: string;
  notes?: string[];
}

export interface FrameContext {
  /** What went on the wire just before; empty when only reading. */
  sent: Uint8Array;
  /** The line has fallen silent, so a frame that might have gone on is whole. */
  quiet: boolean;
}

export interface Framing {
  encode(payload: Uint8Array): Uint8Array;
  /** The first whole frame in all that was received, if there is one yet. */
  find(received: Uint8Array, context: FrameContext): Frame | undefined;
}

/** The first frame that ends in `delimiter`. Empty frames are idle fill, and are passed over. */
export function findDelimited(
  received: Uint8Array,
  delimiter: number,
  decode: (body: Uint8Array) => Uint8Array | string,
): Frame | undefined {
  const start = received.findIndex((byte) => byte !== delimiter);
  const stop = start < 0 ? -1 : received.indexOf(delimiter, start);
  if (stop < 0) return undefined;
  const body = received.subarray(start, stop);
  const decoded = decode(body);
  return typeof decoded === "string"
    ? { end: stop + 1, bytes: body, problem: decoded }
    : { end: stop + 1, bytes: decoded };
}
