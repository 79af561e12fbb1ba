/** The replies of `get_serial_status` and `get_log_buffer_info`. */
import { escapeControls, plural, shorten, sizeOf } from "../common/text.ts";
import { formatDuration } from "../common/time.ts";
import type { PortLog } from "../log/port_log.ts";
import type { Board } from "../ports/board.ts";
import type { Inspection } from "../ports/status.ts";
import { describeOptions } from "../serial/wire_time.ts";
import type { Bookmark } from "../session/bookmark.ts";
import type { Body, Fact } from "../session/result.ts";
import { fitLines } from "./budget.ts";
import { formatLine } from "./line_text.ts";
import { factLine } from "./reply.ts";

export interface PortStatus {
  board: Board;
  bookmark: Bookmark;
  /** Without it a port gets only its main facts. */
  inspection?: Inspection;
}

export function settingsFacts({ state, options }: Board): Fact[] {
  return [`state: ${state}`, ...describeOptions(options)];
}

export function showOnePort(status: PortStatus, general: string[], maxBytes: number): Body {
  const { board, bookmark } = status;
  const { gaps } = board.capture;
  // The news of a gap takes the place of the news of the present problem.
  const isProblemUntold = gaps.count > bookmark.told.gaps && board.problem?.message !== gaps.latest;
  const lines = [
    factLine(factsOf(status)),
    ...isProblemUntold ? problemOf(board) : [],
    ...detailsOf(status),
  ];
  return {
    facts: settingsFacts(board),
    lines: [...general, ...fitLines(lines, maxBytes - sizeOf(general))],
  };
}

export function describePortStatus(status: PortStatus): string[] {
  const { board } = status;
  return [
    factLine([escapeControls(board.label), ...settingsFacts(board), ...factsOf(status)]),
    ...problemOf(board),
    ...detailsOf(status),
  ];
}

function problemOf({ problem }: Board): string[] {
  return problem ? [escapeControls(problem.message)] : [];
}

function factsOf({ board, bookmark, inspection }: PortStatus): Fact[] {
  const { log, state } = board;
  const { crashes, boots } = log.timeline;
  const running = board.turns.current ?? bookmark.turns.current;
  const counted = (events: readonly { number: number }[]): number =>
    events.at(-1)!.number - events[0].number + 1;
  const facts = [
    `lines: ${log.last - log.runStart}`,
    crashes.length > 0 && `crashes: ${counted(crashes)}`,
    bookmark.granted && "granted: writes that are not risky, for this session",
    running && `running: ${running.name}${running.progress && ` (${running.progress})`}`,
  ];
  return !inspection ? facts : [
    ...facts,
    boots.length > 0 && `boots: ${counted(boots)}`,
    log.lastByteTime !== undefined && `last byte: ${formatDuration(log.quietMs)} ago`,
    state === "open" && describeSignals(board, inspection),
  ];
}

function describeSignals({ signals }: Board, { inputs }: Inspection): string {
  if (!inputs) return "signals: none";
  return `signals: DTR=${+signals.dataTerminalReady} RTS=${+signals.requestToSend} ` +
    `CTS=${+inputs.clearToSend} DSR=${+inputs.dataSetReady} DCD=${+inputs.dataCarrierDetect} ` +
    `RI=${+inputs.ringIndicator}`;
}

function detailsOf({ board, bookmark: { unheard }, inspection }: PortStatus): string[] {
  const { log, state, lastError, label } = board;
  if (!inspection) return savingProblems(log);
  return [
    ...inspection.findings,
    ...state === "open" && lastError ? [`last error: ${escapeControls(lastError)}`] : [],
    ...inspection.onMachine.map(escapeControls),
    ...savingProblems(log),
    ...!unheard ? [] : [
      `result of the last ${unheard.name}:`,
      factLine([escapeControls(label), ...unheard.body.facts ?? []]),
      ...unheard.body.lines,
    ],
  ];
}

export function showBufferInfo(log: PortLog, { cleared, position }: Bookmark): Body {
  const { buffer, raw, history, tees } = log;
  const oldest = Math.max(buffer.oldest, cleared.line + 1);
  const lineAt = (name: string, number: number): string[] =>
    buffer.lines(Math.max(number, oldest), number).flatMap((line) => [
      `${name}:`,
      shorten(formatLine(line, { numbers: true, time: "date" }), 160),
    ]);
  return {
    facts: [
      `lines: ${Math.max(0, log.last - oldest + 1)}`,
      `capacity: ${buffer.capacity}`,
      `total lines: ${log.last - log.runStart}`,
      `cursor: ${log.last}`,
    ],
    lines: [
      factLine([
        `total bytes: ${raw.end}`,
        `raw bytes held: ${raw.end - raw.start} of ${raw.capacity}`,
        `lost bytes (raw ring only): ${raw.start}`,
        `unread: ${log.last - position.line}`,
      ]),
      ...lineAt("oldest", oldest),
      ...lineAt("newest", log.last),
      history ? describeHistory(history) : "history: off",
      ...tees.map(({ path }) => `tee: ${escapeControls(path)}`),
      ...savingProblems(log),
    ],
  };
}

function describeHistory({ segments, path }: NonNullable<PortLog["history"]>): string {
  const bytes = segments.reduce((sum, { bytes }) => sum + bytes, 0);
  const from = segments[0] ? `, from ${segments[0].day}` : "";
  const size = `${plural(segments.length, "file")}, ${bytes} bytes${from}`;
  return `history: ${escapeControls(segments.at(-1)?.path ?? path)}  (${size})`;
}

/** What is not reaching the disk, and why. */
function savingProblems({ history, tees }: PortLog): string[] {
  const writers = [
    { name: "history", writer: history?.writer },
    ...tees.map(({ writer }) => ({ name: "tee file", writer })),
  ];
  return writers.flatMap(({ name, writer }) => {
    if (!writer?.unsaved) return [];
    const state = writer.problem
      ? `is not being saved (${escapeControls(writer.problem)})`
      : "is being saved again";
    return [`${name} ${state}: ${plural(writer.unsaved, "line")} not saved. Capture goes on.`];
  });
}
