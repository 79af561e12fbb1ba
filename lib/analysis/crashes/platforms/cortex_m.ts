import { anyOf, type CrashFormat, type FrameRule, ignoringCase } from "../crash_format.ts";
import { DUMP_LINE, GIVES_UP, PRINTED_TRACE, STATED_REASON, STATED_TASK } from "./general.ts";

const REGISTER_LINE = new RegExp(
  String
    .raw`(?<![a-z0-9])(?:r\d{1,2}|[mp]?sp|lr|pc|x?psr|[a-z]{1,2}fsr|[a-z]{1,3}far|mmar|shcsr|cpuid|exc_ret\w*)` +
    String.raw`(?: ?[[(]\w+[\])])?(?:\s*[:=]\s*(?:0x)?|\s+0x|\s+(?=[0-9a-f]{8}\b))[0-9a-f]+\b`,
  "i",
);

export const PC_AND_LR: readonly FrameRule[] = [
  { registers: ["pc", "r15"] },
  { registers: ["lr", "r14"], kind: "return" },
];

export const FAULT_NAMES: NonNullable<CrashFormat["causes"]> = [
  [/hard[ _]?fault/i, "HardFault", "trap"],
  [/mem[ _]?manage/i, "MemManage fault", "trap"],
  [/bus[ _]?fault/i, "BusFault", "trap"],
  [/usage[ _]?fault/i, "UsageFault", "trap"],
  [/secure[ _]?fault/i, "SecureFault", "trap"],
];

/** RT-Thread lists its threads between the registers and the fault's status. */
const TASK_TABLE = /^thread +(?:cpu +bind +)?pri |^[-= ]{12,}$|^FPU active/;

const FAULT = "(?:(?:hard|bus|usage|secure)[ _]?fault|mem ?manage(?:[ _]?fault)?)";
const FAULT_HINTS = ["Hard", "Bus", "Usage", "Secure"].flatMap((kind) => [
  `${kind}Fault`,
  `${kind} Fault`,
  `${kind} fault`,
  `${kind}fault`,
  ...["", " ", "_"].map((gap) => `${kind.toLowerCase()}${gap}fault`),
  `${kind.toUpperCase()} FAULT`,
  `${kind.toUpperCase()}FAULT`,
  `${kind.toUpperCase()}_FAULT`,
]).concat("MemManage", "MEMMANAGE", "memmanage", "mem manage", "MEM MANAGE");

/** A handler that someone wrote for their own firmware: a fault's name, then registers. */
export const CORTEX_M: CrashFormat = {
  platform: "Cortex-M",
  machine: "arm",
  headlines: [
    {
      // RT-Thread's heading for the status bits.
      hints: FAULT_HINTS,
      pattern: /^(?:bus|usage|mem manage) fault:$/,
      cause: "fault",
      repeats: true,
      needsFrames: true,
    },
    {
      hints: FAULT_HINTS,
      pattern: new RegExp(
        `^\\W*(?:fatal error: )?${FAULT}(?:[ _](?:handler|detected|occurred|exception))?[^\\w?]*$|\\*\\*\\* ${FAULT} \\*`,
        "i",
      ),
      cause: "fault",
    },
    {
      hints: FAULT_HINTS,
      pattern: new RegExp(`${FAULT}(?!.{0,12}(?:installed|enabled|registered|count))`, "i"),
      cause: "fault",
      repeats: true,
      needsFrames: true,
      leadIn: REGISTER_LINE,
    },
    {
      // With no fault named, this may as well be a report that was saved before the last reset.
      hints: ["CFSR=0", "CFSR =", "CFSR: ", "CFSR :", "CFSR  ", "CFSR 0x"],
      pattern: /\bCFSR\s*[:= ]\s*(?:0x)?0*[1-9a-fA-F]/,
      cause: "fault",
      repeats: true,
      survivable: true,
      needsFrames: true,
      trap: true,
      leadIn: REGISTER_LINE,
    },
  ],
  handsOverTo: "RIOT",
  body: ignoringCase(REGISTER_LINE, DUMP_LINE, TASK_TABLE, STATED_REASON, STATED_TASK),
  patience: 4,
  end: GIVES_UP,
  fatal: GIVES_UP,
  quotes: [STATED_REASON, STATED_TASK],
  causes: FAULT_NAMES,
  frames: [PC_AND_LR[0], PRINTED_TRACE, PC_AND_LR[1]],
};

/** A Teensy restarts at a fault, and a sketch that prints `CrashReport` tells of it afterwards. */
export const TEENSY: CrashFormat = {
  platform: "Teensy",
  machine: "arm",
  headlines: [{
    hints: ["CrashReport:"],
    pattern: /CrashReport:$/,
    cause: "fault before the last restart",
    survivable: true,
    needsFrames: true,
    trap: true,
  }],
  body:
    /A problem occurred|was executing from|FSR: |^\([A-Z]+\) |Check code at|addr2line|^(?:Temp|Startup)/,
  patience: 3,
  end: /Reboot was caused by/,
  message: /was executing from/,
  registers: [
    ["pc", /executing from address 0x([0-9A-F]{1,8})/],
    ["mmfar", /\(MMARVALID\) Accessed Address: 0x([0-9A-F]{1,8})/],
    ["bfar", /\(BFARVALID\) Accessed Address: 0x([0-9A-F]{1,8})/],
  ],
  frames: [PC_AND_LR[0]],
};

