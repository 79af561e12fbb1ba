import { anyOf, type CrashFormat } from "../crash_format.ts";

/** `pump_read+0x2c/0x90 [pump]`. The bounds keep a long line without one cheap. */
const SYMBOL = String.raw`(?<function>[\w.]{1,128}\+0x[0-9a-f]+\/0x[0-9a-f]+(?: \[\w+\])?)`;

export const LINUX: CrashFormat = {
  platform: "Linux",
  headlines: [
    {
      hints: ["Unable to handle", "BUG: kernel", "BUG: unable"],
      pattern:
        /Unable to handle kernel (?:NULL|paging|.* at virtual)|BUG: (?:kernel NULL pointer|unable to handle )/,
      cause: "kernel oops",
      survivable: true,
      trap: true,
    },
    {
      hints: ["kernel BUG at"],
      pattern: /kernel BUG at \S+:\d+/,
      cause: "kernel BUG",
      survivable: true,
    },
    {
      hints: ["Internal error"],
      pattern: /Internal error: .*\[#\d+\]|Internal error: Oops/,
      cause: "kernel oops",
      part: 1,
      survivable: true,
    },
    {
      hints: [" [#1] ", "Oops: ", "Oops [#", "Oops[#", "Oops - "],
      pattern: /Oops.*\[#\d+\]|: [0-9a-f]{4} \[#\d+\]/,
      needsFrames: true,
      cause: "kernel oops",
      part: 1,
      survivable: true,
    },
    {
      hints: ["Kernel panic"],
      pattern: /(?<!end )Kernel panic - not syncing(?::|$)/,
      cause: "kernel panic",
      part: 2,
    },
  ],
  body: anyOf(
    /\+0x[0-9a-f]+\/0x|\b[0-9a-f]{8,16} +[0-9a-f]{8}|\b(?:\w{2,3}|pstate|CR\d) ?: +[0-9a-f:]{8}/,
    /abort info:|\b(?:ESR|EC|SET|EA|FSC|ISV|CM|GCS) = |pgtable:|pgd ?=|#PF: |\bPGD \w|Modules linked/,
    /CPU: \d+ |Hardware name:|Workqueue:|Call [tT]race:|Backtrace:|Stack:|Code: |<\/?(?:TASK|IRQ)>/,
    /Flags: |Control: |Process .*pid|Register r\d+ info|Exception stack|Tainted: |---\[ end trace/,
    /SMP: stopping|Kernel Offset:|CPU features:|Memory Limit:|note: .* exited|CPU\d+: stopping/,
  ),
  patience: 10,
  end: /---\[ end Kernel panic|Rebooting in \d+ seconds/,
  details: [
    [/NULL pointer dereference/, "null pointer dereference"],
    [/paging request|unable to handle page fault/, "access to an unmapped address"],
    [/general protection fault/, "general protection fault"],
    [/undefined instruction/, "undefined instruction"],
    [/not syncing: VFS: Unable to mount root/, "the root file system could not be mounted"],
    [/not syncing: Attempted to kill init/, "the init process died"],
    [/not syncing: No (?:working )?init found/, "no init program was found"],
    [/not syncing: (?:Out of memory|System is deadlocked on memory)/, "out of memory"],
    [/not syncing: sysrq/, "triggered through SysRq"],
    [/not syncing: (?:Oops|Fatal exception)/, "it ended in a kernel panic"],
  ],
  registers: [[
    "fault_address",
    /(?:virtual address|address:|dereference at|request at) ([0-9a-f]{8,16})/,
  ]],
  frames: [
    { pattern: /kernel BUG at (?<file>\S+):(?<line>\d+)/g },
    {
      pattern: new RegExp(`(?:\\be?pc : |PC is at |[RE]IP: (?:\\w{4}:)?)${SYMBOL}`, "g"),
      until: /./,
    },
    { pattern: new RegExp(`(?:\\b(?:lr|ra) : |LR is at )${SYMBOL}`, "g"), until: /./, label: "lr" },
    {
      // x86 puts `?` before leftovers on the stack, which would crowd out the callers.
      // 32-bit Arm prints `callee from caller`.
      pattern: new RegExp(`(?<![\\w.]|\\? )${SYMBOL}`, "g"),
      after: /Call [tT]race:|Backtrace:| from [^ ]*[ (]*[\w.]+\+0x/,
      within: /^(?!.*(?:[RE]IP: |\b(?:pc|lr) : ))/,
      until: /---\[ end|Kernel panic|Call [tT]race:/,
    },
  ],
};

export const U_BOOT: CrashFormat = {
  platform: "U-Boot",
  headlines: [
    {
      hints: ["data abort"],
      pattern: /data abort$/,
      cause: "data abort, a bad memory access",
      needsFrames: true,
    },
    {
      hints: ["prefetch abort"],
      pattern: /prefetch abort$/,
      cause: "prefetch abort, a jump to a bad address",
      needsFrames: true,
    },
    {
      hints: ["undefined ins"],
      pattern: /^\W*undefined instruction$/,
      cause: "undefined instruction",
      needsFrames: true,
    },
    {
      hints: ['" handler, esr'],
      pattern: /"(?:Synchronous Abort|Error)" handler, esr 0x/,
      cause: "CPU exception",
      trap: true,
    },
    {
      hints: ["Unhandled exception: "],
      pattern: /Unhandled exception: (?:Instruction|Illegal|Load|Store|Breakpoint)/,
      cause: "CPU exception",
      needsFrames: true,
      trap: true,
    },
  ],
  body: anyOf(
    /\b(?:pc|lr|sp|elr|[rx]\d{1,2}|EPC|SP|[AST]\d{1,2}) ?: +(?:\[<)?[0-9a-f]{8}/,
    /Flags: |Code: |MAYBE you should read|UEFI image|Resetting CPU/,
  ),
  patience: 4,
  end: /resetting \.\.\.|### ERROR ### Please RESET/,
  details: [
    [/esr 0x0*9[2-7][0-9a-f]{6}\b/, "data abort, a bad memory access"],
    [/esr 0x0*8[2-7][0-9a-f]{6}\b/, "instruction abort, a jump to a bad address"],
    [/esr 0x0*2000000\b/, "undefined instruction"],
    [/exception: (?:Load|Store\S*) access fault/, "access to an invalid address"],
    [/exception: Illegal instruction/, "illegal instruction"],
  ],
  registers: [["fault_address", /(?:, far 0x|access fault.*TVAL: )([0-9a-f]{1,16})/]],
  // U-Boot moves itself in memory. Only the addresses marked `reloc` are those of its ELF.
  frames: [
    { pattern: /(?:pc : \[<|elr: |EPC: )(?<address>[0-9a-f]{8,16})/g, within: /reloc/ },
    {
      pattern: /(?:\blr : (?:\[<)?|RA: )(?<address>[0-9a-f]{8,16})/g,
      within: /reloc/,
      kind: "return",
      complete: true,
    },
    { pattern: /(?:pc : \[<|elr: |EPC: )(?<address>[0-9a-f]{8,16})/g },
    { pattern: /(?:\blr : (?:\[<)?|RA: )(?<address>[0-9a-f]{8,16})/g, kind: "return" },
  ],
};
