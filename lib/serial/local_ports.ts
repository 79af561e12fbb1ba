import type { Connector } from "./connection.ts";
import type { SerialHost } from "./serial_driver.ts";

/** One operating system's share of `SerialHost`. It is never given a URL. */
export interface LocalPorts extends Omit<SerialHost, "create" | "holderOf" | "diagnose" | "close"> {
  connector(path: string): Connector;
  holderOf?: SerialHost["holderOf"];
  diagnose?: SerialHost["diagnose"];
  close?(): void;
}
