import { sample } from "./sample.ts";

// deno-fmt-ignore
export const SYSTEMS = [
  sample("Linux oops that ends in a panic", /^kernel oops: null pointer dereference; it ended in a kernel panic/, "pump_read+0x2c/0x90 [pump], vfs_read+0xc4/0x2b0", `
[   41.220318] Unable to handle kernel NULL pointer dereference at virtual address 0000000000000020
[   41.229001] Internal error: Oops: 0000000096000004 [#1] PREEMPT SMP
[   41.235110] CPU: 1 PID: 412 Comm: pumpd Not tainted 6.6.20 #1
[   41.241007] pc : pump_read+0x2c/0x90 [pump]
[   41.245200] lr : vfs_read+0xc4/0x2b0
[   41.250113] Call trace:
[   41.252560]  pump_read+0x2c/0x90 [pump]
[   41.254410]  vfs_read+0xc4/0x2b0
[   41.260002] ---[ end trace 0000000000000000 ]---
[   41.266340] Kernel panic - not syncing: Oops: Fatal exception
[   41.270000] ---[ end Kernel panic - not syncing: Oops: Fatal exception ]---
`),
  sample("Linux oops on 32-bit Arm", /unmapped address; address 0x81b14400$/, "pump_poll+0x1c/0x80, pump_work+0x44/0x48, kthread+0x150/0x228", `
[   10.686330] Unable to handle kernel paging request at virtual address 81b14400
[   10.697128] Internal error: Oops: 5 [#1] SMP ARM
[   10.718623] PC is at pump_poll+0x1c/0x80
[   10.723159] LR is at pump_work+0x44/0x48
[   10.727951] pc : [<c019d604>]    lr : [<c018dcc8>]    psr: 000f0193
[   10.830149] [<c019d604>] (pump_poll) from [<c018dcc8>] (pump_work+0x44/0x48)
[   10.830171] [<c018dcc8>] (pump_work) from [<c0269f60>] (kthread+0x150/0x228)
[   10.840000] ---[ end trace 1c2d3e4f5a6b7c8d ]---
`, false),
  sample("Linux oops on x86", /null pointer dereference/, "pump_irq+0x15/0x40 [pump], handle_irq+0x46/0x190", `
[    7.100001] BUG: kernel NULL pointer dereference, address: 0000000000000008
[    7.100002] #PF: supervisor read access in kernel mode
[    7.100003] Oops: 0000 [#1] PREEMPT SMP NOPTI
[    7.100004] RIP: 0010:pump_irq+0x15/0x40 [pump]
[    7.100005] Call Trace:
[    7.100006]  <IRQ>
[    7.100007]  ? __die+0x23/0x70
[    7.100008]  handle_irq+0x46/0x190
[    7.100009] ---[ end trace 0000000000000000 ]---
`, false),
  sample("Linux panic", /^kernel panic: the root file system/, "panic+0x184/0x344, mount_root+0x110/0x148", `
[    2.310000] Kernel panic - not syncing: VFS: Unable to mount root fs on unknown-block(0,0)
[    2.310100] CPU: 0 PID: 1 Comm: swapper/0 Not tainted 6.6.20 #1
[    2.310200] Call trace:
[    2.310300]  panic+0x184/0x344
[    2.310400]  mount_root+0x110/0x148
[    2.310500] Rebooting in 5 seconds..
`),
  sample("U-Boot data abort", /^data abort/, "0x00061c2a, 0x00061be1", `
data abort
pc : [<47f9ac2a>]\t   lr : [<47f9abe1>]
reloc pc : [<00061c2a>]\t   lr : [<00061be1>]
sp : 46df8d40  ip : 00000000\t fp : 00000004
Flags: nZCv  IRQs off  FIQs off  Mode SVC_32
Resetting CPU ...

resetting ...
`),
  sample("U-Boot abort on 64-bit Arm", /data abort.*address 0x00000010, likely a null pointer$/, "0x0008d2a4, 0x0008d1f0", `
"Synchronous Abort" handler, esr 0x96000004, far 0x10
elr: 000000000008d2a4 lr : 000000000008d1f0 (reloc)
elr: 000000003b36f2a4 lr : 000000003b36f1f0
x0 : 0000000000000010 x1 : 0000000000000000
Resetting CPU ...

resetting ...
`),
  sample("MicroPython traceback", /Python exception: .*\(OSError\)$/, "start, <module>", `
Traceback (most recent call last):
  File "main.py", line 14, in <module>
  File "pump.py", line 6, in start
OSError: [Errno 19] ENODEV
`, false),
  sample("CircuitPython traceback of its own class", /^uncaught Python exception$/, "code.py:9", `
Traceback (most recent call last):
  File "code.py", line 9
PumpStalled: no flow
`, false),
  sample("Rust panic", /^Rust panic: index out of bounds$/, "src/pump.rs:27, 0x42003c18, 0x42001f7a", `
====================== PANIC ======================
panicked at src/pump.rs:27:13:
index out of bounds: the len is 4 but the index is 9

Backtrace:

0x42003c18
0x42001f7a
`),
  sample("Rust panic before 1.73, with a Windows path", /^Rust panic$/, "C:\\fw\\src\\pump.rs:27", `
panicked at 'no flow', C:\\fw\\src\\pump.rs:27:13
`),
  sample("Rust panic with std on ESP-IDF", /^Rust panic: unwrap of None$/, "src/main.rs:12, 0x40081a2e, 0x400e1120", `
thread 'main' panicked at src/main.rs:12:30:
called \`Option::unwrap()\` on a \`None\` value
note: run with \`RUST_BACKTRACE=1\` environment variable to display a backtrace

abort() was called at PC 0x400e1120 on core 0

Backtrace: 0x40081a2e:0x3ffb4e10 0x400e1120:0x3ffb4e30

Rebooting...
`),
];
