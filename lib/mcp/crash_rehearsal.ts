import { decodeCrash } from "../analysis/crashes/decode_crash.ts";
import { findCrashes } from "../analysis/crashes/find_crashes.ts";
import { FirmwareFiles } from "../firmware/firmware_files.ts";
import "../firmware/parse_firmware.ts";
import { showCrashReport } from "../render/crash_report.ts";

/** A larger file is not read, since that would hold up a call that comes meanwhile. */
const MAX_MIB = 1;

/**
 * Explains a made-up fault at the program's entry, so that V8 has compiled the crash formats and
 * the ELF reader before a real one. The file is not kept, so a rebuild needs no attention here.
 */
export async function rehearseCrash(path: string): Promise<string[]> {
  const symbols = await new FirmwareFiles(MAX_MIB).load(path);
  const entry = "firmware" in symbols ? symbols.firmware.entry : 0n;
  const pc = entry.toString(16).padStart(8, "0");
  const dump = `*** HardFault ***\nPC=${pc} LR=${pc} SP=20000000\n20000000: ${pc} ${pc}\nhalted\n`;
  // V8 compiles a regex to machine code at its second use.
  const all = findCrashes(dump.repeat(2));
  const crash = decodeCrash({ ...all[0], machine: undefined }, symbols);
  return showCrashReport({ crash, all, before: [] }, Infinity);
}
