import type { DecodedCrash } from "../analysis/crashes/decode_crash.ts";
import { isSuccess, levelOf, tagOf } from "../analysis/levels.ts";
import type { LineBatch } from "../analysis/line.ts";
import { templateOf } from "../analysis/similar_lines.ts";
import type { Boot, Crash } from "../analysis/timeline.ts";
import { ShownFile } from "../log/file/shown_file.ts";
import type { Board } from "../ports/board.ts";
import { marksOf, notesOn, sourceOf } from "../render/crash.ts";
import { frameOf } from "../serial/wire_time.ts";
import type { CrashDetails, WireBatch, WireBoot, WireCrash, WireLine, WirePort } from "./wire.ts";

const MAX_FRAMES = 24;

export function wireLine(text: string, marker: boolean): WireLine {
  if (marker) return { text, shape: 0 };
  const shape = hashOf(templateOf(text));
  return {
    text,
    level: levelOf(text),
    tag: tagOf(text),
    success: isSuccess(text) || undefined,
    shape,
  };
}

export function wireBatch(port: string, batch: LineBatch): WireBatch {
  const { first, count, time } = batch;
  const marker = batch.marker !== false;
  const styled = batch.styled?.split("\n", count);
  const lines = batch.text.split("\n", count).map((text, index) => {
    const line = wireLine(text, marker);
    if (styled && styled[index] !== text) line.styled = styled[index];
    return line;
  });
  return { port, first, time, marker, lines };
}

export function wirePort(board: Board): WirePort {
  const { id, path, alias, label, state, problem, options, log } = board;
  if (log instanceof ShownFile) return { id, path, label, state: "file", settings: "saved log" };
  const settings = `${options.baudRate} ${frameOf(options)}`;
  return { id, path, alias, label, state, problem: problem?.message, settings };
}

export function wireBoot(port: string, { number, line, cause }: Boot): WireBoot {
  return { port, line, index: number, cause };
}

export function wireCrash(port: string, crash: Crash): WireCrash {
  const { firstLine: line, number: index, time, cause, fatal, signature: kind } = crash;
  return { port, line, index, time, cause, fatal, kind };
}

export function crashDetails(crash: DecodedCrash): CrashDetails {
  const { frames, doubt } = crash.decoding;
  const notes = [
    doubt,
    frames.length > MAX_FRAMES && `The innermost ${MAX_FRAMES} of ${frames.length} frames.`,
    ...notesOn(crash),
  ];
  return {
    message: crash.message,
    frames: frames.slice(0, MAX_FRAMES).map((frame) => ({
      address: frame.address,
      name: frame.function,
      source: sourceOf(frame),
      remark: marksOf(frame),
    })),
    note: notes.filter(Boolean).join(" "),
  };
}

/** FNV-1a. Only neighbouring lines are ever compared, so 31 bits are plenty. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >> 1;
}
