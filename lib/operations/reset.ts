import { nextEvent } from "../common/waiting.ts";
import { messageOf } from "../common/errors.ts";
import { delay } from "../common/time.ts";
import { SerialError, type SerialFault, type SerialOutputSignals } from "../serial/serial_like.ts";
import type { Board } from "../ports/board.ts";
import type { ControlSignals } from "../ports/control_signals.ts";
import type { Sent } from "../console/send.ts";
import { usbIdOf } from "../ports/usb_devices.ts";
import { checkpointOf, RESET_FAILED } from "../analysis/timeline.ts";
import { awaitBoot, type BootLog, type BootWait } from "./boot.ts";
import type { Intent } from "./intent.ts";

export const RESET_METHODS = ["auto", "rts", "dtr", "esp_bootloader", "touch_1200"] as const;
export type ResetMethod = (typeof RESET_METHODS)[number];

interface Sequence {
  method: ResetMethod;
  /** Tried on the port's `VID:PID`. The first row that fits is used. */
  usb?: RegExp;
  /** It needs both lines to change in one call, which Windows and RFC 2217 cannot do. */
  atomic?: boolean;
  /** `D` is DTR and `R` is RTS; 1 asserts. A number is a pause in milliseconds. */
  steps: string;
}

const ARDUINO = /^(?:2341|2a03):/;

const SEQUENCES: readonly Sequence[] = [
  { method: "rts", usb: /^303a:/, steps: "D0 R1 200 R0" },
  { method: "rts", usb: /^10c4:ea64/, steps: "D0 R1 100 D1 100 R0" },
  { method: "rts", steps: "D0 R1 100 R0" },
  { method: "dtr", steps: "D0 100 D1" },
  { method: "esp_bootloader", usb: /^303a:1001/, steps: "R0 D0 100 D1 R0 100 R1 D0 R1 100 D0 R0" },
  { method: "esp_bootloader", usb: /^10c4:ea64/, steps: "D0 R1 100 D1 R0 50" },
  { method: "esp_bootloader", atomic: true, steps: "D0R0 D1R1 D0R1 100 D1R0 50 D0R0 D0" },
  { method: "esp_bootloader", steps: "D0 R1 100 D1 R0 50 D0" },
];

/** DTR within this time of a 1200-baud touch can cancel the reset. */
const TOUCH_QUIET_MS = 500;
const TOUCH_RETURN_MS = 250;
/** A ROM prints its banner well within this time of a reset. */
const BOOT_SHOWS_MS = 300;
const REMOTE_BOOT_SHOWS_MS = 1500;
const ESP_ROM_BANNER = /\brst:0x/;

export function entersBootloader(method: ResetMethod): boolean {
  return method === "esp_bootloader" || method === "touch_1200";
}

/** What a reset will do, for the marker and for the person who approves it. */
export function describeReset(board: Board, method: ResetMethod): string {
  if (method === "touch_1200") return "touch_1200: 1200 baud, release DTR, close";
  const sequence = sequenceFor(board, method);
  return `${sequence.method}: ${sequence.steps.replace(/\b\d+/g, "$& ms")} (D is DTR, R is RTS)`;
}

export function resetIntent(board: Board, method: ResetMethod, wait: BootWait): Intent<BootLog> {
  return {
    question: `reset the board by ${describeReset(board, method)}?`,
    risk: entersBootloader(method) ? "it enters the bootloader" : undefined,
    commit: async ({ signal }) => awaitBoot(board, await resetBoard(board, method), wait, signal),
  };
}

/** Once begun it is not cancelled, since that could leave the board held in reset. */
export async function resetBoard(board: Board, method: ResetMethod): Promise<Sent> {
  const { connection, signals: before } = board;
  const { port } = board;
  // Reading the lines shows whether there are any. An RFC 2217 server need not report them.
  await port.getSignals().catch((error) => {
    if (faultOf(error) !== "unsupported") throw error;
    if (!isRfc2217(board)) throw nothingWasReset(board);
  });
  board.log.endStream();
  const known = checkpointOf(board.log.timeline);
  const rawStart = board.log.raw.end;
  const marker = board.log.mark("RST", describeReset(board, method));
  try {
    if (method === "touch_1200") await touch(board);
    else await runSteps(board, sequenceFor(board, method).steps);
    if (port.confirmation === "missing") await requireOutput(board, rawStart);
  } catch (error) {
    // Native USB leaves the bus in the middle of its own reset.
    if (faultOf(error) !== "lost" && !connection.aborted) {
      board.log.mark("RST", RESET_FAILED + messageOf(error));
      throw faultOf(error) === "unsupported" && board.signals === before
        ? nothingWasReset(board)
        : error;
    }
  }
  // The servers that confirm nothing include Espressif's, which takes DTR for download mode.
  if (!entersBootloader(method) && port.confirmation === "given") {
    restoreDtr(board, before, rawStart, connection);
  }
  return { marker, known, echoes: [], time: performance.now() };
}

