import { z } from "zod";
import type { BatchWriter } from "../../log/store/batch_writer.ts";
import type { PortLog } from "../../log/port_log.ts";
import { escapeControls, plural, shorten } from "../../common/text.ts";
import { formatLine } from "../../render/line_text.ts";
import { factLine, portReply } from "../../render/reply.ts";
import { defineTool, portArgument, READS, type Tool } from "../tool.ts";

export const getLogBufferInfo: Tool = defineTool({
  name: "get_log_buffer_info",
  description: "Buffer size, oldest and newest line, totals, losses and log file paths.",
  annotations: READS,
  schema: z.strictObject({ port: portArgument }),
  needs: () => "reading",
  async run({ port }, context) {
    const board = await context.board(port);
    const { log } = board;
    await log.flush();
    const { buffer, raw, history, tee } = log;
    const lineAt = (name: string, number: number): string[] =>
      buffer.lines(number, number).flatMap((
        line,
      ) => [`${name}:`, shorten(formatLine(line, { numbers: true, time: "date" }), 160)]);
    const stored = history?.segments ?? [];
    const storedBytes = stored.reduce((sum, { bytes }) => sum + bytes, 0);
    return await portReply(context, board, () => ({
      facts: [
        `lines: ${buffer.size}`,
        `capacity: ${buffer.capacity}`,
        `total lines: ${log.last - log.runStart}`,
        `cursor: ${log.last}`,
      ],
      lines: [
        factLine([
          `total bytes: ${raw.end}`,
          `raw bytes held: ${raw.end - raw.start} of ${raw.capacity}`,
          `lost bytes (raw ring only): ${raw.start}`,
          `unread: ${log.last - context.reader.bookmark(board).position.line}`,
        ]),
        ...lineAt("oldest", buffer.oldest),
        ...lineAt("newest", log.last),
        history
          ? `history: ${escapeControls(stored.at(-1)?.path ?? history.path)}  (${
            plural(stored.length, "file")
          }, ${storedBytes} bytes${stored[0] ? `, from ${stored[0].day}` : ""})`
          : "history: off",
        ...tee ? [`tee: ${escapeControls(tee.path)}`] : [],
        ...savingProblems(log),
      ],
    }));
  },
});

/** What is not reaching the disk, and why. */
export function savingProblems({ history, tee }: PortLog): string[] {
  const writers: [string, BatchWriter | undefined][] = [["history", history?.writer], [
    "tee file",
    tee?.writer,
  ]];
  return writers.flatMap(([name, writer]) => {
    if (!writer?.unsaved) return [];
    const state = writer.problem
      ? `is not being saved (${escapeControls(writer.problem)})`
      : "is being saved again";
    return [`${name} ${state}: ${plural(writer.unsaved, "line")} not saved. Capture goes on.`];
  });
}
