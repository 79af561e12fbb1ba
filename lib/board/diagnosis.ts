import { legibilityOf, MIN_SAMPLE_BYTES } from "../analysis/legibility.ts";
import { describeBootLoop } from "../analysis/timeline.ts";
import { formatHex } from "../protocol/hex.ts";
import type { Board } from "./board.ts";

const SAMPLE_BYTES = 256;
const SILENT_MS = 2000;

function isSilent(board: Board): boolean {
  return board.log.raw.end === board.openedAtByte;
}

/** Why an open port may look silent or garbled, each with its next step. */
export function diagnose(board: Board, now: number): string[] {
  const { log, lines, options } = board;
  const findings: string[] = [];
  const sample = log.raw.slice(Math.max(board.openedAtByte, log.raw.end - SAMPLE_BYTES));
  if (sample.length >= MIN_SAMPLE_BYTES && legibilityOf(sample) < 0.7) {
    findings.push(
      `garbled (${
        formatHex(sample.subarray(-12))
      }): the baud rate may not be ${options.baudRate}, ` +
        "or the protocol is binary. Try open_serial_port with detect_baud (ESP8266 boots at 74880).",
    );
  }
  if (log.timeline.boots.at(-1)?.downloadMode) {
    findings.push(
      "in download mode, where it waits for a flasher. reset_board starts the firmware.",
    );
  }
  const loop = describeBootLoop(log.timeline.boots, now);
  if (loop) findings.push(loop);
  if (lines.requestToSend && !lines.dataTerminalReady) {
    findings.push(
      "RTS is asserted and DTR is low, which holds an ESP in reset. Use set_serial_signals.",
    );
  }
  if (
    !lines.dataTerminalReady && (isSilent(board) || log.quietMs > SILENT_MS || !log.lastByteTime)
  ) {
    findings.push(
      "DTR is low, and native USB boards print nothing then. Set dtr with set_serial_signals.",
    );
  } else if (isSilent(board)) {
    findings.push(
      "silent since it opened (DTR is asserted). It may have nothing to say: reset it or send a " +
        "command. Else check power, ground, and that TX and RX are crossed.",
    );
  }
  return findings;
}
