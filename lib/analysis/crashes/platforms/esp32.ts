import { anyOf, type CrashFormat } from "../crash_format.ts";
import { RISCV_CAUSES, XTENSA_CAUSES } from "../fault_registers.ts";

const BROWNOUT = "Brownout detector was triggered";
/** Power may fail in the middle of the message. Bytes that are not ASCII may follow. */
const BROWNOUT_STARTS = Array.from(BROWNOUT, (_, end) => BROWNOUT.slice(0, end).trim()).slice(8);
const BROWNOUT_LINE = new RegExp(
  `Brownout detector was t|(?:^|BOD: |[^ -~])(?:${BROWNOUT_STARTS.join("|")}) ?(?:$|[^ -[\\]-~])`,
);

/** Exactly eight digits each, because some releases print no space between pairs. */
export const PC_AND_SP = /0x(?<address>[0-9a-fA-F]{8}): ?0x[0-9a-fA-F]{8}/g;

/** `esp_system_abort` prints nothing but its argument before the dump. */
const SYSTEM_ABORT = "abort with a stated reason";
/** The idle task cannot run while another one holds its CPU, so that one is to blame. */
const STARVES_IDLE = /task_wdt: +- IDLE\d? \(CPU (\d)\)[^]*?(?<quote>task_wdt: CPU \1: .*)/;

const TRAP_NAMES = [XTENSA_CAUSES, RISCV_CAUSES].flatMap((causes) => Object.values(causes));

export const ESP32: CrashFormat = {
  platform: "ESP32",
  headlines: [
    {
      hints: ["Guru Med"],
      pattern: /Guru Meditation Error(?:: Core +(?:\d|\S panic)| of type)/,
      cause: "CPU exception",
      trap: true,
    },
    {
      hints: ["CORRUPT HEAP"],
      pattern: /CORRUPT HEAP: /,
      cause: "heap corruption",
      stutters: true,
    },
    {
      hints: ["ESP_ERROR_CHECK f"],
      pattern: /ESP_ERROR_CHECK failed: /,
      cause: "ESP_ERROR_CHECK failed",
    },
    {
      hints: ["smashing"],
      pattern: /Stack smashing protect failure/,
      cause: "stack smashing, a local buffer was overrun",
    },
    {
      hints: ["A stack overflow"],
      pattern: /(?:\*\*\*ERROR\*\*\* )?A stack overflow in task /,
      cause: "stack overflow",
    },
    {
      hints: ["Task watchdog"],
      pattern: /Task watchdog got triggered/,
      cause: "task watchdog, a task did not yield in time",
      survivable: true,
    },
    {
      hints: ["Brownout"],
      pattern: BROWNOUT_LINE,
      cause: "brownout, the supply voltage dropped too low",
      alone: true,
    },
    {
      hints: ["assert failed:"],
      pattern: /^assert failed: (?!\d+\b|none\b)|assert failed: .*:\d+ \(/,
      cause: "assertion failed",
      part: 1,
    },
    {
      hints: ["assert failed:"],
      pattern: /assert failed: /,
      cause: "assertion failed",
      part: 1,
      needsFrames: true,
    },
    {
      hints: ["Stack canary"],
      pattern: /Stack canary watchpoint triggered/,
      cause: "stack overflow",
      part: 1,
    },
    {
      hints: ["abort() was"],
      pattern: /abort\(\) was called at PC/,
      cause: "abort() was called",
      part: 2,
    },
    // The next two also stand alone: after a late attach, in pasted text, or as a debugging aid.
    {
      hints: ["register dump:"],
      pattern: /Core +\d register dump:/,
      cause: "register dump",
      causeAfterReason: SYSTEM_ABORT,
      part: 3,
      repeats: true,
      survivable: true,
      needsFrames: true,
      trap: true,
    },
    {
      hints: ["Backtrace:"],
      pattern: /Backtrace: ?0x[0-9a-fA-F]{8}:/,
      cause: "backtrace with no stated cause",
      causeAfterReason: SYSTEM_ABORT,
      part: 3,
      repeats: true,
      survivable: true,
    },
    {
      hints: ["CORE DUMP START"],
      pattern: /=+ CORE DUMP START =/,
      cause: "core dump",
      part: 4,
      opensCoreDump: true,
    },
  ],
  body: anyOf(
    /\b[A-Z][A-Z0-9]{1,7} *: 0x[0-9a-f]{8}|[0-9a-f]{8}: ?0x[0-9a-f]{8}|^0x[0-9a-f]{8}: /,
    /Stack memory:|Backtrace:|ELF file SHA256|Debug exception reason|Memory dump at|<-CO/,
    /esp_core_dump_\w+: |CORE DUMP START/,
    // What monitors add when they decode a dump.
    /^(?:--- |#\d+ +)0x[0-9a-f]{8}/,
    /task_wdt: |was running in ISR|Stack (?:bounds|pointer)|Detected in task|Cache (?:disabled|error)/,
    /^(?:file: "|func: |expression: |Stack dump detected|Please enable CONFIG_)|\(inlined by\)/,
  ),
  wrapped: {
    // A backtrace, a row of the stack, or a row of registers that stops inside its last value.
    start: /Backtrace:|^[0-9a-f]{8}: 0x|: 0x\w{8} .*: ?(?:0|0x\w{0,7})?$/,
    rest: /^(?![0-9a-f]{8}: )(?:[0-9a-fx: ]+(?:\|.*)?|\|<.*)$/,
  },
  patience: 6,
  end: /Rebooting\.\.\.|CPU halted\.|Entering gdb stub now|CORE DUMP END/,
  fatal: /Aborting\.|Rebooting\.\.\.|CPU halted\.|Entering gdb stub|CORE DUMP START|ELF file SHA/,
  message: /Stack canary watchpoint|task_wdt: +- (?!IDLE)|Detected in task/,
  quotes: [STARVES_IDLE],
  causes: [
    [/Stack canary watchpoint|\(Stack protection fault\)/, "stack overflow"],
    [/\(Interrupt wdt timeout/, "interrupt watchdog, interrupts were blocked for too long"],
    [/\(Cache (?:disabled|error)/, "cache error, flash was accessed while its cache was off"],
    [/\(Double exception\)/, "double exception, often a stack overflow"],
    [/\(Unhandled debug exception\)/, "breakpoint or watchpoint with no debugger"],
    [/\(Memory protection fault\)/, "memory protection fault"],
    [/\(Coprocessor exception\)/, "coprocessor exception, likely floating point in an interrupt"],
  ],
  // The headline names the trap even when the registers were lost.
  details: [
    ...TRAP_NAMES.map(([name, words]) =>
      [new RegExp(`\\(${name}\\)`), `${words} (${name})`] as const
    ),
    [/task_wdt: +- IDLE/, "the task that was running starved the idle task"],
  ],
  frames: [
    { pattern: PC_AND_SP, within: /Backtrace:|^0x\w{8}:0x/, until: /Backtrace:/, complete: true },
    { pattern: /abort\(\) was called at PC 0x(?<address>[0-9a-f]{8})/g },
    { registers: ["mepc", "pc"] },
    { registers: ["ra", "a0"], kind: "return" },
    {
      // Code lies in this range on every ESP32. The ELF narrows it further.
      pattern: /0x(?<address>4[0-9a-f]{7})\b/g,
      after: /Stack memory:/,
      within: /\b[0-9a-f]{8}: 0x/,
      kind: "guess",
    },
  ],
};
