import assert from "node:assert/strict";
import { findCrashes } from "../../../lib/analysis/crashes/find_crashes.ts";
import { levelOf } from "../../../lib/analysis/levels.ts";
import { crashText } from "../../support/crash_samples.ts";
import { FedTimeline } from "../fed_timeline.ts";

const read = (name) => Deno.readTextFileSync(new URL(`logs/${name}.txt`, import.meta.url));

/** Whether it is fatal, the cause, the board's words and the frames, in one line. */
function summaryOf({ fatal, cause, message, frames }) {
  const places = frames.map(({ address, function: name, file, line }) =>
    address ?? (line ? `${name ?? file}:${line}` : name)
  );
  return `${fatal ? "fatal" : "not fatal"} ${cause} | ${message} | ${places.join(" ")}`.trim();
}

function assertOneCrash(text, expected) {
  const crashes = findCrashes(text).map(summaryOf);
  assert.equal(crashes.length, 1, `${text} gave ${crashes.join("\n")}`);
  assert.match(crashes[0], expected);
}

// Invented logs in real formats. The right answers are model-labelled.
// deno-fmt-ignore
const LOGS = {
  "firmware/twdt-blames-idle": /^not fatal task watchdog(?!.*IDLE).*CPU 0: valve_poll \|$/,
  "firmware/esp-system-abort": /^fatal abort .*\| pump table is empty \| 0x40375b12 /,
  "firmware/rtthread-fault-after-table": /^fatal HardFault: precise .*0x00000024, likely a null.*meter \| 0x08004c1e 0x08004bd3$/,
  "firmware/zephyr-invpc-detail": /^fatal usage fault: .*INVPC.*\(imu\) \| 0x00011d02 0x00011c47$/,
  "firmware/cmbacktrace": /^fatal UsageFault: divide by zero.*heater.* \| 0x08003a9c 0x08003b54 0x08001f20$/,
  "firmware/tfm-securefault": /^fatal SecureFault: .*AUVIOL.*0x00000014, likely a null.* \| 0x00031b06 0x00031a4f$/,
  "firmware/nuttx-rows": /^fatal HardFault.*baro \| 0x08011b40 0x08011a2b$/,
  "firmware/pico-panic": /^fatal panic \| .*No DMA channels are available \|$/,
  "firmware/riot-panic": /^fatal kernel panic: MemManage/,
  "firmware/bouffalo-exception": /^fatal .*Load access fault.*0x00000020, likely a null.* \| 0x2300c41a$/,
  "firmware/cortexm-lowercase-name": /^fatal BusFault .* \| 0x08002d0a 0x08002c71$/,
  "linux/uboot-reloc-outside": /^fatal .*data abort.* \| 0x402001a4 0x40200110$/,
  "linux/mips-epc-ra": /oops.*0x0000002c.* \| relay_latch\+0x28\/0x70 \S+ relay_write\+0x50\/0xc4 \S+$/,
  "linux/linux-other-oops": /^not fatal kernel oops: unaligned access.* \| relay_latch/,
  "linux/panic-bystander-cpu": /^fatal kernel panic \| .* \|$/,
  "linux/tfa-el3": /^fatal .*data abort.*0x01f03400.* \| 0x00046b84 0x00046a10$/,
  "linux/linux-oom": /^not fatal out of memory.*\(camd\)/,
  "linux/linux-stall": /^not fatal RCU stall.*cpu 1 \| gate_spin/,
};

for (const [name, expected] of Object.entries(LOGS)) {
  Deno.test(`${name}: one crash, with its reason and frames, also with timestamps`, () => {
    assertOneCrash(read(name), expected);
    assertOneCrash(read(name).replace(/^/gm, "12:04:59.123 -> "), expected);
  });
}

Deno.test("Other systems' banners count once, and their levels are read", () => {
  const expected = {
    "linux/uboot-err-serial": [1, 0, 0],
    "firmware/rtthread-fault-after-table": [1, 0, 0],
    "firmware/tfm-securefault": [1, 1, 0],
    "firmware/riot-panic": [1, 2, 0],
    "firmware/openthread-note-level": [0, 0, 1],
    "firmware/rtthread-levels": [0, 1, 1],
    "firmware/grbl-alarm-reboot": [2, 1, 0],
  };
  for (const [name, counts] of Object.entries(expected)) {
    const levels = Object.groupBy(read(name).split("\n"), (line) => levelOf(line) ?? "none");
    const { boots } = new FedTimeline().print(read(name));
    assert.deepEqual(
      [boots, levels.error, levels.warning].map((it) => it?.length ?? 0),
      counts,
      name,
    );
  }
});

