import { dirname } from "node:path";
import type { Board } from "../ports/board.ts";
import { TOUCH_BAUD } from "../ports/usb_devices.ts";
import { DENO_FILES } from "../serial/system_files.ts";
import type { Session } from "./session.ts";

/** A shared port has one rate, one encoding and one log. A line for each that is not this session's. */
export function overruledSettings(session: Session, board: Board): string[] {
  if (board.state !== "open") return [];
  const { settings } = session;
  const { log, info, options: { baudRate } } = board;
  const entry = session.entries.get(board);
  // Finding the rate for a path takes system calls, and this runs for every reply.
  const hasRate = settings.given.includes("baud") ||
    [...settings.ports, settings.watchedPort].some((spec) => spec?.baud);
  const rate = (hasRate ? session.givenRate(info) : undefined) ?? entry?.baud;
  const encoding = settings.encoding ?? entry?.encoding;
  const folder = log.history && dirname(log.history.path);
  return [
    rate && ![rate, session.bookmark(board).chosenRate, TOUCH_BAUD].includes(baudRate) &&
    `${rate} baud; the port runs at ${baudRate}. open_serial_port changes that for all sessions`,
    encoding && encoding !== log.encoding && `encoding ${encoding}; the port uses ${log.encoding}`,
    !isSameFolder(folder, settings.logDir) &&
    `SERIAL_LOG_DIR; the port's log is ${folder ? `stored in ${folder}` : "not stored"}, as the ` +
      "session that opened it has set",
  ].flatMap((line) => line ? `not in force: this session's ${line}.` : []);
}

function isSameFolder(a: string | undefined, b: string | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  return (DENO_FILES.realPath(a) ?? a) === (DENO_FILES.realPath(b) ?? b);
}
