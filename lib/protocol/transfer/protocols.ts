import { receiveByMicroPython, sendByMicroPython } from "./micropython.ts";
import { LONG_BLOCK, SHORT_BLOCK } from "./modem_block.ts";
import { receiveByModem } from "./modem_receiver.ts";
import { sendByModem } from "./modem_sender.ts";
import { BASE64_LINE_BYTES, sendPlainly } from "./plain_sender.ts";
import { MAX_SHELL_LINE_BYTES, receiveByShell, sendByShell } from "./shell_transfer.ts";
import type { FileSink, FileSource, Pacing, Transfer, TransferResult } from "./transfer.ts";

/** From a write to its answer, through a USB adapter. */
const TURNAROUND_MS = 2;

/** One protocol in one direction. */
export interface Method<File> {
  run(transfer: Transfer, file: File): Promise<TransferResult>;
  defaultChunk: number;
  /** The only values of `chunk_bytes` that it takes, or else the largest. */
  chunks: readonly number[] | number;
  /** Bytes on the wire for one chunk, its answer included. */
  wireBytes(chunkBytes: number): number;
  /** Whether each chunk waits for an answer. */
  lockstep: boolean;
  /** Bytes on the wire, and pauses, to start and to finish. */
  setup: { bytes: number; ms: number };
}

export interface Protocol {
  send: Method<FileSource>;
  receive?: Method<FileSink>;
}

function base64Bytes(count: number, lineEndBytes: number): number {
  return count * 4 / 3 + lineEndBytes * Math.ceil(count / BASE64_LINE_BYTES);
}

function plain(base64: boolean): Protocol {
  return {
    send: {
      run: (transfer, source) => sendPlainly(transfer, source, base64),
      defaultChunk: base64 ? 18 * BASE64_LINE_BYTES : 1024,
      chunks: 64 * 1024,
      wireBytes: (count) => base64 ? base64Bytes(count, 1) : count,
      lockstep: false,
      setup: { bytes: 0, ms: 100 },
    },
  };
}

function modem(batch: boolean): Protocol {
  const shared = {
    // Plain XMODEM cannot ask whether the receiver knows long blocks.
    defaultChunk: batch ? LONG_BLOCK : SHORT_BLOCK,
    chunks: [SHORT_BLOCK, LONG_BLOCK],
    wireBytes: (count: number): number => count + 6,
    lockstep: true,
    // YMODEM receivers pause around the name and the end: U-Boot for about 0.5 s, lrzsz for 2 s.
    setup: batch ? { bytes: 340, ms: 1200 } : { bytes: 70, ms: 300 },
  };
  return {
    send: { ...shared, run: (transfer, source) => sendByModem(transfer, source, batch) },
    receive: { ...shared, run: (transfer, sink) => receiveByModem(transfer, sink, batch) },
  };
}

/** A chunk is a line of code, which must fit the board's memory several times. */
const RAW_REPL = {
  defaultChunk: 720,
  chunks: 16 * 1024,
  wireBytes: (count: number): number => base64Bytes(count, 0) + 50,
  lockstep: true,
  setup: { bytes: 1000, ms: 300 },
};

export const PROTOCOLS = {
  raw: plain(false),
  base64: plain(true),
  shell: {
    send: {
      run: sendByShell,
      defaultChunk: MAX_SHELL_LINE_BYTES,
      chunks: MAX_SHELL_LINE_BYTES,
      wireBytes: (count) => base64Bytes(count, 0) + 3,
      lockstep: false,
      setup: { bytes: 900, ms: 100 },
    },
    receive: {
      run: receiveByShell,
      defaultChunk: 108 * BASE64_LINE_BYTES,
      chunks: 64 * 1024,
      wireBytes: (count) => base64Bytes(count, 2) + 20,
      lockstep: true,
      setup: { bytes: 600, ms: 100 },
    },
  },
  xmodem: modem(false),
  ymodem: modem(true),
  micropython: {
    send: { ...RAW_REPL, run: sendByMicroPython },
    receive: { ...RAW_REPL, run: receiveByMicroPython },
  },
} satisfies Record<string, Protocol>;

/** The chunk size to use. A value that the method cannot take is refused, not adjusted. */
export function chunkFor(method: Method<never>, asked: number = method.defaultChunk): number {
  const { chunks } = method;
  if (typeof chunks === "number" ? asked <= chunks : chunks.includes(asked)) return asked;
  const valid = typeof chunks === "number" ? `at most ${chunks}` : chunks.join(" or ");
  throw new Error(`chunk_bytes must be ${valid} for this protocol, not ${asked}.`);
}

/** How long `size` bytes take on a clean line, where one byte takes `byteMs`. */
export function estimateMs(
  method: Method<never>,
  size: number,
  { chunkBytes, gapMs }: Pacing,
  byteMs: number,
): number {
  const wireMs = method.wireBytes(chunkBytes) * byteMs;
  const chunkMs = wireMs + gapMs + (method.lockstep ? TURNAROUND_MS : 0);
  return method.setup.ms + method.setup.bytes * byteMs + size / chunkBytes * chunkMs;
}
