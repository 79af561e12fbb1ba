import { basename } from "node:path/posix";
import { nameHolders } from "../open_errors.ts";
import type { SystemFiles } from "../system_files.ts";
import { explainDenied } from "./device_nodes.ts";
import { findHolders, processIds, processName } from "./holders.ts";
import type { LinuxFiles } from "./libc_files.ts";
import { listSysfsPorts, readAttribute } from "./sysfs_ports.ts";

const USB_DEVICES = "/sys/bus/usb/devices";

/** Adapters that should always yield a tty, by USB ID. */
const SERIAL_ADAPTERS: Record<string, { chip: string; driver: string }> = {
  "1a86:7523": { chip: "CH340", driver: "ch341" },
  "1a86:5523": { chip: "CH341", driver: "ch341" },
  "1a86:55d4": { chip: "CH9102", driver: "cdc_acm" },
  "10c4:ea60": { chip: "CP210x", driver: "cp210x" },
  "10c4:ea70": { chip: "CP2105", driver: "cp210x" },
  "0403:6001": { chip: "FT232R", driver: "ftdi_sio" },
  "0403:6015": { chip: "FT231X", driver: "ftdi_sio" },
  "067b:2303": { chip: "PL2303", driver: "pl2303" },
};

/** One sentence for each thing in the way of a port, or of any port. Changes nothing. */
export async function diagnoseLinux(files: LinuxFiles, path?: string): Promise<string[]> {
  const running = new Set(processIds(files).map((pid) => processName(files, pid)));
  const usbPorts = listSysfsPorts(files).filter((port) => port.location);
  const asked = path === undefined ? usbPorts.map((port) => port.path) : [path];
  const present = asked.filter((port) => files.status(port) !== undefined);
  const findings: string[] = [];
  const nodes = present.map((port) => files.realPath(port) ?? port);
  // Asked together, they share one walk through /proc.
  const holders = await Promise.all(nodes.map((node) => findHolders(files, node)));
  for (const [index, port] of present.entries()) {
    if (!files.mayReadAndWrite(port)) findings.push(explainDenied(files, port));
    const others = holders[index]
      .filter(({ pid, locks, isFarEnd }) => pid !== Deno.pid && (locks || !isFarEnd));
    if (others.length > 0) {
      findings.push(`${port} is open in ${nameHolders(others)}, which can take its bytes.`);
    }
    if (running.has("ModemManager") && isProbedAsModem(files, nodes[index])) {
      findings.push(
        `ModemManager is running, and may hold ${port} and send it AT commands after plug-in. ` +
          `Add a udev rule with ENV{ID_MM_DEVICE_IGNORE}="1" for the board.`,
      );
    }
  }
  if (path !== undefined && present.length > 0) return findings;
  const working = new Set(usbPorts.map((port) => port.location));
  const portless = files.list(USB_DEVICES).filter((location) => !working.has(location));
  return [
    ...findings,
    ...portless.flatMap((location) => explainPortless(files, location, running)),
  ];
}

function isProbedAsModem(files: SystemFiles, node: string): boolean {
  if (!node.startsWith("/dev/ttyACM")) return false;
  const number = readAttribute(files, `/sys/class/tty/${basename(node)}`, "dev");
  return !/^E:ID_MM_(DEVICE|PORT)_IGNORE=1$/m.test(
    files.readText(`/run/udev/data/c${number}`) ?? "",
  );
}

function explainPortless(files: SystemFiles, location: string, running: Set<string>): string[] {
  const folder = `${USB_DEVICES}/${location}`;
  const id = ["idVendor", "idProduct"].map((name) => readAttribute(files, folder, name)).join(":");
  const adapter = SERIAL_ADAPTERS[id];
  if (!adapter) return [];
  const start =
    `A ${adapter.chip} adapter (${id}) is plugged in at USB ${location} but has no port`;
  const hasBrltty = running.has("brltty") ||
    files.list("/usr/lib/udev/rules.d").some((name) => name.includes("brltty"));
  return [
    hasBrltty
      ? `${start}: brltty takes such adapters for braille displays. If you use none, remove it ` +
        `("sudo apt remove brltty") and plug the board in again.`
      : `${start}. Load its driver ("sudo modprobe ${adapter.driver}") and look at "dmesg".`,
  ];
}
