import { PUMP_PROGRAM } from "./pump_program.ts";

export const MAC = "24:6f:28:3a:91:c4";
export const VERSION = "pump-controller 1.4.2 (ESP-IDF v5.3.1)";

const COLOURS = { I: 32, W: 33, E: 31 };
const STACK_POINTER = 0x3ffb8e40;
const STORE_PROHIBITED = 29;

export function idfLine(level: keyof typeof COLOURS, uptimeMs: number, text: string): string {
  return `\x1b[0;${COLOURS[level]}m${level} (${uptimeMs}) ${text}\x1b[0m`;
}

export function romBanner(bySoftware: boolean): string[] {
  // The ESP32 cannot tell its EN pin from a power cycle.
  const reason = bySoftware ? "0xc (SW_CPU_RESET)" : "0x1 (POWERON_RESET)";
  return [
    "ets Jul 29 2019 12:21:46",
    "",
    `rst:${reason},boot:0x13 (SPI_FAST_FLASH_BOOT)`,
    "configsip: 0, SPIWP:0xee",
    "mode:DIO, clock div:2",
    "load:0x3fff0030,len:7176",
    "load:0x40078000,len:15564",
    "entry 0x40080640",
  ];
}

export function bootLog(elfHash: string, ip: string): string[] {
  const entries: [number, string][] = [
    [29, "boot: ESP-IDF v5.3.1 2nd stage bootloader"],
    [33, "boot: chip revision: v3.1"],
    [187, "boot: Loaded app from partition at offset 0x10000"],
    [208, "cpu_start: cpu freq: 160000000 Hz"],
    [213, "app_init: Project name:     pump-controller"],
    [218, "app_init: App version:      1.4.2"],
    [229, `app_init: ELF file SHA256:  ${elfHash}...`],
    [301, "main_task: Calling app_main()"],
    [344, `wifi:mode : sta (${MAC})`],
    [398, `esp_netif_handlers: sta ip: ${ip}, mask: 255.255.255.0, gw: 192.168.4.1`],
    [405, "sensor: found 2 flow sensors"],
    [412, "pump: ready, type 'help' for commands"],
  ];
  return entries.map(([uptimeMs, text]) => idfLine("I", uptimeMs, text));
}

function hex(value: number): string {
  return `0x${value.toString(16).padStart(8, "0")}`;
}

function registerDump(): string[] {
  const [top, caller] = PUMP_PROGRAM;
  // ESP-IDF prints each frame 3 bytes early. A0 holds the window size in its top two bits.
  const returnAddress = 0x80000000 + (caller.stoppedAt + 3) % 0x40000000;
  const general = [returnAddress, STACK_POINTER, 0, 0x3f8ccccd, 0x3f403a1c, 2, 0x3ffb4d10, 0];
  const registers = Object.entries({
    PC: top.stoppedAt + 3,
    PS: 0x60730,
    ...Object.fromEntries(Array.from({ length: 16 }, (_, n) => [`A${n}`, general[n] ?? 0])),
    SAR: 4,
    EXCCAUSE: STORE_PROHIBITED,
    EXCVADDR: 8,
    LBEG: 0x400014fd,
    LEND: 0x4000150d,
    LCOUNT: 0xfffffffb,
  }).map(([name, value]) => `${name.padEnd(8)}: ${hex(value)}  `);
  return Array.from({ length: 6 }, (_, row) => registers.slice(row * 4, row * 4 + 4).join(""));
}

/** The panic handler's output for a store through a null pointer. */
export function guruMeditation(elfHash: string): string[] {
  const frames = PUMP_PROGRAM.map(({ stoppedAt }, depth) =>
    `${hex(stoppedAt)}:${hex(STACK_POINTER + depth * 0x20)}`
  );
  return [
    "Guru Meditation Error: Core  0 panic'ed (StoreProhibited). Exception was unhandled.",
    "",
    "Core  0 register dump:",
    ...registerDump(),
    "",
    "",
    `Backtrace: ${frames.join(" ")}`,
    "",
    "",
    `ELF file SHA256: ${elfHash}`,
    "",
    "Rebooting...",
  ];
}