function isRfc2217({ path }: Board): boolean {
  return path.startsWith("rfc2217:");
}

/** A silent server has either obeyed or no lines to change, and only the board can show which. */
async function requireOutput({ log, label }: Board, rawStart: number): Promise<void> {
  const hasPrinted = (): boolean => log.raw.end > rawStart;
  if (!hasPrinted()) {
    await nextEvent((wake) => log.subscribe(({ bytes }) => bytes && wake()), {
      ms: REMOTE_BOOT_SHOWS_MS,
    });
  }
  if (hasPrinted()) return void log.mark("PORT", "the server did not confirm the line changes");
  throw new Error(
    `Nothing was reset, as far as can be seen: the server of ${label} did not confirm the line ` +
      "changes, and the board printed nothing. Its port may have no DTR or RTS lines. If the " +
      "server never confirms, ask the person to add ?ign_set_control to the address.",
  );
}

function faultOf(error: unknown): SerialFault | undefined {
  return error instanceof SerialError ? error.fault : undefined;
}

function nothingWasReset({ label }: Board): Error {
  return new Error(
    `Nothing was reset: ${label} has no DTR or RTS lines. ` +
      "Send its reboot command, or ask the person to press reset and call wait_for_output.",
  );
}

function sequenceFor(board: Board, wanted: ResetMethod): Sequence {
  const id = usbIdOf(board.info) ?? "";
  const method = wanted !== "auto" ? wanted : ARDUINO.test(id) ? "dtr" : "rts";
  const canBeAtomic = Deno.build.os !== "windows" && !isRfc2217(board);
  return SEQUENCES.find((row) =>
    row.method === method && (row.usb?.test(id) ?? true) && (canBeAtomic || !row.atomic)
  )!;
}

/** Stops if the port goes, or the rest would reset the board again once it is back. */
async function runSteps(board: Board, steps: string): Promise<void> {
  const { connection } = board;
  for (const step of steps.split(" ")) {
    connection.throwIfAborted();
    if (/^\d/.test(step)) {
      await delay(Number(step));
      continue;
    }
    const signals: SerialOutputSignals = {};
    if (step.includes("D")) signals.dataTerminalReady = step.includes("D1");
    if (step.includes("R")) signals.requestToSend = step.includes("R1");
    await board.setSignals(signals);
  }
}

async function touch(board: Board): Promise<void> {
  await board.port.reconfigure({ ...board.options, baudRate: 1200 });
  // On Windows the close releases DTR. Elsewhere the board may leave before the call returns.
  if (Deno.build.os !== "windows") {
    await board.setSignals({ dataTerminalReady: false }).catch(() => {});
  }
  const takeBack = await board.lend("It was closed for a 1200-baud touch.");
  await delay(TOUCH_QUIET_MS);
  await takeBack();
  // A script's next step needs the port, if the bootloader keeps it.
  if (board.state !== "waiting") return;
  await nextEvent((wake) => board.onChange(wake), { ms: TOUCH_RETURN_MS });
}

/**
 * A reset through RTS leaves DTR released. If that brought no boot, the lines go back as they
 * were: a Pico prints nothing without DTR, and an Uno clone resets only on its edge.
 */
function restoreDtr(
  board: Board,
  before: ControlSignals,
  rawStart: number,
  connection: AbortSignal,
): void {
  const { signals, log } = board;
  const received = log.raw.end;
  if (signals.dataTerminalReady || !before.dataTerminalReady) return;
  delay(BOOT_SHOWS_MS, connection).then(() => {
    // On USB any text may come from a clone that ran on, so there only an ESP's banner counts.
    const booted = board.info.usbVendorId === undefined
      ? log.raw.end > received
      : ESP_ROM_BANNER.test(new TextDecoder().decode(log.raw.slice(rawStart)));
    if (!booted && board.signals === signals) return board.setSignals(before);
  }).catch(() => {});
}
