import { plural } from "../common/text.ts";
import { concatBytes, sameBytes } from "./bytes.ts";
import { checksumBytes, CHECKSUMS } from "./checksums.ts";
import type { Frame, FrameContext, Framing } from "./framing.ts";
import { formatHex } from "./hex.ts";

const CRC_BYTES = 2;
const MIN_FRAME_BYTES = 4;
const MAX_FRAME_BYTES = 256;
const EXCEPTION_FLAG = 0x80;

/** By function: a reply's whole length, or `counted` where its third byte counts its data. */
const REPLY_LENGTHS: Record<number, number | "counted"> = {
  1: "counted",
  2: "counted",
  3: "counted",
  4: "counted",
  5: 8,
  6: 8,
  7: 5,
  11: 8,
  12: "counted",
  15: 8,
  16: 8,
  17: "counted",
  20: "counted",
  21: "counted",
  22: 10,
  23: "counted",
};

/** Functions whose normal reply repeats the request, just as an adapter's echo does. */
const REPEATING_FUNCTIONS = [5, 6, 8, 21, 22];

const EXCEPTIONS: Record<number, string> = {
  1: "illegal function",
  2: "illegal data address",
  3: "illegal data value",
  4: "server device failure",
  5: "acknowledge: accepted, still working",
  6: "server device busy",
  7: "negative acknowledge",
  8: "memory parity error",
  10: "gateway path unavailable",
  11: "gateway target device failed to respond",
};

function crcOf(bytes: Uint8Array): Uint8Array {
  return checksumBytes(CHECKSUMS["crc16-modbus"], bytes);
}

function endsInCrc(frame: Uint8Array): boolean {
  return frame.length >= MIN_FRAME_BYTES &&
    sameBytes(frame.subarray(-CRC_BYTES), crcOf(frame.subarray(0, -CRC_BYTES)));
}

function replyLength(reply: Uint8Array, quiet: boolean): number | undefined {
  if (reply.length < MIN_FRAME_BYTES) return undefined;
  const rule = reply[1] & EXCEPTION_FLAG ? 5 : REPLY_LENGTHS[reply[1]];
  if (rule === undefined) return quiet ? reply.length : undefined;
  const length = rule === "counted" ? 3 + reply[2] + CRC_BYTES : rule;
  return length <= reply.length ? length : undefined;
}

function problemOf(reply: Uint8Array, sent: Uint8Array): string | undefined {
  if (!endsInCrc(reply)) {
    return `Bad CRC: the reply ends in ${formatHex(reply.subarray(-CRC_BYTES))}, but its bytes ` +
      `give ${formatHex(crcOf(reply.subarray(0, -CRC_BYTES)))}. Check baud, parity and wiring.`;
  }
  const [unit, code] = [reply[0], reply[1] & ~EXCEPTION_FLAG];
  if (sent.length > 0 && (unit !== sent[0] || code !== (sent[1] & ~EXCEPTION_FLAG))) {
    return `The reply is from unit ${unit}, function ${code}; the request was for unit ` +
      `${sent[0]}, function ${sent[1]}.`;
  }
  if (!(reply[1] & EXCEPTION_FLAG)) return undefined;
  const name = EXCEPTIONS[reply[2]] ?? "not a standard code";
  return `Modbus exception ${reply[2]} (${name}) from unit ${unit}, function ${code}.`;
}

/** An RS-485 driver that turns on or off often reads as 00 or ff. */
function skipGlitches(received: Uint8Array, from: number, sent: Uint8Array): number {
  let at = from;
  while ((received[at] === 0 || received[at] === 0xff) && received[at] !== sent[0]) at++;
  return at;
}

function find(received: Uint8Array, { sent, quiet }: FrameContext): Frame | undefined {
  const notes: string[] = [];
  let start = skipGlitches(received, 0, sent);
  let stray = start;
  const head = received.subarray(start, start + sent.length);
  if (sent.length > 0 && sameBytes(head, sent.subarray(0, head.length))) {
    if (head.length === sent.length) {
      const echoEnd = start + sent.length;
      start = skipGlitches(received, echoEnd, sent);
      stray += start - echoEnd;
      if (start === received.length && quiet && REPEATING_FUNCTIONS.includes(sent[1])) {
        const note = "The reply repeats the request, as it should; an adapter's echo would too.";
        return { end: start, bytes: head, notes: [note] };
      }
      notes.push("The adapter's echo of the request was removed.");
    } else if (!quiet || !endsInCrc(head)) return undefined;
  }
  const length = replyLength(received.subarray(start), quiet);
  if (length === undefined) return undefined;
  if (stray > 0) notes.push(`Skipped ${plural(stray, "stray byte")} before the reply.`);
  const bytes = received.subarray(start, start + length);
  return { end: start + length, bytes, problem: problemOf(bytes, sent), notes };
}

/** The client's side. A frame keeps its CRC, so that a layout can be laid over all of it. */
export const modbusRtu: Framing = {
  encode(payload: Uint8Array): Uint8Array {
    if (payload.length < 2 || payload.length > MAX_FRAME_BYTES - CRC_BYTES) {
      throw new Error(
        `A Modbus request has 2 to ${MAX_FRAME_BYTES - CRC_BYTES} bytes (unit, function, data; ` +
          `no CRC), not ${payload.length}.`,
      );
    }
    return concatBytes(payload, crcOf(payload));
  },
  find,
};

/** Why a request may have gone unanswered. */
export function explainModbusSilence(request: Uint8Array): string {
  if (request[0] === 0) return "Unit 0 is a broadcast, which no device answers.";
  return endsInCrc(request)
    ? "hex already ended in a CRC, and a second was added. Leave it out."
    : "Check the unit address, baud, parity (often even) and the A and B wires.";
}
