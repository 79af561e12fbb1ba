import { cancelOperation } from "./ports/cancel_operation.ts";
import { clearLogBuffer } from "./logs/clear_log_buffer.ts";
import { closeSerialPort } from "./ports/close_serial_port.ts";
import { exchangeBytes } from "./data/exchange_bytes.ts";
import { flashBoard } from "./control/flash_board.ts";
import { getCrashReport } from "./logs/get_crash_report.ts";
import { getLogBufferInfo } from "./logs/get_log_buffer_info.ts";
import { getRecentLogs } from "./logs/get_recent_logs.ts";
import { getSerialStatus } from "./ports/get_serial_status.ts";
import { getTopology } from "./logs/get_topology.ts";
import { listSerialPorts } from "./ports/list_serial_ports.ts";
import { openSerialPort } from "./ports/open_serial_port.ts";
import { parseProtocol } from "./data/parse_protocol.ts";
import { querySerialLogs } from "./logs/query_serial_logs.ts";
import { resetBoardTool } from "./control/reset_board.ts";
import { runSerialScript } from "./control/run_serial_script.ts";
import { sendSerialCommand } from "./control/send_serial_command.ts";
import { setSerialSignals } from "./control/set_serial_signals.ts";
import { summarizeLogs } from "./logs/summarize_logs.ts";
import type { Tool } from "./tool.ts";
import { transferFile } from "./data/transfer_file.ts";
import { waitForOutput } from "./logs/wait_for_output.ts";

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

export function toolNamed(name: string): Tool {
  const tool = ALL_TOOLS.find((tool) => tool.name === name);
  if (tool) return tool;
  const names = ALL_TOOLS.map((tool) => tool.name).join(", ");
  throw new Error(`There is no tool ${JSON.stringify(name)}. Use one of: ${names}.`);
}
