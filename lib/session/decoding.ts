/** Which names a port's crash gets, given that its ELF may have been rebuilt since. */
import { createHash } from "node:crypto";
import type { Crash } from "../analysis/crashes/crash.ts";
import { type DecodedCrash, resolveFrames } from "../analysis/crashes/decode_crash.ts";
import { escapeControls } from "../common/text.ts";
import type { Log } from "../log/log.ts";

const DOUBTS = {
  withheld: "No source lines: the ELF is newer than this crash, so it may be another build. To " +
    "decode anyway, or with a copy of the old build, pass `elf` to get_crash_report.",
  crash: "The ELF is newer than this crash. If it is another build, these names are wrong.",
  flash: "The ELF is newer than the last flash that uartlens saw. If the board still runs an " +
    "older build, these names are wrong.",
  boot:
    "The ELF is newer than the board's last boot. If it was not flashed, these names are wrong.",
};

interface Asker {
  /** The ELF that made the fresh decoding, and whether a call named it. */
  path?: string;
  byArgument?: boolean;
  /** The viewer, which sees what any session has decoded. */
  forPerson?: boolean;
}

function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url").slice(0, 8);
}

/** It covers what was printed, since a dump that stalls may go on after its first decoding. */
function keyOf({ firstLine, frames, state, coreDump }: Crash): string {
  return `${firstLine} ${digestOf([frames, state, coreDump?.tasks])}`;
}

/** A file's crashes keep nothing, and its times may be those of another zone or clock. */
export function asOfFile({ hasDays }: Log, crash: DecodedCrash): DecodedCrash {
  const isNewer = hasDays && (crash.decoding.built ?? 0) > crash.time;
  return isNewer ? { ...crash, decoding: { ...crash.decoding, doubt: DOUBTS.crash } } : crash;
}

/** A crash keeps its first decoding. Only an ELF that is older than the crash makes one. */
export async function asKept(
  log: Log,
  crash: DecodedCrash,
  { path = "", byArgument = false, forPerson }: Asker = {},
): Promise<DecodedCrash> {
  const { decodings } = log;
  const anyElf = keyOf(crash);
  const thisElf = `${anyElf} ${digestOf(path)}`;
  const own = await decodings.get(thisElf);
  if (own) return { ...crash, decoding: own.decoding };
  const other = byArgument ? undefined : await decodings.get(anyElf);
  // While it runs, a session does not get what another's settings gave.
  if (other && (forPerson || other.byArgument || crash.firstLine <= log.runStart)) {
    const origin = `Decoded earlier, with ${escapeControls(JSON.stringify(other.elf))}.`;
    const note = [other.decoding.note, origin].filter(Boolean).join(" ");
    return { ...crash, decoding: { ...other.decoding, note } };
  }
  const { built = 0, ...decoding } = crash.decoding;
  if (!decoding.frames.some((frame) => frame.function && !frame.printed)) return crash;
  if (built > crash.time) {
    const raw = { ...resolveFrames(crash, undefined), note: DOUBTS.withheld, hasElf: true };
    return { ...crash, decoding: byArgument ? { ...decoding, doubt: DOUBTS.crash } : raw };
  }
  const boot = log.knownEvents.boots.findLast(({ line }) => line <= crash.firstLine);
  const flash = await decodings.lastFlashBefore(crash.time);
  if (built > (flash ?? built)) decoding.doubt = DOUBTS.flash;
  else if (built > (boot?.time ?? built)) decoding.doubt = DOUBTS.boot;
  await decodings.keep([anyElf, thisElf], { decoding, elf: path, byArgument });
  return { ...crash, decoding };
}
