import { delay } from "../common/time.ts";
import { SerialError, type SerialOutputSignals } from "../serial/serial_like.ts";
import type { Board } from "./board.ts";
import type { Sent } from "./send.ts";
import { usbIdOf } from "./usb_devices.ts";
import { tallyOf } from "./wait.ts";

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
/** Some boards print nothing while DTR is released, so a silent one gets it back. */
const SILENT_AFTER_RESET_MS = 300;

export function entersBootloader(method: ResetMethod): boolean {
  return method === "esp_bootloader" || method === "touch_1200";
}

/** What a reset will do, for the marker and for the person who approves it. */
export function describeReset(board: Board, method: ResetMethod): string {
  if (method === "touch_1200") return "touch_1200: 1200 baud, release DTR, close";
  const sequence = sequenceFor(board, method);
  return `${sequence.method}: ${sequence.steps.replace(/\b\d+/g, "$& ms")} (D is DTR, R is RTS)`;
}

/** Once begun it is not cancelled, since that could leave the board held in reset. */
export async function resetBoard(board: Board, method: ResetMethod): Promise<Sent> {
  const known = tallyOf(board.log);
  let marker: number | undefined;
  const mark = (): void => {
    if (marker !== undefined) return;
    board.log.endStream();
    marker = board.log.mark("RST", describeReset(board, method));
    board.expectedBoot = known.boot + 1;
  };
  const connection = board.connection;
  connection.throwIfAborted();
  try {
    if (method === "touch_1200") await touch(board, mark);
    else await runSteps(board, sequenceFor(board, method).steps, mark);
  } catch (error) {
    const fault = error instanceof SerialError ? error.fault : undefined;
    if (fault === "unsupported" && marker === undefined) {
      throw new Error(
        `Nothing was reset: ${board.label} has no DTR or RTS lines. ` +
          "Send its reboot command, or ask the person to press reset and call wait_for_output.",
      );
    }
    // Native USB leaves the bus in the middle of its own reset.
    if (marker === undefined || (fault !== "lost" && !connection.aborted)) throw error;
  }
  if (!entersBootloader(method)) restoreDtrIfSilent(board, connection);
  return { marker: marker!, known, echoes: [], time: performance.now() };
}

function sequenceFor({ info }: Board, wanted: ResetMethod): Sequence {
  const id = usbIdOf(info) ?? "";
  const method = wanted !== "auto" ? wanted : ARDUINO.test(id) ? "dtr" : "rts";
  const canBeAtomic = Deno.build.os !== "windows" && !info.path.startsWith("rfc2217:");
  return SEQUENCES.find((row) =>
    row.method === method && (row.usb?.test(id) ?? true) && (canBeAtomic || !row.atomic)
  )!;
}

async function runSteps(board: Board, steps: string, mark: () => void): Promise<void> {
  for (const step of steps.split(" ")) {
    if (/^\d/.test(step)) {
      await delay(Number(step));
      continue;
    }
    const signals: SerialOutputSignals = {};
    if (step.includes("D")) signals.dataTerminalReady = step.includes("D1");
    if (step.includes("R")) signals.requestToSend = step.includes("R1");
    await board.setSignals(signals);
    // Only a first step that worked shows that the port has lines.
    mark();
  }
}

async function touch(board: Board, mark: () => void): Promise<void> {
  await board.port.reconfigure({ ...board.options, baudRate: 1200 });
  mark();
  // The close is what counts where DTR cannot be released.
  if (Deno.build.os !== "windows") {
    await board.setSignals({ dataTerminalReady: false }).catch(() => {});
  }
  await board.close("lent", "It was closed for a 1200-baud touch.");
  await delay(TOUCH_QUIET_MS);
  if (board.state === "lent") {
    await board.close("waiting", "It has not come back from the touch.", "lost");
  }
  await board.retry();
}

function restoreDtrIfSilent(board: Board, connection: AbortSignal): void {
  const { lines } = board;
  const received = board.log.raw.end;
  if (lines.dataTerminalReady) return;
  delay(SILENT_AFTER_RESET_MS, connection).then(() => {
    if (board.lines !== lines || board.log.raw.end > received) return;
    return board.setSignals({ dataTerminalReady: true, requestToSend: true });
  }).catch(() => {});
}