// deno-fmt-ignore
const UNKNOWN = [
  ["ASSERT! Line 960, file rtos/queue.c", /^fatal assertion failed .* \| rtos\/queue.c:960$/],
  ["Exception at address 0x08001234", /^fatal .* \| 0x08001234$/],
  ["HardFault at 0x08001234", /^fatal .*HardFault.* \| 0x08001234$/],
  ["Exception at 0x20000004\nPC=0x08001234", / \| 0x08001234$/],
  ["Fault at address 0x20000004", /^fatal .*0x20000004 \|$/],
  ["UNDEFINED INSTRUCTION\npc=0x80001234 lr=0x80001111", /^fatal .*0x80001234 0x80001111$/],
  ["Malloc failed!", /^not fatal out of memory/],
  ["Malloc failed!\nSystem halted", /^fatal out of memory/],
  ["vApplicationMallocFailedHook", /^fatal out of memory/],
  ["CrashReport:\n  A problem occurred at (system time) 0:0:2\n  Code was executing from address 0x1A2\n  CFSR: 82\n\t(DACCVIOL) Data Access Violation\n\t(MMARVALID) Accessed Address: 0x0 (nullptr)", /^not fatal .*DACCVIOL.*null pointer.* \| 0x000001a2$/],
  ["    Assertion failed at src/main.c:20: test_rate: (rate is false)", /^not fatal .*main.c:20$/],
  ["Assertion failed: (a=1) == (b=2), file Test.ino, line 12.", /^not fatal .*Test.ino:12$/],
  ["Reset reason: stack overflow", /^not fatal stack overflow/],
  ["Last crash: assert failed at main.c:12", /^not fatal .*main.c:12$/],
  ["=== Previous crash ===\nHardFault\nPC=0x08001234 LR=0x08001111", /^not fatal HardFault.*0x08001234/],
  ["Reset reason: power-on\nHardFault\nPC=0x08001234", /^fatal HardFault/],
  ["Stack overflow in cli", /^fatal stack overflow \| Stack overflow in cli/],
  ["thread:tshell stack overflow", /^fatal stack overflow/],
  ["vApplicationStackOverflowHook: net", /^fatal stack overflow/],
  ["Wrong parameters value: file Src/main.c on line 120", /^fatal assert.* \| Src\/main.c:120$/],
  ["(n > 0) assertion failed at function:rt_sem_take, line number:412", /rt_sem_take:412$/],
  ["mbed assertation failed: ret, file: C:\\fw\\log.cpp, line 150", /C:\\fw\\log.cpp:150$/],
  ["configASSERT tasks.c 2110", /tasks.c:2110$/],
  ["[ERROR] Assert (len < 64) in ../ble/gatt.c(88)", /\.\.\/ble\/gatt.c:88$/],
  ["pump.c:31: assertion 'rate' failed", /^fatal .*pump.c:31$/],
  ["camd: main.c:9: main: Assertion `fd > 0' failed.", /^not fatal .*main.c:9$/],
  ["_assert: Assertion failed user panic: at file: :0 task: backtrace 0x400f0724\nup_dump_register: PC: 400f0754\nsched_dumpstack: backtrace| 2: 0x400ef738 0x400f0754 0x400e2fcc\ndump_tasks: PID\nsched_dumpstack: backtrace| 0: 0x400e12bb", /\| 0x400f0754 0x400e2fcc$/],
  ["000120 Assert @ 0xa8cb", /0x0000a8cb$/],
  ["data abort\nCurrent regs:\nsp :0x00401000 lr :0x0002a111 pc :0x0002a200", /^fatal .*0x0002a200 0x0002a111$/],
  ["E (100) app: FATAL exception, trace:\nE (100) app:   0x400d1234\nE (100) app:   0x400d1300", /0x400d1234 0x400d1300$/],
  ["MPU violation in task net\n  pc=0x00012340 lr=0x00012001", /0x00012340 0x00012001$/],
  ["camd[412]: unhandled level 2 translation fault (11) at 0x0\npc : 0000000000400500", /^not fatal .*0x00400500$/],
  ['assertion "n" failed: file "main.c", line 12, function: main', /^fatal assert.*main.c:12$/],
  ["PANIC: heap is exhausted", /^fatal .*heap is exhausted/],
  ["Fatal error at motor.c:77", /^fatal .*motor.c:77$/],
  ["[CRASH][rfid] bad state\n  heap free: 1200\nSystem halted.", /^fatal .*bad state/],
  ["Unhandled trap: mcause=0x7 mepc=0x80000124 mtval=0x0\nra=0x80000300", /Store access.*null.*0x80000124 0x80000300$/],
  ["!!! CRASH !!!\nReason: motor stalled\nTask: drive\nPC=0800a1c4 LR=0800a0ff", /motor stalled … Task: drive \| 0x0800a1c4 0x0800a0ff$/],
  ["pc: 0x00012f00\nlr: 0x00012e11\nData abort in supervisor mode", /^fatal .*0x00012f00 0x00012e11$/],
  ["FATAL: no buffers\nCall stack:\n  0x08001234\n  0x08002001\n  0x08000455", /no buffers \| 0x08001234 0x08002001 0x08000455$/],
  ["exception 3\nbacktrace: 0x1a2c 0x1b31", /0x00001a2c 0x00001b31$/],
  ["Kernel crashed\n#0 0x08001234\n#1 0x08002001", /0x08001234 0x08002001$/],
  ["Unhandled interrupt (3), exception sp 0x20001f80\n r0:0x00000000  r1:0x00000001\nr12:0x00000000  lr:0x00008a11  pc:0x00008b20 psr:0x61000000", /0x00008b20 0x00008a11$/],
  ["ASSERT motor.c:12\nabort() was called at PC 0x400d3311 on core 0", /^fatal assertion failed .*motor.c:12 0x400d3311$/],
  ["INFO: task sync:412 blocked for more than 120 seconds.\nCall trace:\n io_schedule+0x1c/0x40", /^not fatal hung task.*io_schedule/],
  ["watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [camd:412]", /^not fatal lockup/],
  ["Context before hardfault:\n   lr: 0x08000a11\n   pc: 0x08000b20\n*** RIOT kernel panic:\nHARD FAULT HANDLER", /^fatal HardFault.*0x08000b20 0x08000a11$/],
  ["riscv_exception: EXCEPTION: Store/AMO access fault. MCAUSE: 00000007, EPC: 8020cc90, MTVAL: 00000000\nriscv_fault_handler: PANIC!!! Exception = 00000007\ndump_assert_info: Assertion failed panic: at file: common/riscv_exception.c:135 task: idle\nup_dump_register: SP: 80606700 RA: 8020cc10", /Store access.*idle \| 0x8020cc90 0x8020cc10$/],
];

