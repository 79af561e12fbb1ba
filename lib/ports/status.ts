import { settlesWithin } from "../common/waiting.ts";
import { pendingQuery } from "../console/terminal_queries.ts";
import type { SerialDriver } from "../serial/serial_driver.ts";
import type { SerialInputSignals } from "../serial/serial_like.ts";
import type { Board } from "./board.ts";
import { diagnose } from "./diagnosis.ts";

/** A remote port may never answer. */
const SIGNALS_LIMIT_MS = 300;

/** What it takes a call to the driver to learn of a port. */
export interface Inspection {
  /** Why it may look silent or garbled. */
  findings: string[];
  /** What on this machine may be in its way. */
  onMachine: string[];
  /** Absent for a port that has no such lines. */
  inputs?: SerialInputSignals;
}

export async function inspect(
  board: Board,
  driver: SerialDriver,
  now: number,
): Promise<Inspection> {
  const { state, problem } = board;
  const inspection: Inspection = {
    findings: state === "open" ? diagnose(board, now) : [],
    onMachine: [],
  };
  if (problem?.fault || inspection.findings.length > 0) {
    const found = await driver.diagnose(board.path).catch(() => []);
    inspection.onMachine = found.filter((finding) => !problem?.message.includes(finding));
  }
  const query = state === "open" && pendingQuery(board.log);
  if (query) {
    inspection.findings.unshift(
      `The board waits for the answer to its terminal query ${query.name}, and may swallow ` +
        "other input until then. The next send_serial_command answers it.",
    );
  }
  const readInputs = async (): Promise<unknown> =>
    inspection.inputs = await board.port.getSignals();
  if (state === "open") await settlesWithin(SIGNALS_LIMIT_MS, readInputs());
  return inspection;
}
