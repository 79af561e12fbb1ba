import type { Connector } from "./connection.ts";
import type { SerialDriver } from "./serial_driver.ts";

/** One operating system's share of `SerialDriver`. It is never given a URL. */
export interface LocalPorts
  extends Omit<SerialDriver, "create" | "holderOf" | "diagnose" | "close"> {
  connector(path: string): Connector;
  holderOf?: SerialDriver["holderOf"];
  diagnose?: SerialDriver["diagnose"];
  close?(): void;
}
