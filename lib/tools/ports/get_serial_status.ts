import { z } from "zod";
import type { Board } from "../../ports/board.ts";
import { diagnose } from "../../ports/diagnosis.ts";
import { settlesWithin } from "../../common/deadline.ts";
import { escapeControls, sizeOf } from "../../common/text.ts";
import { formatDuration } from "../../common/time.ts";
import { savingProblems } from "../logs/get_log_buffer_info.ts";
import { type Fact, factLine, fitLines, type Part, portReply } from "../../render/reply.ts";
import { defineTool, portArgument, READS, type Tool } from "../tool.ts";
import type { ToolContext } from "../../session/call.ts";

/** A remote port may never answer. */
const SIGNALS_LIMIT_MS = 300;
/** With more ports than this, each gets only its main facts. */
const MAX_DETAILED_PORTS = 16;
/** The state and the settings. */
const HEAD_FACTS = 3;

export const getSerialStatus: Tool = defineTool({
  name: "get_serial_status",
  description:
    "State, settings, signals and running operation of each port, why one looks silent " +
    "or garbled, and the viewer_url to give the person.",
  annotations: READS,
  schema: z.strictObject({ port: portArgument }),
  needs: () => "reading",
  async run({ port }, context) {
    const boards = await context.boardOrAll(port);
    const viewer = [`viewer_url: ${context.viewerUrl ?? "none (SERIAL_WEB is off)"}`];
    if (boards.length === 1) {
      const [board] = boards;
      // The reply's notice of a new gap takes the place of its notice of the present problem.
      const hasNewGap = board.gaps.count > context.reader.bookmark(board).told.gaps;
      const problem = hasNewGap && board.problem?.message !== board.gaps.latest
        ? problemOf(board)
        : [];
      return await portReply(context, board, async (maxBytes) => {
        const { facts, lines } = await statusOf(context, board, true);
        const body = [factLine(facts.slice(HEAD_FACTS)), ...problem, ...lines];
        return {
          facts: facts.slice(0, HEAD_FACTS),
          lines: [...viewer, ...fitLines(body, maxBytes - sizeOf(viewer))],
        };
      });
    }
    const sections = await Promise.all(boards.map(async (board) => {
      const { facts, lines } = await statusOf(context, board, boards.length <= MAX_DETAILED_PORTS);
      return [factLine([escapeControls(board.label), ...facts]), ...problemOf(board), ...lines];
    }));
    const lines = boards.length > 0 ? sections.flat() : [
      "No port is being watched. See list_serial_ports, then call open_serial_port.",
      ...[context.registry.scanner.problem ?? [], await context.workshop.driver.diagnose()].flat()
        .map(escapeControls),
    ];
    return {
      text: [...fitLines(lines, context.settings.replyBytes - sizeOf(viewer)), ...viewer].join(
        "\n",
      ),
    };
  },
});

export function settingsFacts({ options }: Board): Fact[] {
  const { baudRate, dataBits, parity, stopBits, flowControl } = options;
  const frame = `${dataBits}${parity[0].toUpperCase()}${stopBits}`;
  return [`baud: ${baudRate}`, flowControl === "none" ? frame : `${frame} flow: ${flowControl}`];
}

function problemOf({ problem }: Board): string[] {
  return problem ? [escapeControls(problem.message)] : [];
}

async function statusOf(context: ToolContext, board: Board, detailed: boolean): Promise<Part> {
  const { log, turns, state, problem } = board;
  const { crashes, boots } = log.timeline;
  const facts = [
    `state: ${state}`,
    ...settingsFacts(board),
    `lines: ${log.last - log.runStart}`,
    crashes.length > 0 && `crashes: ${crashes.at(-1)!.number}`,
    turns.current &&
    `running: ${turns.current.name}${turns.current.progress && ` (${turns.current.progress})`}`,
  ];
  if (!detailed) return { facts, lines: savingProblems(log) };
  const findings = state === "open" ? diagnose(board, context.workshop.clock()) : [];
  const onHost = problem?.fault || findings.length > 0
    ? await context.workshop.driver.diagnose(board.path).catch(() => [])
    : [];
  return {
    facts: [
      ...facts,
      boots.length > 0 && `boots: ${boots.at(-1)!.number}`,
      log.lastByteTime !== undefined && `last byte: ${formatDuration(log.quietMs)} ago`,
      state === "open" && await signalsOf(board),
    ],
    lines: [
      ...findings,
      ...state === "open" && board.lastError
        ? [`last error: ${escapeControls(board.lastError)}`]
        : [],
      ...onHost.filter((finding) => !problem?.message.includes(finding)).map(escapeControls),
      ...savingProblems(log),
      ...turns.lastResult
        ? [`result of the last ${turns.lastResult.name}:`, ...turns.lastResult.text.split("\n")]
        : [],
    ],
  };
}

async function signalsOf(board: Board): Promise<string> {
  let text = "signals: none";
  const reading = async (): Promise<void> => {
    const { clearToSend, dataSetReady, dataCarrierDetect, ringIndicator } = await board.port
      .getSignals();
    const { dataTerminalReady, requestToSend } = board.signals;
    text = `signals: DTR=${+dataTerminalReady} RTS=${+requestToSend} CTS=${+clearToSend} ` +
      `DSR=${+dataSetReady} DCD=${+dataCarrierDetect} RI=${+ringIndicator}`;
  };
  await settlesWithin(SIGNALS_LIMIT_MS, reading());
  return text;
}
