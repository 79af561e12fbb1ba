import modbusRtu from "./layouts/modbus_rtu.yaml" with { type: "text" };
import pms5003 from "./layouts/pms5003.yaml" with { type: "text" };
import ubx from "./layouts/ubx.yaml" with { type: "text" };

/** YAML text by name. */
export const BUILT_IN_LAYOUTS: ReadonlyMap<string, string> = new Map([
  ["modbus_rtu", modbusRtu],
  ["pms5003", pms5003],
  ["ubx", ubx],
]);
