import { Buffer } from "node:buffer";
import {
  legibilityOf,
  looksLikeOtherEncoding,
  MIN_SAMPLE_BYTES,
  readsAsText,
} from "../analysis/legibility.ts";
import { delay } from "../common/time.ts";
import type { Board } from "../ports/board.ts";
import { isRawSocket } from "../serial/port_url.ts";

/** Commonest first. 1200 is never tried: it sends a native USB board to its bootloader. */
// deno-fmt-ignore
const RATES = [
  115200, 9600, 74880, 57600, 38400, 19200, 230400, 460800, 921600, 1500000, 1000000, 2000000,
  250000, 4800, 2400,
];
/** Enough for a board that prints a line a second. */
const LISTEN_MS = 1200;
/** A sample is judged once the board has paused for this long. */
const PAUSE_MS = 150;
const CHECK_MS = 25;
const SAMPLE_BYTES = 96;
/** What a fast board sends between two checks is judged by this much of it. */
const JUDGED_BYTES = 1024;
/** Bytes that were received at the rate before may still be on their way. */
const FLUSH_MS = 25;
/** The most that one rate takes. */
const TRIAL_MS = 2 * LISTEN_MS;
const SILENT_RATES = 3;
/** No other rate can do better than this. */
const CERTAIN = 0.97;

export type Detection = { baud: number } | { inconclusive: string };

interface Trial {
  baud: number;
  sample: Uint8Array;
}

/** Only listens. Leaves the port at the rate that it found, or else as it was. */
export async function detectBaud(
  board: Board,
  limitMs: number,
  signal: AbortSignal,
): Promise<Detection> {
  if (isRawSocket(board.path)) return { inconclusive: "its rate is set on the server" };
  const original = board.options;
  const deadline = performance.now() + limitMs - TRIAL_MS;
  const scoreOf = (trial?: Trial): number => trial ? score(trial.sample, board.log.encoding) : 0;
  let best: Trial | undefined;
  let heard = false;
  let tried = 0;
  try {
    for await (const trial of trials(board, AbortSignal.any([signal, board.connection]))) {
      heard ||= trial.sample.length > 0;
      if (scoreOf(trial) > scoreOf(best)) best = trial;
      const staysSilent = !heard && ++tried === SILENT_RATES;
      if (staysSilent || scoreOf(best) > CERTAIN || performance.now() > deadline) break;
    }
    if (best && best.baud !== original.baudRate) {
      board.log.mark("PORT", `baud: ${best.baud}`);
      board.log.ingest(best.sample);
    }
  } finally {
    board.capture.divertTo(undefined);
    await board.reconfigure({ ...original, baudRate: best?.baud ?? original.baudRate });
  }
  if (best) {
    board.capture.startSample(best.sample.length);
    return { baud: best.baud };
  }
  return {
    inconclusive: heard
      ? "no rate gave enough text, so the protocol may be binary, or parity or wiring may be wrong"
      : "the board sent nothing; try again while it prints, such as during a reset",
  };
}

function score(received: Uint8Array, encoding: string): number {
  const sample = received.subarray(0, JUDGED_BYTES);
  if (looksLikeOtherEncoding(sample, encoding)) return 1;
  return readsAsText(sample, encoding) ? legibilityOf(sample, encoding) : 0;
}

/** What comes at the present rate, and then at each other one that the driver takes. */
async function* trials(board: Board, signal: AbortSignal): AsyncGenerator<Trial> {
  const { options, log } = board;
  // At the present rate the log goes on, so a board that was set right loses nothing.
  const start = log.raw.end;
  yield { baud: options.baudRate, sample: await listen(() => log.raw.slice(start), log, signal) };

  log.endStream();
  log.mark("PORT", "trying other baud rates; what comes at a wrong one is not logged");
  const chunks: Uint8Array[] = [];
  board.capture.divertTo((chunk) => chunks.push(chunk));
  for (const baud of RATES.filter((rate) => rate !== options.baudRate)) {
    try {
      await board.reconfigure({ ...options, baudRate: baud });
    } catch {
      continue;
    }
    await delay(FLUSH_MS, signal);
    chunks.length = 0;
    yield { baud, sample: await listen(() => Buffer.concat(chunks), log, signal) };
  }
}

/** Waits until what has been `received` is enough to judge, or no more is to be expected. */
async function listen(
  received: () => Uint8Array,
  { encoding }: Board["log"],
  signal: AbortSignal,
): Promise<Uint8Array> {
  const started = performance.now();
  let grown = { length: 0, time: started };
  for (;;) {
    await delay(CHECK_MS, signal);
    const sample = received();
    const now = performance.now();
    if (sample.length > grown.length) grown = { length: sample.length, time: now };
    const limitMs = sample.length === 0 ? LISTEN_MS : TRIAL_MS;
    if (sample.length >= SAMPLE_BYTES || now - started >= limitMs) return sample;
    const isText = score(sample, encoding) > 0;
    const garbled = sample.length > 0 && !isText && legibilityOf(sample, encoding) < 0.5;
    if (garbled && sample.length >= MIN_SAMPLE_BYTES) return sample;
    if (now - grown.time >= PAUSE_MS && (garbled || isText)) return sample;
  }
}
