import type { SerialPortInfo } from "../serial/serial_like.ts";
import { usbIdOf } from "./usb_devices.ts";

/** Cheap adapters all leave the factory with one of these. */
const STOCK_SERIAL = /^(?:0*1?|0?12345\w*|F+)$/i;

export function looksAlike(a: SerialPortInfo, b: SerialPortInfo): boolean {
  return usbIdOf(a) === usbIdOf(b) && a.serialNumber === b.serialNumber &&
    a.usbInterface === b.usbInterface;
}

/** Whether its serial number tells it from all `others`, and from any that may be plugged in. */
function isUnique(info: SerialPortInfo, others: readonly SerialPortInfo[]): boolean {
  return !STOCK_SERIAL.test(info.serialNumber ?? "") &&
    !others.some((other) => looksAlike(info, other));
}

/** Whether nothing that the listing shows tells the two apart. */
export function isSameDevice(a: SerialPortInfo, b: SerialPortInfo): boolean {
  return looksAlike(a, b) && a.location === b.location;
}

/**
 * The listed port that is this USB device again, given the other boards in the registry.
 * A twin is known by its socket, and where that cannot be told there is no answer.
 */
export function findAgain(
  info: SerialPortInfo,
  unclaimed: readonly SerialPortInfo[],
  others: { open: readonly SerialPortInfo[]; away: readonly SerialPortInfo[] },
): SerialPortInfo | "ambiguous" | undefined {
  const alike = unclaimed.filter((port) => looksAlike(info, port));
  if (alike.length === 0) return undefined;
  if (alike.length === 1 && isUnique(info, [...others.open, ...others.away])) return alike[0];
  if (info.location !== undefined) return alike.find((port) => port.location === info.location);
  const hasTwin = alike.length > 1 || others.away.some((other) => looksAlike(info, other));
  return hasTwin ? "ambiguous" : alike[0];
}

/** Names a USB port from run to run: by its serial number if that is its own, else by its socket. */
export function deviceNameOf(info: SerialPortInfo, others: readonly SerialPortInfo[]): string {
  const place = isUnique(info, others) ? [] : ["at", info.location ?? info.path];
  return ["usb", usbIdOf(info), info.serialNumber, info.usbInterface, ...place]
    .filter(Boolean).join("-");
}

/** Names a port's stored logs: by the device where it can be told from all others, else by path. */
export function storageNameOf(info: SerialPortInfo, others: readonly SerialPortInfo[]): string {
  if (isUnique(info, others)) return deviceNameOf(info, others);
  // Windows lets no folder have these names.
  return /^COM\d$/.test(info.path) ? `port-${info.path}` : info.path;
}

/** The name that version 0.1 gave those logs, if it was another: on macOS it knew no interfaces. */
export function formerStorageNameOf(
  info: SerialPortInfo,
  others: readonly SerialPortInfo[],
  node: string,
): string | undefined {
  if (!/\/cu\.[^/]+$/.test(node)) return undefined;
  const blind = (port: SerialPortInfo): SerialPortInfo => ({ ...port, usbInterface: undefined });
  const name = storageNameOf(blind(info), others.map(blind));
  return name === storageNameOf(info, others) ? undefined : name;
}
