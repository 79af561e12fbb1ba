import { concatBytes, indexOfBytes } from "../bytes.ts";
import { type Checksum, checksumBytes, CHECKSUMS } from "../checksums.ts";
import type { LinkSession } from "./link_session.ts";

export const SOH = 0x01;
export const STX = 0x02;
export const EOT = 0x04;
export const ACK = 0x06;
export const NAK = 0x15;
export const CAN = 0x18;
export const PAD = 0x1a;
/** `C`: the receiver's request for blocks with a CRC. */
export const WANT_CRC = 0x43;
const BACKSPACE = 0x08;
const KILL_LINE = 0x15;

export const SHORT_BLOCK = 128;
export const LONG_BLOCK = 1024;
export const MAX_TRIES = 10;
const MAX_CANCELS = 4;
/** lrzsz takes a second to ask again. */
const RESTART_MS = 1300;
const PROMPT_END = /[#$>] (?:\x1b\[[\d?]*\w)*$/;
export const CANCELLED_BY_BOARD = "The board cancelled the transfer.";

export const CRC: Checksum = CHECKSUMS["crc16-xmodem"];
export const SUM: Checksum = CHECKSUMS.sum8;

export function encodeBlock(
  number: number,
  data: Uint8Array,
  check: Checksum,
  padding: number,
): Uint8Array {
  const long = data.length > SHORT_BLOCK;
  const body = new Uint8Array(long ? LONG_BLOCK : SHORT_BLOCK).fill(padding);
  body.set(data);
  return concatBytes([long ? STX : SOH, number, ~number], body, checksumBytes(check, body));
}

/** How the blocks were checked, and a warning where that is weak. */
export function describeCheck(check: Checksum): { verified: string; notes: string[] } {
  return check === CRC ? { verified: "CRC-16 per block", notes: [] } : {
    verified: "8-bit sum per block",
    notes: ["That sum can pass a damaged block. Compare a hash on the board."],
  };
}

/** Two CANs in a row cancel. */
export function holdsCancel(bytes: Uint8Array): boolean {
  return indexOfBytes(bytes, Uint8Array.of(CAN, CAN)) >= 0;
}

/** Call this after a CAN, to see whether a second follows. */
export async function isCancelled(session: LinkSession): Promise<boolean> {
  if (await session.isQuiet() || session.pending[0] !== CAN) return false;
  await session.settle("keep as aside");
  return true;
}

/** The editing keys rub out whatever a command line took in, if the other side had already gone. */
export async function cancelModem(session: LinkSession): Promise<void> {
  // A sender in mid-block, or a receiver that is flushing its input, would miss the request.
  await session.settle("drop");
  const request = [...Array(10).fill(CAN), ...Array(10).fill(BACKSPACE), KILL_LINE, KILL_LINE];
  for (let tries = 0; tries < MAX_CANCELS; tries++) {
    await session.write(request);
    if (!await asksAgain(session)) return;
  }
}

/** A receiver that is starting up flushes its input, the cancel included, and then asks anew. */
async function asksAgain(session: LinkSession): Promise<boolean> {
  const deadline = performance.now() + RESTART_MS;
  for (let row = "", byte; (byte = await session.byteBefore(deadline)) !== undefined;) {
    const isLast = await session.isQuiet();
    if (isLast && (byte === WANT_CRC || byte === NAK)) return true;
    // lrzsz's own cancel ends in backspaces, which would put the prompt over its last words.
    if (byte === BACKSPACE && row.endsWith(String.fromCharCode(CAN))) continue;
    session.noteAside([byte]);
    row = (row + String.fromCharCode(byte)).slice(-16);
    if (isLast && PROMPT_END.test(row)) break;
  }
  return false;
}
