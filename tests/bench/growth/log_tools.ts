import { formatDay } from "../../../lib/common/time.ts";
import { formatQuantity } from "../figures.ts";
import { eventfulLines, meshLine } from "../rig/eventful_log.ts";
import { filledSession } from "../rig/filled_session.ts";
import { LAST_WORDS } from "../rig/logs.ts";
import { timeCall, type Workload } from "./job.ts";

const USUAL_LINES = 50_000;

export const logTools: Workload = async function* (scale) {
  const lines = USUAL_LINES * scale;
  await using session = await filledSession(eventfulLines(lines, meshLine));
  const size = formatQuantity(lines, "lines");
  const newest = new RegExp(LAST_WORDS);
  /** A tool, what sets this call apart, whether its job grows, arguments, and the reply's proof. */
  const calls: [string, string, boolean, object, RegExp][] = [
    ["get_recent_logs", "", false, {}, newest],
    ["get_recent_logs", ", a page of history", false, { since: lines / 2 }, /rssi=/],
    ["get_recent_logs", ", a day", false, { date: formatDay(Date.now()) }, /rssi=/],
    ["get_recent_logs", ", hex", false, { format: "hex" }, /0d 0a/i],
    ["get_recent_logs", ", errors", true, { level: "error" }, /cursor:/],
    ["query_serial_logs", ", with context", true, { pattern: "publish", context: 2 }, /publish/],
    [
      "wait_for_output",
      ", from line 0",
      true,
      { patterns: [LAST_WORDS], since: 0 },
      /ended: match/,
    ],
    ["summarize_logs", "", true, {}, /bus stuck/],
    ["summarize_logs", ", two boots", true, { compare_boot: -1 }, newest],
    ["get_crash_report", "", false, {}, /StoreProhibited/],
    ["get_topology", "", false, {}, /espnow/],
    ["get_log_buffer_info", "", false, {}, newest],
    ["clear_log_buffer", "", false, {}, /clear/i],
  ];
  for (const [tool, variant, grows, args, expected] of calls) {
    const samples = await timeCall(session, tool, args, expected);
    yield { name: `\`${tool}\`${variant}`, size, grows, samples };
  }
};
