/** An invented dump in a platform's real format, and what a report must say of it. */
export interface CrashSample {
  name: string;
  /** Lines that end in `\n`. */
  text: string;
  fatal: boolean;
  /** Matches the cause in words. */
  cause: RegExp;
  /** Each frame's address, or else its function, or else its `file:line`. Innermost first. */
  frames: string[];
}

function sample(
  name: string,
  cause: RegExp,
  frames: string,
  text: string,
  fatal = true,
): CrashSample {
  return { name, cause, frames: frames ? frames.split(", ") : [], text: text.slice(1), fatal };
}

// deno-fmt-ignore
export const CRASH_SAMPLES: readonly CrashSample[] = [
  sample("ESP32 Xtensa store to null", /store .* \(StoreProhibited\); address 0x00000018, likely a null pointer$/, "0x400d2a10, 0x400d2b44, 0x40088c01", `
Guru Meditation Error: Core  1 panic'ed (StoreProhibited). Exception was unhandled.

Core  1 register dump:
PC      : 0x400d2a13  PS      : 0x00060730  A0      : 0x800d2b47  A1      : 0x3ffb2100
A14     : 0x00000003  A15     : 0x00000000  SAR     : 0x00000011  EXCCAUSE: 0x0000001d
EXCVADDR: 0x00000018  LBEG    : 0x00000000  LEND    : 0x00000000  LCOUNT  : 0x00000000

Backtrace: 0x400d2a10:0x3ffb2100 0x400d2b44:0x3ffb2120 0x40088c01:0x3ffb2140

ELF file SHA256: 7c1e09ab54d2f310

Rebooting...
`),
  sample("ESP32 interrupt watchdog on both cores", /^interrupt watchdog[^:]*$/, "0x400d1f02, 0x400d2001", `
Guru Meditation Error: Core  1 panic'ed (Interrupt wdt timeout on CPU1).

Core  1 register dump:
PC      : 0x400d1f05  PS      : 0x00060735  A0      : 0x800d2004  A1      : 0x3ffb2100
A14     : 0x00000003  A15     : 0x00000000  SAR     : 0x00000011  EXCCAUSE: 0x00000006
EXCVADDR: 0x00000000  LBEG    : 0x00000000  LEND    : 0x00000000  LCOUNT  : 0x00000000

Backtrace: 0x400d1f02:0x3ffb2100 0x400d2001:0x3ffb2120

Core  0 register dump:
PC      : 0x400e7a4e  PS      : 0x00060535  A0      : 0x800d3d12  A1      : 0x3ffbc100

Backtrace: 0x400e7a4b:0x3ffbc100 0x400d3d0f:0x3ffbc120

Rebooting...
`),
  sample("ESP32 abort", /^abort\(\) was called$/, "0x40081a2e, 0x400d3311", `
abort() was called at PC 0x400d3311 on core 0

Backtrace: 0x40081a2e:0x3ffb4e10 0x400d3311:0x3ffb4e30

Rebooting...
`),
  sample("ESP32 assertion", /^assertion failed$/, "0x40081a2e, 0x400d4120", `
assert failed: pump_start pump.c:31 (rate > 0)

Backtrace: 0x40081a2e:0x3ffb4e10 0x400d4120:0x3ffb4e30

CPU halted.
`),
  sample("ESP32 error check", /^ESP_ERROR_CHECK failed$/, "0x40081a2e, 0x400d5007", `
ESP_ERROR_CHECK failed: esp_err_t 0x103 (ESP_ERR_INVALID_STATE) at 0x400d500a
file: "./main/pump.c" line 58
func: pump_init
expression: gpio_install_isr_service(0)

abort() was called at PC 0x40085b37 on core 0

Backtrace: 0x40081a2e:0x3ffb4e10 0x400d5007:0x3ffb4e30

Rebooting...
`),
  sample("ESP32 heap corruption", /^heap corruption$/, "0x40081a2e, 0x400d6230", `
CORRUPT HEAP: Bad tail at 0x3ffb8f2c. Expected 0xbaad5678 got 0x00000000
CORRUPT HEAP: Invalid data at 0x3ffb8f30. Expected 0xfefefefe got 0x00000000

assert failed: multi_heap_free multi_heap_poisoning.c:259 (head != NULL)

Backtrace: 0x40081a2e:0x3ffb4e10 0x400d6230:0x3ffb4e30

Rebooting...
`),
  sample("ESP32 stack overflow", /^stack overflow$/, "0x40081a2e, 0x40087c10", `
***ERROR*** A stack overflow in task pump has been detected.

Backtrace: 0x40081a2e:0x3ffb4e10 0x40087c10:0x3ffb4e30 |<-CORRUPTED

Rebooting...
`),
  sample("ESP32 stack canary", /^stack overflow$/, "0x400d7001", `
Guru Meditation Error: Core  0 panic'ed (Unhandled debug exception).
Debug exception reason: Stack canary watchpoint triggered (pump)
Core  0 register dump:
PC      : 0x400d7004  PS      : 0x00060736  A0      : 0x800d7020  A1      : 0x3ffb2100
A14     : 0x00000003  A15     : 0x00000000  SAR     : 0x00000011  EXCCAUSE: 0x00000001

Backtrace: 0x400d7001:0x3ffb2100

Rebooting...
`),
  sample("ESP32 stack smashing", /^stack smashing/, "0x40081a2e, 0x400d8100", `
Stack smashing protect failure!

Backtrace: 0x40081a2e:0x3ffb4e10 0x400d8100:0x3ffb4e30

Rebooting...
`),
  sample("ESP32 task watchdog warning", /^task watchdog/, "0x400d9a02, 0x400d9b10", `
E (10314) task_wdt: Task watchdog got triggered. The following tasks/users did not reset the watchdog in time:
E (10314) task_wdt:  - IDLE0 (CPU 0)
E (10314) task_wdt: Tasks currently running:
E (10314) task_wdt: CPU 0: pump
E (10314) task_wdt: Print CPU 0 (current core) backtrace

Backtrace: 0x400d9a02:0x3ffb0f10 0x400d9b10:0x3ffb0f30
`, false),
  sample("ESP32 task watchdog abort", /^task watchdog/, "0x40081a2e, 0x400d9c44", `
E (10314) task_wdt: Task watchdog got triggered. The following tasks did not reset the watchdog in time:
E (10314) task_wdt:  - IDLE (CPU 0)
E (10314) task_wdt: Aborting.

abort() was called at PC 0x400d9c44 on core 0

Backtrace: 0x40081a2e:0x3ffb0f10 0x400d9c44:0x3ffb0f30

Rebooting...
`),
  sample("ESP32 brownout", /^brownout/, "", `
Brownout detector was triggered
`),
  sample("ESP32 RISC-V load from null", /load .* \(Load access fault\); address 0x00000008, likely a null pointer$/, "0x42005c1a, 0x42005d02, 0x42005e6c, 0x40386f10", `
Guru Meditation Error: Core  0 panic'ed (Load access fault). Exception was unhandled.

Core  0 register dump:
MEPC    : 0x42005c1a  RA      : 0x42005d02  SP      : 0x3fc91a40  GP      : 0x3fc8b200
MSTATUS : 0x00001881  MTVEC   : 0x40380001  MCAUSE  : 0x00000005  MTVAL   : 0x00000008
MHARTID : 0x00000000

Stack memory:
3fc91a40: 0x00000000 0x3fc91a88 0x00000002 0x42005e6c 0x00000000 0xa5a5a5a5 0x00000000 0x40386f10

Rebooting...
`),
  sample("ESP32 RISC-V abort", /^abort\(\) was called$/, "0x42006a1f, 0x403806c2, 0x40384f10", `
abort() was called at PC 0x42006a1f on core 0
Core  0 register dump:
MEPC    : 0x403806c2  RA      : 0x40384f10  SP      : 0x3fc91a40  GP      : 0x3fc8b200
MSTATUS : 0x00001881  MTVEC   : 0x40380001  MCAUSE  : 0x00000007  MTVAL   : 0x00000000

Rebooting...
`),
  sample("ESP8266 exception", /\(LoadProhibited\); address 0x00000004, likely a null pointer$/, "0x40201b3e, 0x40201c55", `
--------------- CUT HERE FOR EXCEPTION DECODER ---------------

Exception (28):
epc1=0x40201b3e epc2=0x00000000 epc3=0x00000000 excvaddr=0x00000004 depc=0x00000000

>>>stack>>>

ctx: cont
sp: 3ffffd90 end: 3fffffc0 offset: 0190
3fffff20:  00000001 3ffee610 00000000 40201c55
<<<stack<<<

--------------- CUT HERE FOR EXCEPTION DECODER ---------------
`),
  sample("ESP8266 software watchdog", /^software watchdog[^:]*$/, "0x40201066, 0x40201a80", `
Soft WDT reset

Exception (4):
epc1=0x40201066 epc2=0x00000000 epc3=0x00000000 excvaddr=0x00000000 depc=0x00000000

>>>stack>>>

ctx: cont
3fffff90:  feefeffe 00000000 3ffee5a8 40201a80
<<<stack<<<
`),
  sample("ESP8266 panic", /^panic$/, "loop, 0x40100d21", `
Panic pump.ino:31 loop

>>>stack>>>

ctx: cont
3fffff90:  feefeffe 00000000 3ffee5a8 40100d21
<<<stack<<<
`),
  sample("Zephyr bus fault", /^bus fault: precise data bus error; address 0x5000f004$/, "0x0001a310, 0x0001a2c5", `
[00:00:12.408,100] <err> os: ***** HARD FAULT *****
[00:00:12.408,105] <err> os:   Fault escalation (see below)
[00:00:12.408,112] <err> os: ***** BUS FAULT *****
[00:00:12.408,140] <err> os:   Precise data bus error
[00:00:12.408,150] <err> os:   BFAR Address: 0x5000f004
[00:00:12.408,160] <err> os: r0/a1:  0x00000000  r1/a2:  0x5000f000  r2/a3:  0x00000001
[00:00:12.408,171] <err> os: r3/a4:  0x00000007 r12/ip:  0x00000000 r14/lr:  0x0001a2c5
[00:00:12.408,202] <err> os: Faulting instruction address (r15/pc): 0x0001a310
[00:00:12.408,233] <err> os: >>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0
[00:00:12.408,263] <err> os: Current thread: 0x20001c80 (pump)
[00:00:12.470,001] <err> os: Halting system
`),
  sample("Zephyr assertion in minimal logging", /^assertion failed$/, "src/pump.c:44, 0x00008f12, 0x000004a1", `
ASSERTION FAIL [rate > 0] @ src/pump.c:44
\trate must be positive
E: r0/a1:  0x00000004  r1/a2:  0x0000002c  r2/a3:  0x00000001
E: r3/a4:  0x00000004 r12/ip:  0x00000000 r14/lr:  0x000004a1
E:  xpsr:  0x41000000
E: Faulting instruction address (r15/pc): 0x00008f12
E: >>> ZEPHYR FATAL ERROR 4: Kernel panic on CPU 0
E: Current thread: 0x20000400 (main)
E: Resetting system
`),
  sample("Zephyr on RISC-V", /\(Store access fault\); address 0x00000000, likely a null pointer$/, "0x80000a52, 0x80001b08", `
E:  mcause: 7, Store/AMO access fault
E:   mtval: 0
E:      a0: 00000000    t0: 00000000
E:      ra: 80001b08
E:    mepc: 80000a52
E: mstatus: 00001880
E: >>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0
E: Halting system
`),
  sample("Zephyr oops on RISC-V, with its registers first", /^kernel oops$/, "0x80000b26, 0x80000b18, 0x80000d44", `
E:      a0: 00000003    t0: 00000000
E:      ra: 80000b18
E:    mepc: 80000b26
E: mstatus: 00021880
E:
E: call trace:
E:       0: ra: 80000b26 [pump_stop+0x30]
E:       1: ra: 80000b18 [pump_stop+0x22]
E:       2: ra: 80000d44 [main+0x10]
E:
E: >>> ZEPHYR FATAL ERROR 3: Kernel oops on CPU 0
E: Halting system
`),
  sample("Zephyr on Xtensa", /\(LoadProhibited\); address 0x00000000, likely a null pointer$/, "0x400e1a07, 0x400d9c1c", `
 ** FATAL EXCEPTION
 ** CPU 0 EXCCAUSE 28 (load prohibited)
 **  PC 0x400e1a07 VADDR (nil)
 **  PS 0x60f20
 **    (INTLEVEL:0 EXCM: 0 UM:1 RING:0 WOE:1 OWB:15 CALLINC:2)
 **  A0 0x800d9c1f  SP 0x3ffe5b70  A2 0x5  A3 (nil)
 **  A4 0x3ffe5b90  A5 0x50  A6 (nil)  A7 0x1
 ** SAR 0x12

Backtrace:0x400e1a07:0x3ffe5b70 0x400d9c1c:0x3ffe5b90

>>> ZEPHYR FATAL ERROR 0: CPU exception on CPU 0
Halting system
`),
  sample("old Zephyr on Xtensa", /\(StoreProhibited\); address 0x00000004, likely/, "0x40083a11, 0x80083b20", `
 ** FATAL EXCEPTION
 ** CPU 0 EXCCAUSE 29 PS 0x00060f20 PC 0x40083a11 VADDR 0x00000004
 **  A0 0x80083b20  SP 0x3ffe3d40  A2 0x00000000  A3 0x00000001
Current thread ID = 0x3ffe7db0
Faulting instruction address = 0xdeaddead
Fatal fault in ISR! Spinning...
`),
  sample("nRF5 SDK hard fault", /^HardFault: precise data bus error; address 0x000fff00$/, "0x00027a5a, 0x000279d5", `
<error> hardfault: HARD FAULT at 0x00027A5A
<error> hardfault:   R0:  0x20001800  R1:  0x000FFF00  R2:  0x00000012  R3:  0x00000003
<error> hardfault:   R12: 0x00000003  LR:  0x000279D5  PSR: 0x21000000
<error> hardfault: Cause: Data bus error (PC value stacked for the exception return points to the instruction that caused the fault).
<error> hardfault: Bus Fault Address: 0x000FFF00
`),
  sample("nRF5 SoftDevice assertion", /^the SoftDevice stopped: assertion failed$/, "", `
<error> app: SOFTDEVICE: ASSERTION FAILED
`),
  sample("Cortex-M dump that names its fault last", /^UsageFault: divide by zero/, "0x08000a10, 0x080009f3", `
r0 = 0x00000000
lr = 0x080009f3
pc = 0x08000a10
Usage fault, status follows
CFSR = 0x02000000
`),
  sample("Cortex-M dump that names no fault", /^fault: unaligned access/, "0x08000c22, 0x08000bf1", `
LR=0x08000bf1 PC=0x08000c22 xPSR=0x61000000
CFSR=0x01000000 HFSR=0x00000000
`, false),
  sample("CircuitPython safe mode", /safe mode: HardFault$/, "", `
CircuitPython core code crashed hard. Whoops!
Hard fault: memory access or instruction error.
`, false),
  sample("Rust panic in an early esp-backtrace", /^Rust panic$/, "src/flow.rs:8, 0x42000f10", `
!! A panic occured in 'src/flow.rs', at line 8, column 5

PanicInfo {
    payload: Any { .. },
    message: Some(
        no flow,
    ),
    location: Location {
        file: "src/flow.rs",
        line: 8,
        col: 5,
    },
    can_unwind: true,
}

Backtrace:

0x42000f10
`),
  sample("old Zephyr", /^usage fault: divide by zero$/, "0x00000f3a", `
***** USAGE FAULT *****
  Executing thread ID (thread): 0x20000210
  Faulting instruction address = 0xf3a
  Division by zero
Fatal fault in thread 0x20000210! Aborting.
`),
  sample("Mbed OS fault", /^HardFault: precise data bus error \(PRECISERR\); address 0x6000001c; escalated/, "0x08003a44, 0x08002f19", `
++ MbedOS Fault Handler ++

FaultType: HardFault

Context:
LR   : 08002F19
PC   : 08003A44
HFSR : 40000000
MMFSR: 00000000
BFSR : 00000082
UFSR : 00000000
BFAR : 6000001C

-- MbedOS Fault Handler --

++ MbedOS Error Info ++
Error Status: 0x80FF013D Code: 317 Module: 255
Error Message: Fault exception
Location: 0x8003A44
-- MbedOS Error Info --
`),
  sample("nRF5 SDK fault", /^fault$/, "0x0002b1f4", `
<error> app: Received a fault! id: 0x00001001, pc: 0x0002B1F4, info: 0x00000000
`),
  sample("plain Cortex-M dump", /^HardFault: precise data bus error \(PRECISERR\); address 0xdead0004; escalated/, "0x000000f2, 0x00000113", `
*** HardFault ***
R0=0x00000000 R1=0x00000063 R2=0xdead0000 R3=0xdead0000
R12=0x00000000 LR=0x00000113 PC=0x000000f2 xPSR=0x61000000
CFSR=0x00008200 HFSR=0x40000000 BFAR=0xdead0004
System halted. Press r to reboot.
`),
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

/** The text of the sample with this name. */
export function crashText(name: string): string {
  const found = CRASH_SAMPLES.find((each) => each.name === name);
  if (!found) throw new Error(`There is no crash sample named ${JSON.stringify(name)}`);
  return found.text;
}
