import type { SerialOptions } from "./serial_like.ts";

/** How long one byte takes on the wire, with its start, parity and stop bits. */
export function byteMsOf(options: SerialOptions): number {
  const { baudRate, dataBits = 8, parity = "none", stopBits = 1 } = options;
  return (1 + dataBits + (parity === "none" ? 0 : 1) + stopBits) * 1000 / baudRate;
}
