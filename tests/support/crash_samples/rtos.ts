import { sample } from "./sample.ts";

// deno-fmt-ignore
export const RTOS = [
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
];
