import type { DecodedCrash, DecodedTask, ResolvedFrame } from "../analysis/crashes/decode_crash.ts";
import { quoted } from "../analysis/line.ts";
import { escapeControls, plural, shorten, sizeOf } from "../common/text.ts";

/** A crash of this size leaves room for the rest of a reply of 1,000 bytes. */
export const USUAL_CRASH_BYTES = 700;
const MAX_NAME_BYTES = 200;
const MAX_TASK_FRAMES = 4;
/** Every FreeRTOS task waits inside these, or was started by one. */
const PORT_LAYER = /^(?:[vx]Port[A-Z]|_frxt_|_xt_|esp_crosscore_int_send)/;

/** What is special about a frame, such as `lr, inlined`. */
export function marksOf({ register, remark, inlined, guess }: ResolvedFrame): string {
  return [register, remark, inlined && "inlined", guess && "guess"].filter(Boolean).join(", ");
}

export function sourceOf({ file, line }: ResolvedFrame): string | undefined {
  return file && (line ? `${file}:${line}` : file);
}

function nameAndSource(frame: ResolvedFrame): string {
  const name = frame.function && shorten(frame.function, MAX_NAME_BYTES);
  return escapeControls([name, sourceOf(frame)].filter(Boolean).join(" at "));
}

function baseName(file?: string): string | undefined {
  return file?.replace(/.*[\\/]/, "");
}

function withOneFolder(file?: string): string | undefined {
  return file?.replace(/^.{4,}(?=[\\/][^\\/]+[\\/][^\\/]+$)/, "…");
}

/** A file's folder is given once, unless another file in the chain has the same name. */
function describeFrame(all: ResolvedFrame[], index: number, shortPaths: boolean): string {
  const frame = all[index];
  const namesakes = all.filter(({ file }) => baseName(file) === baseName(frame.file));
  const isUnique = namesakes.every(({ file }) => file === frame.file);
  const shortened = namesakes[0] !== frame ? baseName : shortPaths && withOneFolder;
  const where = nameAndSource(
    isUnique && shortened ? { ...frame, file: shortened(frame.file) } : frame,
  );
  const marks = marksOf(frame);
  const mark = marks && ` (${marks})`;
  if (frame.printed) return quoted(where, `#${index}${mark}`);
  return `#${index} ${frame.address}${where && ` ${where}`}${mark}`;
}

/** The calls from the innermost to the task's own function, with the source of the outer ones. */
function describeTask({ name, stack, frames }: DecodedTask, index: number): string {
  const named = frames.filter((frame) => frame.function && !frame.guess);
  const own = named.length > 1 ? named.filter((frame) => !PORT_LAYER.test(frame.function!)) : named;
  const calls = own.slice(0, MAX_TASK_FRAMES).map((frame, depth) =>
    nameAndSource({ ...frame, file: depth > 0 ? baseName(frame.file) : undefined })
  );
  if (own.length > calls.length) calls.push("…");
  const facts = [
    index === 0 ? "crashed" : calls.length > 0 && `in ${calls.join(" < ")}`,
    stack && `stack ${stack.used} used, ` +
      (stack.free < 0 ? `overflowed by ${-stack.free}` : `${stack.free} free`),
  ];
  return quoted(name, `task${facts.some(Boolean) ? ` (${facts.filter(Boolean).join("; ")})` : ""}`);
}

/** The tasks of a core dump, the one that crashed first. Their names are device text. */
export function describeTasks({ decoding }: DecodedCrash): string[] {
  return decoding.tasks?.map(describeTask) ?? [];
}

/** What a reader must know to judge the frames. */
export function notesOn({ corrupted, gap, decoding }: DecodedCrash): string[] {
  const corruption = corrupted &&
    "The backtrace is corrupted: it stops early, and may end wrongly.";
  return [corruption, gap, decoding.note].filter((note) => typeof note === "string");
}

/**
 * Reply lines: the cause in words, the device's message, the innermost frames, and notes.
 * If they take more than `usualBytes`, paths keep only their last folder.
 */
export function describeCrash(
  crash: DecodedCrash,
  options: { maxFrames: number; repeats?: number; usualBytes?: number },
): string[] {
  const { maxFrames, repeats = 1, usualBytes = USUAL_CRASH_BYTES } = options;
  const facts = [
    crash.platform,
    !crash.fatal && "not fatal",
    crash.boot > 0 && `boot ${crash.boot}`,
    `line ${crash.firstLine}`,
    repeats > 1 && `seen ${repeats} times`,
  ].filter(Boolean);
  const lines = [`crash ${crash.number} (${facts.join(", ")}): ${crash.cause}`];
  if (crash.message) lines.push(quoted(crash.message));
  if (maxFrames === 0) return lines;
  const full = [...lines, ...describeFrames(crash, maxFrames)];
  return sizeOf(full) <= usualBytes ? full : [...lines, ...describeFrames(crash, maxFrames, true)];
}

export function describeFrames(
  crash: DecodedCrash,
  maxFrames: number,
  shortPaths: boolean = false,
): string[] {
  const { frames, doubt } = crash.decoding;
  const shown = frames.slice(0, maxFrames + 1)
    .map((_, index, all) => describeFrame(all, index, shortPaths));
  const more = plural(frames.length - maxFrames, "more frame");
  // One frame takes a line, just as the words that would stand for it.
  if (frames.length > maxFrames + 1) shown.splice(maxFrames, 1, more);
  const lines = [...doubt ? [doubt] : [], ...shown];
  if (shown.some((line, index) => line !== more && frames[index].guess)) {
    lines.push(
      "A guess is a code address found on the stack. It may be left from an earlier call.",
    );
  }
  return [...lines, ...notesOn(crash)];
}
