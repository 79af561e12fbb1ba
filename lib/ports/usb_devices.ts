import type { SerialPortInfo } from "../serial/serial_like.ts";

/** Vendors of USB-to-UART bridges: FTDI, Silicon Labs, WCH, Prolific. */
const BRIDGE_VENDORS = [0x0403, 0x10c4, 0x1a86, 0x067b];

/** Opening these can restart a print or a home's network. An id is `VID` or `VID:PID`. */
const NOT_BOARDS: readonly { kind: string; ids: string[]; names: RegExp }[] = [
  {
    kind: "a 3D printer",
    ids: ["2c99", "1d50:6029", "1d50:614e", "1d50:6015", "1d50:60ec", "1d50:60ee", "23c1"],
    names: /\b(?:prusa|marlin|klipper|ultimaker|creality|smoothie|3d printer)/i,
  },
  {
    kind: "a home-automation stick",
    ids: ["1cf1:0030", "0658:0200", "0451:16a8", "10c4:8a2a"],
    names:
      /zigbee|zigate|z[-_]?(?:wave|stick)|conbee|nabu casa|smlight|skyconnect|home assistant|rfxtrx|enocean/i,
  },
];

/**
 * Debug probes, and chips with their maker's or an SDK's stock ID. The Uno R3, Mega and Due are
 * missing on purpose: they also run 3D printers and CNC machines, as do ST's and Teensy's stock IDs.
 */
const DEVELOPMENT_BOARDS: Record<string, RegExp> = {
  "Adafruit": /^239a:/,
  "Arduino with native USB": /^2341:(?:80..|0069|0070|1002)/,
  "Black Magic Probe": /^1d50:6018/,
  "DAPLink and micro:bit": /^0d28:0204/,
  "Espressif USB-Serial-JTAG, USB bridge and ROM": /^303a:(?:100[12]|000[29])/,
  "J-Link": /^1366:/,
  "Microchip and Atmel debuggers": /^03eb:(?:2111|2145|2169|2175)/,
  "MicroPython": /^f055:980/,
  "NXP LPC-Link and MCU-Link": /^1fc9:(?:0090|0143)/,
  "Raspberry Pi Pico and Debug Probe": /^2e8a:000[459abc]/,
  "ST-LINK": /^0483:37(?:4[abef]|5[2347])/,
  "TI XDS110 and ICDI": /^(?:0451:bef3|1cbe:00fd)/,
  "WCH-Link": /^1a86:801[02]/,
  "Zephyr samples": /^2fe3:/,
};

export function isDevelopmentBoard(info: SerialPortInfo): boolean {
  return Object.values(DEVELOPMENT_BOARDS).some((ids) => ids.test(usbIdOf(info) ?? ""));
}

/** Opening a native USB board at this rate sends it to its bootloader. */
export const TOUCH_BAUD = 1200;

export function usbIdOf({ usbVendorId, usbProductId }: SerialPortInfo): string | undefined {
  if (usbVendorId === undefined) return undefined;
  return [usbVendorId, usbProductId ?? 0].map((id) => id.toString(16).padStart(4, "0")).join(":");
}

/** The chip itself is the USB device, so 1200 baud may send it to its bootloader. */
export function isNativeUsb(info: SerialPortInfo): boolean {
  if (/ttyACM|usbmodem/.test(info.path)) return true;
  return info.usbVendorId !== undefined && !BRIDGE_VENDORS.includes(info.usbVendorId);
}

/** What it is, if it is known to be no development board. */
export function kindIfNotBoard(info: SerialPortInfo): string | undefined {
  const id = usbIdOf(info) ?? "";
  const name = `${info.manufacturer ?? ""} ${info.product ?? ""}`;
  return NOT_BOARDS.find(({ ids, names }) =>
    ids.some((start) => id.startsWith(start)) || names.test(name)
  )?.kind;
}
