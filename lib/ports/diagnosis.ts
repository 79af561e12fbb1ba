import { legibilityOf, looksLikeOtherEncoding, MIN_SAMPLE_BYTES } from "../analysis/legibility.ts";
import { describeBootLoop } from "../analysis/timeline.ts";
import { formatHex } from "../protocol/hex.ts";
import type { Board } from "./board.ts";
import { holdsInReset } from "./control_signals.ts";
import { isNativeUsb } from "./usb_devices.ts";

const SAMPLE_BYTES = 256;
const SHOWN_BYTES = 12;
const SILENT_MS = 2000;

type Check = (board: Board, now: number) => string | false | undefined;

const CHECKS: readonly Check[] = [
  ({ log, capture, options }) => {
    const sample = log.raw.slice(Math.max(capture.sampleStart, log.raw.end - SAMPLE_BYTES));
    const hex = formatHex(sample.subarray(-SHOWN_BYTES));
    if (looksLikeOtherEncoding(sample, log.encoding)) {
      return `its lines are not ${log.encoding} text (${hex}). The person can set ` +
        "SERIAL_ENCODING to what the firmware uses, such as gbk, shift_jis or windows-1251.";
    }
    return sample.length >= MIN_SAMPLE_BYTES && legibilityOf(sample, log.encoding) < 0.7 &&
      `garbled (${hex}): the baud rate may not be ${options.baudRate}, or the protocol is ` +
        "binary. Try open_serial_port with detect_baud (ESP8266 boots at 74880).";
  },
  ({ log }) =>
    log.timeline.boots.at(-1)?.downloadMode &&
    "in download mode, where it waits for a flasher. reset_board starts the firmware.",
  ({ log }, now) => describeBootLoop(log.timeline.boots, now),
  ({ signals }) =>
    holdsInReset(signals) &&
    "RTS is asserted and DTR is low, which holds an ESP in reset. Use set_serial_signals.",
  (board) =>
    !board.signals.dataTerminalReady && mayNeedDtr(board) &&
    "DTR is low, and native USB boards print nothing then. Set dtr with set_serial_signals.",
  (board) =>
    board.signals.dataTerminalReady && isSilent(board) &&
    "silent since it opened (DTR is asserted). It may have nothing to say: reset it or send a " +
      "command. Else check power, ground, and that TX and RX are crossed.",
];

/** Why an open port may look silent or garbled, each with its next step. */
export function diagnose(board: Board, now: number): string[] {
  return CHECKS.flatMap((check) => check(board, now) || []);
}

function isSilent(board: Board): boolean {
  return board.log.raw.end === board.capture.sampleStart;
}

/** Behind a USB bridge a reset leaves DTR low, and a board that has printed does not mind. */
function mayNeedDtr(board: Board): boolean {
  const isBridged = board.info.usbVendorId !== undefined && !isNativeUsb(board.info);
  return isSilent(board) || (!isBridged && board.log.quietMs > SILENT_MS);
}
