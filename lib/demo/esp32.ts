import type { SimulatedFirmware, SimulatedUart } from "../serial/simulated_firmware.ts";
import { bootLog, guruMeditation, idfLine, MAC, romBanner, VERSION } from "./esp32_text.ts";
import { Shell } from "./shell.ts";

const IP = "192.168.4.23";
const MAX_SPAM = 1_000_000;
const SPAM_BATCH = 2000;
const BOOT_MS = 412;

/** A pump controller on ESP-IDF. `elfHash` is the SHA-256 of the file it claims to be built from. */
export function esp32Firmware(elfHash: string): SimulatedFirmware {
  return (uart, cause) => {
    const pump = new PumpController(uart, elfHash.slice(0, 16));
    pump.boot(cause);
    return (bytes) => pump.shell.receive(bytes);
  };
}

function readings(tick: number): string {
  const temp = 21.5 + 1.2 * Math.sin(tick / 9) + 0.1 * Math.sin(tick * 2.3);
  const flow = 3.2 + 0.4 * Math.sin(tick / 4) + 0.1 * Math.sin(tick * 1.7);
  return `temp=${temp.toFixed(1)} flow=${flow.toFixed(1)}`;
}

class PumpController {
  readonly shell: Shell;
  readonly #uart: SimulatedUart;
  readonly #elfHash: string;
  readonly #bootedAt = performance.now();
  #tick = 0;

  constructor(uart: SimulatedUart, elfHash: string) {
    this.#uart = uart;
    this.#elfHash = elfHash;
    this.shell = new Shell(uart, {
      prompt: "pump> ",
      erase: () => "\r\x1b[K",
      unknown: () => "Unrecognized command",
      commands: {
        status: { help: "Show the pump's state", run: () => this.#status() },
        version: { help: "Show the firmware version", run: () => this.shell.print(VERSION) },
        spam: { help: "spam N: print N log lines at once", run: (count) => this.#spam(count) },
        reboot: { help: "Restart the chip", run: () => this.#restart() },
        crash: { help: "Calibrate a sensor that is not there", run: () => this.#crash() },
      },
    });
  }

  boot(cause: string): void {
    this.shell.run(() =>
      this.shell.print(...romBanner(cause === "software"), ...bootLog(this.#elfHash, IP))
    );
    this.shell.every(1000, (tick) => this.#report(tick));
  }

  get #uptimeMs(): number {
    return BOOT_MS + Math.round(performance.now() - this.#bootedAt);
  }

  #log(level: "I" | "W" | "E", text: string): void {
    this.shell.print(idfLine(level, this.#uptimeMs, text));
  }

  #report(tick: number): void {
    this.#tick = tick;
    this.#log("I", `pump: ${readings(tick)}`);
    if (tick % 10 === 3) {
      const state = { pump: "on", rpm: 1440 + tick % 17, valve: { open: true }, errors: [] };
      this.#log("I", `mqtt: publish ${JSON.stringify(state)}`);
    }
    if (tick % 15 === 5) this.#log("W", `pump: inlet pressure low (${88 - tick % 7} kPa)`);
    if (tick % 30 === 8) this.#log("I", "ota: no update at https://updates.example.com/pump.json");
  }

  #status(): void {
    this.shell.print(
      `pump: running, ${readings(this.#tick)}`,
      `wifi: connected, ip ${IP}, mac ${MAC}`,
      `uptime: ${Math.floor(this.#uptimeMs / 1000)} s, free heap: 214360 bytes`,
    );
  }

  async #spam(argument: string): Promise<void> {
    const count = Number(argument);
    if (!/^\d+$/.test(argument) || count > MAX_SPAM) {
      return this.shell.print(`usage: spam N, with N up to ${MAX_SPAM}`);
    }
    for (let done = 0; done < count; done += SPAM_BATCH) {
      const uptime = this.#uptimeMs;
      const sample = (number: number): string =>
        idfLine("I", uptime, `adc: sample=${number} raw=${1800 + number * 37 % 400}`);
      const length = Math.min(SPAM_BATCH, count - done);
      this.shell.print(...Array.from({ length }, (_, index) => sample(done + index + 1)));
      await this.shell.sleep(0);
    }
  }

  async #crash(): Promise<void> {
    this.#log("I", "pump: calibrating flow sensor 2");
    this.#log("E", "sensor: no sensor on channel 2");
    this.shell.print(...guruMeditation(this.#elfHash));
    await this.#restart();
  }

  async #restart(): Promise<void> {
    await this.shell.sleep(50);
    this.#uart.restart("software");
  }
}