export const MBED: CrashFormat = {
  platform: "Mbed OS",
  machine: "arm",
  headlines: [
    { hints: ["++ MbedOS"], pattern: /\+\+ MbedOS Fault Handler \+\+/, cause: "fault", trap: true },
    { hints: ["++ MbedOS"], pattern: /\+\+ MbedOS Error Info \+\+/, cause: "fatal error", part: 1 },
  ],
  body: anyOf(
    /\b(?:R ?\d{1,2}|[MP]?SP|LR|PC|xPSR|CPUID|\w{1,2}FSR|\w{1,2}FAR|SHCSR) *: [0-9A-F]{8}/,
    /FaultType:|Context:|\b(?:Mode|Priv|Stack) *: \w|-- MbedOS Fault Handler --|Threads? Info/,
    /Error (?:Status|Message|Value):|Location: |File: |Current Thread:|For more info, visit|StackMem:/,
  ),
  patience: 5,
  end: /-- MbedOS Error Info --/,
  message: /FaultType:|Error Message:/,
  causes: [
    ...FAULT_NAMES,
    [/Error Message:.*Stack overflow/i, "stack overflow"],
    [/Error Status: 0x80FF0144/, "assertion failed"],
    [/Error Message:.*out of memory/i, "out of memory"],
  ],
  frames: [
    { pattern: /File: ?(?<file>\S+)\+(?<line>\d+)/g },
    PC_AND_LR[0],
    { ...PC_AND_LR[1], complete: true },
    { registers: ["location"], kind: "return" },
  ],
};

/** The nRF5 SDK, which came before the nRF Connect SDK. */
export const NRF5: CrashFormat = {
  platform: "nRF5 SDK",
  machine: "arm",
  headlines: [
    {
      hints: ["Received a fault"],
      pattern: /Received a fault! id: 0x/,
      cause: "fault",
      alone: true,
    },
    {
      hints: ["app: ERROR"],
      pattern: /<error> app: ERROR \d+ \[.*\] at /,
      cause: "error check failed",
    },
    {
      hints: ["app: ASSERT"],
      pattern: /<error> app: ASSERTION FAILED at /,
      cause: "assertion failed",
    },
    { hints: ["app: Fatal"], pattern: /<error> app: Fatal error$/, cause: "fatal error" },
    {
      hints: ["SOFTDEVICE: "],
      pattern: /SOFTDEVICE: (?:ASSERTION FAILED|INVALID MEMORY ACCESS)/,
      cause: "the SoftDevice stopped",
    },
    {
      hints: ["HARD FAULT"],
      pattern: /HARD FAULT at 0x[0-9A-Fa-f]{8}$/,
      cause: "HardFault",
      trap: true,
    },
    {
      hints: ["Stack violation"],
      pattern: /Stack violation: stack pointer outside stack area/,
      cause: "stack overflow",
    },
  ],
  body: anyOf(/PC at: 0x|Cause: |Fault Address: 0x/, /\b(?:R\d+|LR|PC|x?PSR|[CH]FSR) *[:=] *0x/),
  patience: 2,
  end: /End of error report|System reset/,
  details: [
    [/Data bus error \(PC value/, "precise data bus error"],
    [
      /Data bus error \(return address/,
      "imprecise data bus error, so the PC is past the bad write",
    ],
    [/Instruction bus error/, "bus error on an instruction fetch"],
    [/load or store at a location that does not permit/, "data access to protected memory"],
    [/Stacking for an exception entry/, "fault while stacking, likely a stack overflow"],
    [/execute an undefined instruction/, "undefined instruction"],
    [/illegal use of the EPSR/, "invalid state, likely a call through a bad function pointer"],
    [/INVALID MEMORY ACCESS/, "the application touched its memory or peripherals"],
    [/SOFTDEVICE: ASSERTION/, "assertion failed"],
  ],
  registers: [
    ["pc", /HARD FAULT at 0x([0-9A-Fa-f]{8})/],
    ["fault_address", /Fault Address: 0x([0-9A-Fa-f]{1,8})/],
  ],
  frames: [
    { pattern: / at (?<file>\S+):(?<line>\d+)/g },
    { pattern: /(?:PC at|pc): 0x(?!0+\b)(?<address>[0-9A-Fa-f]{1,8})/g, complete: true },
    { pattern: /HARD FAULT at 0x(?<address>[0-9A-Fa-f]{8})/g, label: "pc" },
    PC_AND_LR[1],
  ],
};
