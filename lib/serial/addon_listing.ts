import { escapeControls } from "../common/text.ts";
import type { Addon, AddonPortInfo } from "./addon.ts";
import type { SerialPortInfo } from "./serial_like.ts";

/** A listing walks the OS's whole device tree, so callers close together share one. */
const FRESH_MS = 200;
/** `MI_02` in a Windows device ID, or the channel letter that FTDI's driver adds to a serial. */
const WINDOWS_INTERFACE = /&MI_([\dA-F]{2})|^FTDIBUS\\.*\+\w*([A-D])\\/i;

/** The listing of macOS and Windows. */
export function addonListing(
  loadAddon: () => Promise<Addon>,
  normalize: (path: string) => string,
): () => Promise<SerialPortInfo[]> {
  let latest: Promise<AddonPortInfo[]>;
  let staleAt = 0;
  return async () => {
    if (performance.now() >= staleAt) {
      staleAt = Infinity;
      latest = loadAddon().then((addon) => addon.list())
        .finally(() => staleAt = performance.now() + FRESH_MS);
    }
    const ports = (await latest).map((port) => portInfo(port, normalize(port.path)));
    return [...new Map(ports.map((port) => [port.path, port])).values()];
  };
}

function portInfo(port: AddonPortInfo & { friendlyName?: string }, path: string): SerialPortInfo {
  const id = (hex?: string): number | undefined => hex ? parseInt(hex, 16) : undefined;
  const text = (value?: string): string | undefined => value ? escapeControls(value) : undefined;
  const [, number, letter] = WINDOWS_INTERFACE.exec(port.pnpId ?? "") ?? [];
  return {
    path,
    usbVendorId: id(port.vendorId),
    usbProductId: id(port.productId),
    serialNumber: text(port.serialNumber),
    manufacturer: text(port.manufacturer),
    product: text(port.friendlyName?.replace(/ \(COM\d+\)$/, "")),
    location: text(port.locationId),
    usbInterface: number ?? letter,
  };
}
