import { messageOf } from "../common/errors.ts";
import type { Connector } from "./connection.ts";
import { comparePaths } from "./glob.ts";
import { createLinuxPorts } from "./linux/linux_ports.ts";
import { isGranted } from "./permissions.ts";
import type { SerialHost } from "./serial_host.ts";
import { SerialError } from "./serial_like.ts";
import { SimulatedConnection } from "./simulated_connection.ts";
import type { SimulatedFirmware } from "./simulated_firmware.ts";
import { StreamPort } from "./stream_port.ts";

type Simulations = (name: string) => Promise<SimulatedFirmware>;

const URL_PARTS = /^([a-z][a-z0-9+.-]+):\/\/(.*?)\/?$/is;

function isUrl(path: string): boolean {
  return URL_PARTS.test(path);
}

/** This machine's ports. The addon and FFI load when a local port first needs them. */
export function createMachineHost(simulations: Simulations): SerialHost {
  const local = createLinuxPorts();
  const normalize = (path: string): string => {
    const [, scheme, rest] = URL_PARTS.exec(path) ?? [];
    return scheme ? `${scheme.toLowerCase()}://${rest}` : local.normalize(path);
  };
  return {
    list: async () => (await local.list()).sort((a, b) => comparePaths(a.path, b.path)),
    normalize,
    resolve: (path) => isUrl(path) ? normalize(path) : local.resolve(path),
    expand: (glob) => isUrl(glob) ? Promise.resolve([normalize(glob)]) : local.expand(glob),
    isTerminal: (path) => !isUrl(path) && local.isTerminal(path),
    create(info): StreamPort {
      const path = normalize(info.path);
      const connector = isUrl(path) ? urlConnector(path, simulations) : local.connector(path);
      return new StreamPort(info, connector);
    },
    async diagnose(path): Promise<string[]> {
      if (path !== undefined && isUrl(path)) return [];
      if (!isGranted({ name: "ffi" })) return ["Local ports need Deno's --allow-ffi."];
      return await local.diagnose(path);
    },
    close: async () => await local.close?.(),
  };
}

function urlConnector(url: string, simulations: Simulations): Connector {
  const [, scheme, name] = URL_PARTS.exec(url)!;
  return async (_settings, inbox) => {
    if (scheme === "sim") {
      const firmware = await simulations(name).catch((error) => {
        throw new SerialError("missing", messageOf(error));
      });
      return new SimulatedConnection(url, firmware, inbox);
    }
    throw new SerialError("not_a_port", `${url} is not a kind of port.`);
  };
}
