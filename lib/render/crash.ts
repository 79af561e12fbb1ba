import type { DecodedCrash, ResolvedFrame } from "../analysis/crashes/decode_crash.ts";
import { quoted } from "../analysis/line.ts";
import { escapeControls, plural, shorten } from "../common/text.ts";

const MAX_NAME_BYTES = 200;

function describeFrame(frame: ResolvedFrame, index: number): string {
  const name = frame.function && shorten(frame.function, MAX_NAME_BYTES);
  const place = frame.file && (frame.line ? `${frame.file}:${frame.line}` : frame.file);
  const where = escapeControls([name, place].filter(Boolean).join(" at "));
  const marks = [frame.register, frame.inlined && "inlined", frame.guess && "guess"].filter(
    Boolean,
  );
  const mark = marks.length > 0 ? ` (${marks.join(", ")})` : "";
  if (frame.printed) return quoted(where, `#${index}${mark}`);
  return `#${index} ${frame.address}${where && ` ${where}`}${mark}`;
}

/** Reply lines: the cause in words, the device's message, the innermost frames, and notes. */
export function describeCrash(
  crash: DecodedCrash,
  options: { maxFrames: number; repeats?: number },
): string[] {
  const { maxFrames, repeats = 1 } = options;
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

  const { frames, note } = crash.decoding;
  const shown = frames.slice(0, maxFrames);
  lines.push(...shown.map(describeFrame));
  if (frames.length > shown.length) lines.push(plural(frames.length - shown.length, "more frame"));
  if (shown.some((frame) => frame.guess)) {
    lines.push(
      "A guess is a code address found on the stack. It may be left from an earlier call.",
    );
  }
  if (crash.corrupted) {
    lines.push("The backtrace is corrupted: it stops early, and may end wrongly.");
  }
  if (note) lines.push(note);
  return lines;
}
