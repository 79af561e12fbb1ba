import type { Crash } from "./crash.ts";
import { hex } from "./fault_registers.ts";

const MAX_ADDRESSES = 256;
/** As many as an `addr2line` command or a few labels have. More make it a log or prose. */
const MAX_OTHER_WORDS = 6;
const ADDRESS = /^(?:0x[0-9a-f]{1,16}|(?=.*\d)[0-9a-f]{4,16})$/i;
const LONG_ADDRESS = /^(?:0x)?[0-9a-f]{8,16}$/i;
/** The second half of an ESP-IDF pair is a stack pointer. */
const STACK_POINTER = /(?<=0x[0-9a-f]{8}):0x[0-9a-f]{8}/gi;

/** A list of addresses, as a record with no cause whose frames are looked up as they stand. */
export function bareAddressesIn(text: string): Crash | undefined {
  const words = text.replace(STACK_POINTER, " ").split(/[\s,;:=()[\]"'`|<>]+/).filter(Boolean);
  const isList = words.every((word) => ADDRESS.test(word));
  const addresses = isList ? words : words.filter((word) => LONG_ADDRESS.test(word));
  if (addresses.length === 0 || words.length - addresses.length > MAX_OTHER_WORDS) return undefined;
  if (addresses.length > MAX_ADDRESSES) {
    throw new Error(`text has ${addresses.length} addresses, and the limit is ${MAX_ADDRESSES}.`);
  }
  const frames = addresses.map((word) => ({
    address: hex(BigInt(word.replace(/^(?:0x)?/i, "0x"))),
    kind: "exact" as const,
  }));
  const place = { number: 1, firstLine: 1, lastLine: 1, reportedAt: 1, time: 0, boot: 0 };
  const unknown = { platform: "", cause: "", signature: "", fatal: false, corrupted: false };
  return { ...place, ...unknown, frames, lines: [] };
}
