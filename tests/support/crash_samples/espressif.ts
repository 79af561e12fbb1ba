import { sample } from "./sample.ts";

// deno-fmt-ignore
export const ESPRESSIF = [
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
];
