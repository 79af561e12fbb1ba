import type { SerialOptions } from "./serial_like.ts";

/** How long one byte takes on the wire, with its start, parity and stop bits. */
export function byteMsOf(options: SerialOptions): number {
  const { baudRate, dataBits = 8, parity = "none", stopBits = 1 } = options;
  return (1 + dataBits + (parity === "none" ? 0 : 1) + stopBits) * 1000 / baudRate;
}

/** Such as `8N1`. */
export function frameOf({ dataBits, parity, stopBits }: Required<SerialOptions>): string {
  return `${dataBits}${parity[0].toUpperCase()}${stopBits}`;
}

/** The rate, and the frame with any flow control, as replies and markers give them. */
export function describeOptions(options: Required<SerialOptions>): string[] {
  const { baudRate, flowControl } = options;
  const flow = flowControl === "none" ? "" : ` flow: ${flowControl}`;
  return [`baud: ${baudRate}`, frameOf(options) + flow];
}
