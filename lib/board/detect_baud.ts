import { Buffer } from "node:buffer";
import { legibilityOf, readsAsText } from "../analysis/legibility.ts";
import { BinaryLink } from "./binary_link.ts";
import type { Board } from "./board.ts";

/** Commonest first. 1200 is never tried: it sends a native USB board to its bootloader. */
const RATES = [
  115200,
  9600,
  74880,
  57600,
  38400,
  19200,
  230400,
  460800,
  921600,
  1500000,
  1000000,
  2000000,
  250000,
  4800,
  2400,
];
/** Enough for a board that prints a line a second. */
const LISTEN_MS = 1200;
const MORE_BYTES_MS = 150;
const SAMPLE_BYTES = 96;
/** Bytes that were received at the rate before may still be on their way. */
const FLUSH_MS = 25;

/** Only listens. Leaves the port at the rate that it found, or else as it was. */
export async function detectBaud(
  board: Board,
  signal: AbortSignal,
): Promise<{ baud: number } | { inconclusive: string }> {
  const original = board.options;
  let found: { baud: number; sample: Uint8Array; legibility: number } | undefined;
  let silentRates = 0;
  let heard = false;
  board.log.mark("PORT", "detecting the baud rate; what comes at a wrong rate is not logged");
  try {
    using link = new BinaryLink(board);
    for (const baud of new Set([original.baudRate, ...RATES].filter((rate) => rate !== 1200))) {
      if (baud !== board.options.baudRate) {
        const taken = await board.reconfigure({ ...original, baudRate: baud }).then(
          () => true,
          () => false,
        );
        if (!taken) continue;
        await listen(link, FLUSH_MS, Infinity, signal);
      }
      const sample = await listen(link, LISTEN_MS, SAMPLE_BYTES, signal);
      heard ||= sample.length > 0;
      if (!heard && ++silentRates === 3) break;
      const legibility = legibilityOf(sample);
      if (readsAsText(sample) && legibility > (found?.legibility ?? 0)) {
        found = { baud, sample, legibility };
      }
      if (found && found.legibility > 0.97) break;
    }
    if (found) board.log.ingest(found.sample);
  } finally {
    await board.reconfigure({ ...original, baudRate: found?.baud ?? original.baudRate });
  }
  if (found) return { baud: found.baud };
  return {
    inconclusive: heard
      ? "no rate gave text, so the protocol may be binary, or parity or wiring may be wrong"
      : "the board sent nothing; try again while it prints, such as during a reset",
  };
}

async function listen(
  link: BinaryLink,
  totalMs: number,
  enough: number,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const deadline = performance.now() + totalMs;
  let sample = await link.read(totalMs, signal);
  while (sample.length > 0 && sample.length < enough && performance.now() < deadline) {
    const more = await link.read(Math.min(MORE_BYTES_MS, deadline - performance.now()), signal);
    sample = Buffer.concat([sample, more]);
    const plainlyGarbled = sample.length >= 16 && legibilityOf(sample) < 0.5;
    if (enough < Infinity && (plainlyGarbled || (more.length === 0 && readsAsText(sample)))) break;
  }
  return sample;
}
