import type { SimulatedUart } from "../serial/simulated_firmware.ts";
import { Shell } from "./shell.ts";

const VERSION = "4.1.0";
const COLOURS = { inf: "\x1b[0m", wrn: "\x1b[1;33m" };

function logLine(uptimeMs: number, level: keyof typeof COLOURS, text: string): string {
  const clock = new Date(uptimeMs).toISOString().slice(11, 23);
  const micros = String(Math.floor(uptimeMs % 1 * 1000)).padStart(3, "0");
  return `[${clock},${micros}] ${COLOURS[level]}<${level}> ${text}\x1b[0m`;
}

/** A Bluetooth valve on Zephyr. */
export function zephyrFirmware(uart: SimulatedUart): (bytes: Uint8Array) => void {
  const bootedAt = performance.now();
  const uptimeMs = (): number => 20 + performance.now() - bootedAt;
  const kernel = async (subcommand: string): Promise<void> => {
    if (subcommand === "version") shell.print(`Zephyr version ${VERSION}`);
    else if (subcommand === "uptime") shell.print(`Uptime: ${Math.round(uptimeMs())} ms`);
    else if (/^reboot( cold| warm)?$/.test(subcommand)) {
      await shell.sleep(50);
      uart.restart("software");
    } else shell.print("kernel - Kernel commands", "Subcommands: reboot, uptime, version");
  };
  const shell: Shell = new Shell(uart, {
    prompt: "\x1b[1;32muart:~$ \x1b[m",
    erase: (columns) => `\x1b[${columns}D\x1b[J`,
    unknown: (name) => `\x1b[1;31m${name}: command not found\x1b[m`,
    commands: {
      kernel: { help: "Kernel commands: reboot, uptime, version", run: kernel },
      status: { help: "Show the valve's state", run: () => shell.print("valve: open, 1 peer") },
    },
  });

  shell.run(() =>
    shell.print(
      `*** Booting Zephyr OS build v${VERSION} ***`,
      logLine(4.211, "inf", "fs_nvs: 8 Sectors of 4096 bytes"),
      logLine(11.535, "inf", "bt_hci_core: HW Variant: nRF52x (0x0002)"),
      logLine(12.847, "inf", "bt_hci_core: Identity: E4:5F:01:7B:22:9D (random)"),
      logLine(19.073, "inf", "valve: advertising as PUMP-NRF"),
    )
  );
  shell.every(2000, (tick) => {
    const battery = 2980 + Math.round(12 * Math.cos(tick / 5));
    const rssi = -61 - tick * 5 % 7;
    shell.print(logLine(uptimeMs(), "inf", `valve: battery_mv=${battery} rssi=${rssi}`));
    if (tick % 12 === 4) shell.print(logLine(uptimeMs(), "wrn", "valve: slow to close, retrying"));
  });
  return (bytes) => shell.receive(bytes);
}
