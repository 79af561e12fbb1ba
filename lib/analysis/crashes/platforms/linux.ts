import { anyOf, type CrashFormat } from "../crash_format.ts";

/** `pump_read+0x2c/0x90 [pump]`. The bounds keep a long line without one cheap. */
const SYMBOL = String.raw`(?<function>[\w.]{1,128}\+0x[0-9a-f]+\/0x[0-9a-f]+(?: \[\w+\])?)`;

/** A panic stops the other CPUs, and each of them prints where it happened to be. */
function withoutBystanders(lines: readonly string[]): { lines: readonly string[]; gap?: string } {
  const end = lines.findIndex((line) => /CPU\d+: stopping/.test(line));
  if (end < 0) return { lines };
  const own = lines.slice(0, end);
  if (own.some((line) => /\+0x[0-9a-f]+\/0x/.test(line))) return { lines: own };
  return {
    lines: own,
    gap: "The panic has no trace of its own. The one after it is another CPU's.",
  };
}

const U_BOOT_ADDRESS = /(?<=(?:pc : \[<|elr: |EPC: |\blr : (?:\[<)?|RA: ))[0-9a-f]{8,16}/g;

/** U-Boot subtracts its offset from any address. One below U-Boot wraps round, and means nothing. */
function withoutWrappedAddresses(
  lines: readonly string[],
): { lines: readonly string[]; gap?: string } {
  const plain = lines.find((line) => !line.includes("reloc") && line.match(U_BOOT_ADDRESS));
  const actual = plain?.match(U_BOOT_ADDRESS) ?? [];
  const mended = lines.map((line) => {
    let index = 0;
    return line.replace(U_BOOT_ADDRESS, (address) => {
      const other = line.includes("reloc") ? actual[index++] : undefined;
      return other && BigInt(`0x${address}`) > BigInt(`0x${other}`) ? other : address;
    });
  });
  return mended.every((line, index) => line === lines[index]) ? { lines } : {
    lines: mended,
    gap: "An address lies outside U-Boot, as in a program that it started, so it is not relocated.",
  };
}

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
      // Every oops ends its headline with a count, whatever it calls itself.
      hints: ["1", "2", "3"].flatMap((count) => [`[#${count}]:\n`, ` [#${count}]\n`]),
      pattern: /\[#\d\]:?$/,
      needsFrames: true,
      cause: "kernel oops",
      part: 1,
      survivable: true,
    },
    {
      hints: ["of memory: Kill"],
      pattern: /[Oo]ut of memory: Kill(?:ed)? process \d/,
      cause: "out of memory, the OOM killer ended a process",
      survivable: true,
      alone: true,
    },
    {
      hints: ["detected stall", "detected expedited"],
      pattern: /(?:rcu: )?INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stall/,
      cause: "RCU stall, a CPU is stuck in the kernel",
      survivable: true,
    },
    {
      hints: ["soft lockup", "hard LOCKUP"],
      pattern: /BUG: soft lockup - CPU|Watchdog detected hard LOCKUP on/,
      cause: "lockup, a CPU is stuck in the kernel",
      survivable: true,
    },
    {
      hints: ["blocked for more"],
      pattern: /INFO: task .* blocked for more than \d/,
      cause: "hung task, it has been blocked for too long",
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
    /^rcu: |ticks this GP|NMI backtrace|Sending NMI|Task dump for|^task:|Not tainted|hung_task_timeout/,
    /^(?:Hi|Lo|Status|Cause|BadVA|PrId) *: /,
  ),
  patience: 10,
  end: /---\[ end Kernel panic|Rebooting in \d+ seconds/,
  worthRepeating: /Comm: |(?<!end )Kernel panic|Rebooting in/,
  quotes: [/NMI backtrace for cpu \d+|Task dump for CPU \d+/],
  details: [
    [/unaligned access\[#|alignment (?:fault|exception)/, "unaligned access"],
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
  mend: withoutBystanders,
  frames: [
    { pattern: /kernel BUG at (?<file>\S+):(?<line>\d+)/g },
    {
      pattern: new RegExp(
        `(?:\\be?pc +: (?:[0-9a-f]{8,16} )?|PC is at |[RE]IP: (?:\\w{4}:)?)${SYMBOL}`,
        "g",
      ),
      until: /./,
    },
    { pattern: new RegExp(`(?:\\blr : |LR is at )${SYMBOL}`, "g"), until: /./, label: "lr" },
    { pattern: new RegExp(`\\bra +: (?:[0-9a-f]{8,16} )?${SYMBOL}`, "g"), until: /./, label: "ra" },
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
    // Other firmware for these cores uses the same words.
    /\b(?:r\d\d?|pc|lr|sp|fp|ip|PC|LR) ?[:=] ?0x/,
    /Flags: |Code: |MAYBE you should read|UEFI image|Resetting CPU/,
  ),
  patience: 4,
  end: /resetting \.\.\.|### ERROR ### Please RESET/,
  details: [
    [/exception: (?:Load|Store\S*) access fault/, "access to an invalid address"],
    [/exception: Illegal instruction/, "illegal instruction"],
  ],
  // Only its ELF tells whether an address above U-Boot is in a payload, so both forms are shown.
  quotes: [/^(?!.*reloc)(?:pc : \[<|elr: |EPC: ).*/m],
  registers: [
    ["esr_el", /esr 0x([0-9a-f]{1,16})/],
    ["fault_address", /(?:, far 0x|access fault.*TVAL: )([0-9a-f]{1,16})/],
  ],
  mend: withoutWrappedAddresses,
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
