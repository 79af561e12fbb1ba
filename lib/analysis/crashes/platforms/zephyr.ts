import { anyOf, type CrashFormat } from "../crash_format.ts";
import { PC_AND_SP } from "./esp32.ts";

/** A line of registers or of a call trace, on Arm, RISC-V and Xtensa. */
const REGISTERS = anyOf(
  /\b(?:r\d+\/\w+|xpsr|s\[ ?\d+\]|fpscr|mtval|mepc|mstatus|[astx]\d\d?|ra|sp|lr): +(?:0x)?[0-9a-f]+\b/,
  /\*\* +(?:CPU \d|PC|PS|\(INTLEVEL|A\d+|LBEG|SAR|THREADPTR)\b|Backtrace: ?0x|call trace:/,
  /\b(?:ELR|ESR|FAR)_ELn: |\b(?:EC|IL|ISS|TPIDRRO): +0x|(?:<err> os|^E):$/,
);

/** Also the nRF Connect SDK. The line that names the error comes after the registers. */
export const ZEPHYR: CrashFormat = {
  platform: "Zephyr",
  headlines: [
    {
      hints: ["ASSERTION FAIL"],
      pattern: /ASSERTION FAIL(?: \[.*\])? @ /,
      cause: "assertion failed",
    },
    {
      hints: [" FAULT **"],
      pattern: /\*{5} HARD FAULT \*{5}/,
      cause: "hard fault",
      part: 1,
      trap: true,
    },
    {
      hints: [" FAULT **", " ABORT **"],
      pattern: /\*{5} (?:(?:MPU|BUS|USAGE|SECURE) FAULT|[A-Z ]+ ABORT) \*{5}/,
      cause: "CPU exception",
      part: 2,
      trap: true,
    },
    {
      hints: ["mcause: ", "FATAL EXCEPTION"],
      pattern: /\bmcause: \d+, [A-Zu]|\*\* FATAL EXCEPTION/,
      cause: "CPU exception",
      part: 2,
      trap: true,
    },
    {
      hints: ["r0/a1:  0x"],
      pattern: /r0\/a1: +0x/,
      cause: "fatal error",
      part: 3,
      needsFrames: true,
    },
    {
      hints: ["Faulting ins"],
      pattern: /Faulting instruction address.*0x/,
      cause: "fatal error",
      part: 4,
    },
    {
      hints: ["ZEPHYR FATAL"],
      pattern: /ZEPHYR FATAL ERROR \d+/,
      cause: "fatal error",
      part: 5,
      leadIn: REGISTERS,
    },
  ],
  body: anyOf(
    /<err> (?:os|fatal_error): |(?:^|\s)E: /,
    REGISTERS,
    /Current thread|Executing thread ID|FAR Address|Fault during interrupt|Fault escalation/,
    /bus error|Access Violation|[sS]tacking error|Division by zero|Unaligned memory|EPSR|undefined in|EXC_RETURN/,
  ),
  patience: 5,
  end: /Halting system|Resetting system|Fatal fault in /,
  message: /ASSERTION FAIL|ZEPHYR FATAL ERROR|Fatal fault in /,
  quotes: [/Current thread: \S+ \((?!unknown).*\)/],
  causes: [
    [/ASSERTION FAIL/, "assertion failed"],
    [/FATAL ERROR 2:|Stack overflow \(context/, "stack overflow"],
    [/FATAL ERROR 1:/, "unhandled interrupt"],
    [/FATAL ERROR 3:/, "kernel oops"],
    [/FATAL ERROR 4:/, "kernel panic"],
    [/\* MPU FAULT/, "MPU fault", "trap"],
    [/\* BUS FAULT/, "bus fault", "trap"],
    [/\* USAGE FAULT/, "usage fault", "trap"],
    [/\* SECURE FAULT/, "secure fault", "trap"],
    [/\* HARD FAULT/, "hard fault", "trap"],
    [/\* DATA ABORT/, "data abort, a bad memory access", "trap"],
    [/\* PREFETCH ABORT/, "prefetch abort, a jump to a bad address", "trap"],
    [/FATAL ERROR 0:/, "CPU exception", "trap"],
  ],
  details: [
    [/Precise data bus error/, "precise data bus error"],
    [/Imprecise data bus error/, "imprecise data bus error, so the PC is past the bad write"],
    [/Instruction bus error/, "bus error on an instruction fetch"],
    [/Data Access Violation/, "data access violation"],
    [/Instruction Access Violation/, "instruction fetch from protected memory"],
    [/\bStacking error/, "fault while stacking"],
    [/Division by zero/, "divide by zero"],
    [/Unaligned memory access/, "unaligned access"],
    [/Illegal use of the EPSR/, "invalid state, likely a call through a bad function pointer"],
    [/Attempt to execute undefined instruction/, "undefined instruction"],
    [/Illegal load of EXC_RETURN/, "illegal load of EXC_RETURN into PC (INVPC)"],
    [/Unstacking error/, "fault while returning from an exception"],
    [/lazy state (?:preservation )?error/, "fault while saving floating-point state"],
    [/vector table read/, "bus error reading the vector table"],
    [/Attribution unit violation/, "non-secure access to secure memory (AUVIOL)"],
    [/Invalid entry point/, "call into secure code at no entry point (INVEP)"],
    [/Debug event/, "breakpoint with no debugger"],
    [/No coprocessor instructions/, "no coprocessor, likely the FPU is off"],
    [/Fault during interrupt handling/, "inside an interrupt handler"],
  ],
  registers: [
    ["fault_address", /FAR(?: Address|_ELn): 0x([0-9a-f]{1,16})/],
    // Old releases print 0xdeaddead for an address that they do not know.
    [
      "pc",
      /(?:Faulting instruction address.*?|\*\* .*\bPC |ELR_ELn: )(?:0x|(?=[0(]))(?!x|deaddead)([0-9a-f]{1,16}\b|\(nil\))/,
    ],
    ["mcause", /mcause: (\d{1,3}),/, 10],
    ["exccause", /EXCCAUSE (\d{1,3}) /, 10],
    ["excvaddr", / VADDR (?:0x)?([0-9a-f]{1,8}\b|\(nil\))/],
  ],
  frames: [
    { pattern: /ASSERTION FAIL.* @ (?<file>\S+):(?<line>\d+)/g },
    { pattern: PC_AND_SP, within: /Backtrace:/, complete: true },
    { registers: ["mepc", "pc"] },
    { pattern: /\*\* +A0 0x(?<address>[0-9a-f]{8})/g, kind: "return", label: "a0" },
    { registers: ["lr", "ra"], kind: "return" },
    {
      pattern: /\b(?:ra|lr): (?:0x)?(?<address>[0-9a-f]{8,16})/g,
      after: /call trace:/,
      kind: "return",
    },
  ],
};
