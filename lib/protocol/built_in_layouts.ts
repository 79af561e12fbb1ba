import modbusRtu from "./layouts/modbus_rtu.yaml" with { type: "text" };
import pms5003 from "./layouts/pms5003.yaml" with { type: "text" };
import ubx from "./layouts/ubx.yaml" with { type: "text" };

/** YAML text by name. */
export const BUILT_IN_LAYOUTS: ReadonlyMap<string, string> = new Map([
  ["modbus_rtu", modbusRtu],
  ["pms5003", pms5003],
  ["ubx", ubx],
]);

const OTHER_NAMES: ReadonlyMap<string, string> = new Map([
  ["modbus", "modbus_rtu"],
  ["plantower", "pms5003"],
  ["pms7003", "pms5003"],
  ["u_blox", "ubx"],
  ["ublox", "ubx"],
]);

/** The YAML text for a name in any letter case, which may be the maker's. */
export function builtInLayout(name: string): string | undefined {
  const plain = name.toLowerCase().replace(/[- ]/g, "_");
  return BUILT_IN_LAYOUTS.get(OTHER_NAMES.get(plain) ?? plain);
}
