import type { SimulatedFirmware, SimulatedUart } from "../serial/simulated_firmware.ts";

interface Station {
  name: string;
  rloc: string;
  /** The strength of its link to the router, in dBm. */
  rssi: number;
}

const SENSOR: Station = { name: "mesh-a", rloc: "0400", rssi: -52 };
const ROUTER: Station = { name: "mesh-b", rloc: "0800", rssi: 0 };
const GATEWAY: Station = { name: "mesh-c", rloc: "0c00", rssi: -81 };
const STATIONS = [SENSOR, ROUTER, GATEWAY];

const FIRST_SEND_MS = 700;
const SENSOR_PERIOD_MS = 3000;
const GATEWAY_PERIOD_MS = 7000;
const AIRTIME_MS = 15;

export const MESH_PORTS: { path: string; alias: string }[] = STATIONS.map(({ name }) => ({
  path: `sim://${name}`,
  alias: name.toUpperCase(),
}));

/** Three OpenThread nodes in a row: the two ends reach each other only through the router. */
export function createMesh(): Record<string, SimulatedFirmware> {
  const radio = new Radio();
  const firmware = (station: Station): SimulatedFirmware => (uart) => {
    radio.attach(station, uart);
    if (station === SENSOR) repeat(uart, SENSOR_PERIOD_MS, () => radio.send(SENSOR, GATEWAY));
    if (station === GATEWAY) repeat(uart, GATEWAY_PERIOD_MS, () => radio.send(GATEWAY, SENSOR));
    return () => {};
  };
  return Object.fromEntries(STATIONS.map((station) => [station.name, firmware(station)]));
}

function repeat(uart: SimulatedUart, periodMs: number, action: () => void): void {
  const tick = (): void => {
    action();
    timer = setTimeout(tick, periodMs);
  };
  let timer = setTimeout(tick, FIRST_SEND_MS);
  uart.signal.addEventListener("abort", () => clearTimeout(timer), { once: true });
}

class Radio {
  readonly #powered = new Map<Station, { uart: SimulatedUart; bootTime: number }>();
  #sent = 0;

  attach(station: Station, uart: SimulatedUart): void {
    this.#powered.set(station, { uart, bootTime: performance.now() });
    this.#log(station, 0, "Mle-----------", [
      `RLOC16 fffe -> ${station.rloc}`,
      "Role detached -> router",
    ]);
  }

  send(source: Station, target: Station): void {
    const count = ++this.#sent;
    const checksum = (count * 40503 % 0x10000).toString(16).padStart(4, "0");
    const datagram = `IPv6 UDP msg, len:60, chksum:${checksum}, ecn:no`;
    const route = `msrc:0x${source.rloc}, mdst:0x${target.rloc}`;
    const rss = (end: Station): string => `rss:${end.rssi + count * 5 % 7 - 3}.0`;
    const addresses = [
      `    src:[fd00:db8:0:0:0:ff:fe00:${source.rloc.slice(1)}]:49152`,
      `    dst:[fd00:db8:0:0:0:ff:fe00:${target.rloc.slice(1)}]:1234`,
    ];
    const log = (station: Station, hop: number, ...lines: string[]): void =>
      this.#log(station, hop * AIRTIME_MS, "MeshForwarder-", [...lines, ...addresses]);

    const firstHop = `${datagram}, to:0x${ROUTER.rloc}, sec:yes`;
    if (!this.#isOn(ROUTER) || count % 17 === 0) {
      return log(source, 0, `Failed to send ${firstHop}, error:NoAck, prio:normal`);
    }
    log(source, 0, `Sent ${firstHop}, prio:normal`);
    log(
      ROUTER,
      1,
      `Received mesh frame, len:40, from:0x${source.rloc}, ${route}, hops:4, ${rss(source)}`,
      `    IPv6 UDP msg, chksum:${checksum}, ecn:no, prio:normal`,
    );
    this.#log(ROUTER, AIRTIME_MS, "MeshForwarder-", [
      `Sent mesh frame, len:40, to:0x${target.rloc}, ${route}, hops:3`,
    ]);
    // The gateway's link is the weak one.
    if (target === GATEWAY && count % 5 === 3) return;
    log(target, 2, `Received ${datagram}, from:0x${source.rloc}, sec:yes, ${rss(target)}`);
  }

  #isOn(station: Station): boolean {
    return this.#powered.get(station)?.uart.signal.aborted === false;
  }

  #log(station: Station, laterMs: number, region: string, lines: string[]): void {
    if (!this.#isOn(station)) return;
    const { uart, bootTime } = this.#powered.get(station)!;
    const uptime = Math.round(performance.now() - bootTime) + laterMs;
    uart.print(lines.map((line) => `I(${uptime}) OPENTHREAD:[I] ${region}: ${line}\r\n`).join(""));
  }
}
