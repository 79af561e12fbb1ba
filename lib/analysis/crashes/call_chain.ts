import type { CoreDump, Task } from "../../firmware/core_dump/core_dump.ts";
import type { Firmware } from "../../firmware/firmware.ts";
import type { Chain, ChainEnd, ChainFrame } from "../../firmware/unwind/chain.ts";
import type { Crash, Frame } from "./crash.ts";
import { hex } from "./fault_registers.ts";

export interface ChainLink extends Frame, Pick<ChainFrame, "remark"> {
  guess?: boolean;
}

export interface CallChain {
  frames: ChainLink[];
  /** Why it may stop early. */
  note?: string;
}

/** `get_crash_report` follows this note with how to print them. */
export const NO_STACK = "Further callers are unknown. For them, print SP and the stack.";

const END_NOTES: Record<ChainEnd, string | undefined> = {
  "complete": undefined,
  "no stack": NO_STACK,
  "stack ends": "Further callers are unknown: they lie past the stack words in the dump.",
  "broken": "Further callers are unknown: the stack holds no return address here. It was " +
    "overwritten, or the task began in the last frame.",
  "no tables": "Further callers are unknown or guessed: the ELF has no unwind table for this code.",
};

function linksOf({ frames }: Chain, linkRegister?: string): ChainLink[] {
  return frames.map(({ address, exact, inLink, guess, remark }) => ({
    address: hex(BigInt(address)),
    kind: exact ? "exact" : "return",
    ...(inLink && linkRegister && { register: linkRegister }),
    ...(guess && { guess }),
    ...(remark && { remark }),
  }));
}

export function taskChainOf({ memory }: CoreDump, task: Task, firmware: Firmware): CallChain {
  const chain = firmware.unwind({ registers: task.registers, memory });
  return chain ? { frames: linksOf(chain), note: END_NOTES[chain.end] } : { frames: [] };
}

/** The frames that unwinding gives, in place of those that the registers and a scan suggest. */
export function callChainOf(crash: Crash, firmware: Firmware): CallChain | undefined {
  const { coreDump, state } = crash;
  const fromCoreDump = coreDump && taskChainOf(coreDump, coreDump.tasks[0], firmware);
  // ESP-IDF puts a dummy in the place of a stack that has overflowed, but still prints a backtrace.
  const printed = crash.frames.filter(({ register, kind }) => !register && kind !== "guess");
  if (fromCoreDump && fromCoreDump.frames.length >= Math.max(1, printed.length)) {
    return fromCoreDump;
  }
  const at = crash.frames.findIndex(({ register, kind }) => register && kind === "exact");
  if (at < 0) return undefined;
  const [top, ...outer] = crash.frames.slice(at);
  const link = outer.find(({ register }) => register);
  const trace = outer.filter(({ register, kind }) => !register && kind !== "guess");
  const hasStack = !!(state?.memory.length || state?.bareStack);
  const chain = firmware.unwind({
    ...(hasStack ? state! : { memory: [] }),
    registers: {
      ...state?.registers,
      pc: Number(top.address),
      link: link && Number(link.address),
    },
  });
  if (!chain) return undefined;
  const callers = linksOf(chain, link?.register).slice(1);
  // An `abort()` names its own caller first, which the chain holds in its right place.
  const inner = crash.frames.slice(0, at).filter(({ address }) =>
    !address || !chain.frames.some((frame) => Math.abs(frame.address - Number(address)) <= 4)
  );
  if (trace.length > 0 && chain.end !== "complete") {
    return { frames: [...inner, top, ...withTrace(callers, trace)] };
  }
  const hasNoStack = chain.end === "no tables" && !hasStack;
  return {
    frames: [...inner, top, ...callers],
    note: END_NOTES[hasNoStack ? "no stack" : chain.end],
  };
}

/** Goes on with the firmware's own call trace. Some are only a scan of the stack, which shows. */
function withTrace(callers: ChainLink[], trace: Frame[]): ChainLink[] {
  const certain = callers.filter(({ guess }) => !guess);
  const isCertain = (frame: Frame): boolean =>
    certain.some(({ address }) => Math.abs(Number(address) - Number(frame.address)) <= 1);
  const next = trace.findLastIndex(isCertain) + 1;
  const guess = !trace.slice(0, next).every(isCertain);
  return [...certain, ...trace.slice(next).map((frame) => guess ? { ...frame, guess } : frame)];
}
