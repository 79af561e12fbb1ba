import { type CrashFormat, ignoringCase } from "../crash_format.ts";
import { FAULT_NAMES, PC_AND_LR } from "./cortex_m.ts";
import { DUMP_LINE, GENERAL, GIVES_UP, PRINTED_TRACE } from "./general.ts";

/** Older releases print R8 to R15 in one row, with no names. */
const HIGH_ROW = (index: number): RegExp =>
  new RegExp(`\\bR8:(?: [0-9a-f]{8}){${index}} ([0-9a-f]{8})`);

const TRACE_ROW = /backtrace\| *\d+(?::|\|\d+\]:)/i;

/** NuttX traces every task, the faulting one first, and begins inside its own fault handler. */
function withOwnTrace(lines: readonly string[]): { lines: readonly string[] } {
  const others = lines.filter((line) => !TRACE_ROW.test(line));
  const rows = lines.slice(lines.findIndex((line) => TRACE_ROW.test(line)));
  const end = rows.findIndex((line) => !TRACE_ROW.test(line));
  const trace = rows.slice(0, end < 0 ? undefined : end).join(" ").match(/0x[0-9a-f]+/g) ?? [];
  const pc = /\bE?PC: ?([0-9a-f]{8,16})/.exec(others.join("\n"))?.[1];
  const pcAt = trace.findIndex((address) => parseInt(address, 16) === parseInt(pc ?? "", 16));
  const callers = pc && pcAt < 0 ? [] : trace.slice(pcAt + 1);
  return { lines: [...others, `callers ${callers.join(" ")}`] };
}

export const NUTTX: CrashFormat = {
  platform: "NuttX",
  headlines: [
    {
      hints: ["_hardfault: ", ": EXCEPTION: "],
      pattern: /\w_hardfault: Hard Fault(?: escalation)?:$|riscv_exception: EXCEPTION: /,
      cause: "CPU exception",
      trap: true,
    },
    { hints: ["PANIC!!! "], pattern: /PANIC!!! \w/, cause: "panic", part: 1, trap: true },
    {
      hints: ["Assertion failed"],
      pattern: /Assertion failed.* at file: ?\S*(?: line: ?|:)\d+ task|up_assert: Assertion failed/,
      cause: "assertion failed",
      part: 2,
    },
  ],
  body: ignoringCase(
    DUMP_LINE,
    /\b(?:up|arm|riscv|xtensa|dump|sched)_\w+: |_assert: |stack_dump: |Current Version/,
  ),
  patience: 4,
  message: /Assertion failed/,
  causes: FAULT_NAMES,
  mend: withOwnTrace,
  registers: [
    ...GENERAL.registers!,
    ["sp", HIGH_ROW(5)],
    ["lr", HIGH_ROW(6)],
    ["pc", HIGH_ROW(7)],
    ["cfsr", /CFAULTS: ([0-9a-f]{8})/],
    ["hfsr", /(?:HFAULTS|Hard fault): ([0-9a-f]{8})/],
    ["bfar", /BFAULTADDR: ([0-9a-f]{8})/],
  ],
  frames: [
    {
      // After a fault, the assertion is the handler's own.
      pattern:
        /at file: ?(?!\S*(?:fault|exception|fatal))(?<file>[^\s:]+)(?: line: ?|:)(?<line>\d+)/g,
    },
    { registers: ["epc", "pc"] },
    { ...PRINTED_TRACE, after: /^callers / },
    { registers: ["lr", "ra"], kind: "return" },
  ],
};

export const RIOT: CrashFormat = {
  platform: "RIOT",
  headlines: [{
    hints: ["RIOT kernel"],
    pattern: /\*\*\* RIOT kernel panic/,
    cause: "kernel panic",
    part: 1,
  }],
  body: /\| .* \|/,
  patience: 4,
  end: GIVES_UP,
  messageFollows: /RIOT kernel panic:$/,
  details: [
    ...FAULT_NAMES.map(([pattern, name]) => [pattern, name] as const),
    [/FAILED ASSERTION/, "assertion failed"],
    [/stack (?:overflow|smashing)/i, "stack overflow"],
  ],
  frames: PC_AND_LR,
};

export const PICO: CrashFormat = {
  platform: "Pico SDK",
  headlines: [{ hints: ["* PANIC *"], pattern: /(?<!\*)\*\*\* PANIC \*\*\*$/, cause: "panic" }],
  body: DUMP_LINE,
  patience: 2,
  messageFollows: /\* PANIC \*/,
  details: [[/Hard assert/, "assertion failed"], [/Out of memory/, "out of memory"]],
  frames: GENERAL.frames,
};

/** A fault handler for any Cortex-M system, common with RT-Thread and FreeRTOS. */
export const CM_BACKTRACE: CrashFormat = {
  platform: "CmBacktrace",
  machine: "arm",
  headlines: [
    {
      hints: ["Fault on "],
      pattern: /(?<![a-z] ?)Fault on (?:thread \S|interrupt or bare metal)/,
      cause: "fault",
    },
    {
      hints: ["Assert on "],
      pattern: /\bAssert on (?:thread \S|interrupt or bare metal)/,
      cause: "assertion failed",
    },
  ],
  body: ignoringCase(DUMP_LINE, /={5}|is caused by|was overflow|fault occurred address/),
  patience: 4,
  end: /addr2line -e|Dump call stack has an error/,
  quotes: [/^.*was overflow/m, /^.*fault is caused by [^(\n]*/m],
  causes: FAULT_NAMES,
  details: [
    [/was overflow/, "stack overflow"],
    [/divide by zero/, "divide by zero"],
    [/unaligned access/, "unaligned access"],
    [/undefined instruction/, "undefined instruction"],
    [/switch to an invalid state/, "invalid state, likely a call through a bad function pointer"],
    [/by precise data access/, "precise data bus error"],
    [/by imprecise data access/, "imprecise data bus error, so the PC is past the bad write"],
    [/by data access violation/, "data access to protected memory"],
  ],
  registers: [["fault_address", /fault occurred address is ([0-9a-f]{8})/]],
  frames: [PC_AND_LR[0], PRINTED_TRACE, PC_AND_LR[1]],
};

export const TRUSTED_FIRMWARE: CrashFormat = {
  platform: "Trusted Firmware",
  headlines: [{
    hints: [" in EL3"],
    pattern: /(?:Unhandled (?:Interrupt )?Exception|PANIC) in EL3/,
    cause: "exception in EL3",
    trap: true,
  }],
  body: /\w+ *[=:]\s+0x[0-9a-f]{8}/,
  patience: 4,
  registers: GENERAL.registers,
  frames: [{ registers: ["pc"] }, { registers: ["x30"], kind: "return" }],
};