Deno.test("A crash in no known format is read, and keeps the board's own words", () => {
  for (const [text, expected] of UNKNOWN) assertOneCrash(`tick 1\n${text}\n`, expected);
});

Deno.test("A loose fault word neither splits a known dump nor hides the next one", () => {
  const dump = crashText("Zephyr bus fault");
  assertOneCrash(`injecting a fault now\n${dump}`, /^fatal bus fault: precise/);
  assertOneCrash(dump.replace("\n", "\nmotor: fault cleared, exception 2\n"), /0x0001a310/);
});

Deno.test("The rows of a help text are no crash, but a crash while it prints is one", () => {
  const help = () =>
    new FedTimeline().mark("[TX] help\\r").print("  hardfault\nso - stack overflow");
  assert.deepEqual(help().silence().crashes, []);
  assert.equal(help().print("Stack overflow in cli").silence().crashes.length, 1);
});

Deno.test("Ordinary logs that use the same words hold no crash", () => {
  const texts = [
    "motor fault: overcurrent\nstatus: 0x00000004",
    "fault handler installed at 0x08000400\npc: 0x08000100",
    "last reset was a fault at pc=0x08000100",
    "no fault, PC: 0x08000100",
    "I (10) app: exception demo, pc=0x400d1234",
    "using default config\nentry pc=0x08000100",
    "exception in the rule for PC: 2",
    "crash log is empty\nheap 0x20001000",
    "FATAL: no config file",
    "Stack overflow detection enabled",
    "stack overflow check: on",
    "Stack overflow: 0",
    "see https://stackoverflow.com/q/1",
    "main.c:12: assert(n > 0);",
    "main.c:12:  ASSERT(n > 0)",
    "main.c:3:10: fatal error: pump.h: No such file or directory",
    "assert passed at test_pump.c:40",
    "deassert reset in phy.c:120",
    "asserting CS at spi.c:88",
    "W (12) pump: assert skipped at pump.c:12",
    "-rw-r--r-- 1 root root assert.h 4562",
    "panic: 0",
    "panic: trigger a kernel panic",
    "Press s to trigger a stack overflow",
    "overflow - cause a stack overflow",
    "6) Stack overflow",
    "[gpio.c:33] Assert CS",
    "[ERR] modem.c:88: failed to assert DTR",
    "Fault status: 0x00000000\nPC: 0x08001234",
    "driver fault: 0x00000400\n0x00000001 0x00000002 0x00000003",
    "flash write fault at address 0x08004000",
    "FATAL: no sensor at sensor.c:40, retrying",
    "CRC check failed in ota.c:12",
    "0x40085152: __assert_func at assert.c:85",
    "0x08000410: assert_failed at main.c:120",
    "[    1.200000] Exception stack(0xc0801f40 to 0xc0801f88)\n[    1.200100] 1f40: 00000000 c0801f90",
    "[    0.400000] pcieport 0000:00:00.0: AER: enabled with IRQ 40, fatal errors reported\n[    0.400100] pci 0000:01:00.0: BAR 0: assigned [mem 0x600000000-0x600000fff]",
    "Boot HART MEDELEG         : 0x000000000000b109\nDomain0 Next Address      : 0x0000000080200000",
    "Saved PC:0x40380a12\nSPIWP:0xee\nload:0x3fcd5810,len:0x438",
  ];
  for (const text of texts) {
    assert.deepEqual(findCrashes(`${text}\nnext\n`).map(summaryOf), [], text);
  }
});
