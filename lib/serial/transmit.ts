import { messageOf } from "../common/errors.ts";
import { lostError } from "./connection.ts";
import type { SerialLike } from "./serial_like.ts";

export const MAX_WRITE_BYTES = 64 * 1024;
const STALL_MS = 1000;
/** A driver takes nothing more until about this much has left the wire. */
const DRIVER_BUFFER_BITS = 4096 * 10;

type Writer = WritableStreamDefaultWriter<Uint8Array>;

/** A stream keeps its writer, because releasing one costs more than writing a character. */
const writers = new WeakMap<WritableStream<Uint8Array>, Writer>();

function writerOf(stream: WritableStream<Uint8Array>): Writer {
  if (!writers.has(stream)) writers.set(stream, stream.getWriter());
  return writers.get(stream)!;
}

export function checkWriteSize(bytes: number): void {
  if (bytes <= MAX_WRITE_BYTES) return;
  throw new Error(
    `One write is limited to 64 KiB, and this has ${bytes} bytes. Use transfer_file.`,
  );
}

/** Writes it all. Rejects with the signal's reason, or when the board stops taking bytes. */
export async function transmit(
  port: SerialLike,
  bytes: Uint8Array,
  baudRate: number,
  signal?: AbortSignal,
): Promise<void> {
  signal?.throwIfAborted();
  if (!port.writable) throw lostError(port.getInfo().path, "it closed before the write");
  const writer = writerOf(port.writable);
  const stallMs = STALL_MS + DRIVER_BUFFER_BITS / baudRate * 1000;
  let written = -1;
  let stop: Error | undefined;
  const abort = (): void => void writer.abort().catch(() => {});
  const watchdog = setInterval(() => {
    if (port.bytesWritten === written) {
      stop = new Error("The board stopped taking bytes. Check flow control, or reset the board.");
      abort();
    }
    written = port.bytesWritten;
  }, stallMs);
  signal?.addEventListener("abort", abort);
  try {
    await writer.write(bytes);
  } catch (error) {
    signal?.throwIfAborted();
    throw stop ?? error;
  } finally {
    clearInterval(watchdog);
    signal?.removeEventListener("abort", abort);
  }
}

export class ShortWriteError extends Error {
  constructor(readonly sent: number, total: number, cause: unknown) {
    super(describeShortWrite(sent, total, cause), { cause });
  }
}

export function describeShortWrite(sent: number, total: number, cause: unknown): string {
  return `The write stopped after ${sent} of ${total} bytes were sent. ${messageOf(cause)}`;
}
