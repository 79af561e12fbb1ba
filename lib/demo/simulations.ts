import type { Firmware } from "../firmware/firmware.ts";
import { parseFirmware } from "../firmware/parse_firmware.ts";
import type { SimulatedFirmware } from "../serial/simulated_firmware.ts";
import { esp32Firmware } from "./esp32.ts";
import { createMesh, MESH_PORTS } from "./mesh.ts";
import { programImage } from "./program_image.ts";
import { PUMP_PROGRAM } from "./pump_program.ts";
import { zephyrFirmware } from "./zephyr.ts";

/** The boards that `--demo` adds. */
export const DEMO_PORTS: { path: string; alias: string }[] = [
  { path: "sim://esp32", alias: "PUMP-ESP" },
  { path: "sim://zephyr", alias: "PUMP-NRF" },
  ...MESH_PORTS,
];

/** The firmware behind each `sim://NAME`. */
export class Simulations {
  readonly #pumpSymbols = parseFirmware(programImage(PUMP_PROGRAM));
  readonly #boards = new Map<string, SimulatedFirmware>(Object.entries<SimulatedFirmware>({
    esp32: esp32Firmware(this.#pumpSymbols.sha256()),
    zephyr: zephyrFirmware,
    loopback: (uart) => (bytes) => uart.print(bytes.slice()),
    ...createMesh(),
  }));

  firmware(name: string): SimulatedFirmware {
    const firmware = this.#boards.get(name);
    if (firmware) return firmware;
    const paths = [...this.#boards.keys()].map((known) => `sim://${known}`).join(", ");
    throw new Error(`No simulated board is named ${JSON.stringify(name)}. Use one of ${paths}.`);
  }

  /** What the board's ELF file holds, if it has one. */
  symbols(name: string): Firmware | undefined {
    return name === "esp32" ? this.#pumpSymbols : undefined;
  }
}
