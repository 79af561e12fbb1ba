import { escapeControls } from "../../common/text.ts";
import type { Addon, AddonPortInfo } from "../addon.ts";
import type { SerialPortInfo } from "../serial_like.ts";
import type { Kernel32 } from "./kernel32.ts";

/** A listing walks the whole device tree, so callers close together share one. */
const FRESH_MS = 200;
/** A new port has its name a moment before the device tree has its details. */
const SETTLE_MS = 3000;
/** In a longer time without a look, another device may have come under the same name. */
const UNWATCHED_MS = 5000;
const NAMES_BYTES = 256 * 1024;
/** `MI_02` in a device ID, or the channel letter that FTDI's driver adds to a serial number. */
const INTERFACE = /&MI_([\dA-F]{2})|^FTDIBUS\\.*\+\w*([A-D])\\/i;

/**
 * The addon's listing leaks memory at every call, and ports are scanned each second. So it is asked
 * only around a change of the `COMn` names, which are cheap to read.
 */
export function windowsListing(
  kernel: () => Kernel32,
  loadAddon: () => Promise<Addon>,
  now: () => number = () => performance.now(),
): () => Promise<SerialPortInfo[]> {
  let scratch: Uint8Array<ArrayBuffer> | undefined;
  let names: string | undefined;
  let latest: Promise<AddonPortInfo[]> | undefined;
  let [lookedAt, listedAt, settledAt] = [-Infinity, -Infinity, -Infinity];
  return async () => {
    const addon = await loadAddon();
    const present = portNames(kernel(), scratch ??= new Uint8Array(NAMES_BYTES));
    const hasChanged = present !== names;
    if (hasChanged || present === undefined) settledAt = now() + SETTLE_MS;
    const mayBeOld = listedAt < settledAt || now() - lookedAt > UNWATCHED_MS;
    if (!latest || hasChanged || (mayBeOld && now() - listedAt >= FRESH_MS)) {
      listedAt = now();
      latest = addon.list();
      latest.catch(() => latest = undefined);
    }
    [names, lookedAt] = [present, now()];
    const ports = (await latest).map(portInfo);
    return [...new Map(ports.map((port) => [port.path, port])).values()];
  };
}

/** Undefined if Windows does not tell. */
function portNames(kernel: Kernel32, scratch: Uint8Array<ArrayBuffer>): string | undefined {
  const size = kernel.QueryDosDeviceA(null, scratch, scratch.length);
  if (size === 0) return undefined;
  return new TextDecoder().decode(scratch.subarray(0, size)).split("\0")
    .filter((name) => /^COM\d+$/i.test(name)).sort().join();
}

function portInfo(port: AddonPortInfo & { friendlyName?: string }): SerialPortInfo {
  const id = (hex?: string): number | undefined => hex ? parseInt(hex, 16) : undefined;
  const text = (value?: string): string | undefined => value ? escapeControls(value) : undefined;
  const [, number, letter] = INTERFACE.exec(port.pnpId ?? "") ?? [];
  return {
    path: port.path.toUpperCase(),
    usbVendorId: id(port.vendorId),
    usbProductId: id(port.productId),
    serialNumber: text(port.serialNumber),
    manufacturer: text(port.manufacturer),
    product: text(port.friendlyName?.replace(/ \(COM\d+\)$/, "")),
    location: text(port.locationId),
    usbInterface: number ?? letter,
  };
}
