import { cancelOperation } from "./cancel_operation.ts";
import { clearLogBuffer } from "./clear_log_buffer.ts";
import { closeSerialPort } from "./close_serial_port.ts";
import { exchangeBytes } from "./exchange_bytes.ts";
import { flashBoard } from "./flash_board.ts";
import { getCrashReport } from "./get_crash_report.ts";
import { getLogBufferInfo } from "./get_log_buffer_info.ts";
import { getRecentLogs } from "./get_recent_logs.ts";
import { getSerialStatus } from "./get_serial_status.ts";
import { getTopology } from "./get_topology.ts";
import { listSerialPorts } from "./list_serial_ports.ts";
import { openSerialPort } from "./open_serial_port.ts";
import { parseProtocol } from "./parse_protocol.ts";
import { querySerialLogs } from "./query_serial_logs.ts";
import { resetBoardTool } from "./reset_board.ts";
import { runSerialScript } from "./run_serial_script.ts";
import { sendSerialCommand } from "./send_serial_command.ts";
import { setSerialSignals } from "./set_serial_signals.ts";
import { summarizeLogs } from "./summarize_logs.ts";
import type { Tool } from "./tool.ts";
import { transferFile } from "./transfer_file.ts";
import { waitForOutput } from "./wait_for_output.ts";

export const ALL_TOOLS: readonly Tool[] = [
  listSerialPorts,
  getSerialStatus,
  openSerialPort,
  closeSerialPort,
  getRecentLogs,
  querySerialLogs,
  summarizeLogs,
  getLogBufferInfo,
  clearLogBuffer,
  waitForOutput,
  sendSerialCommand,
  runSerialScript,
  resetBoardTool,
  setSerialSignals,
  exchangeBytes,
  parseProtocol,
  transferFile,
  flashBoard,
  cancelOperation,
  getCrashReport,
  getTopology,
];
