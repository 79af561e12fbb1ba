import { messageOf } from "../common/errors.ts";
import { loadAddon } from "./addon.ts";
import type { Connector } from "./connection.ts";
import { loadHolderFinder } from "./darwin/darwin_holders.ts";
import { createDarwinPorts } from "./darwin/darwin_ports.ts";
import { loadListing } from "./darwin/iokit_listing.ts";
import { comparePaths } from "./glob.ts";
import { createLinuxPorts } from "./linux/linux_ports.ts";
import type { LocalPorts } from "./local_ports.ts";
import { hasFfi } from "./permissions.ts";
import { isRawSocket, isUrl, URL_PARTS } from "./port_url.ts";
import { loadLibc } from "./posix/libc.ts";
import type { SerialDriver } from "./serial_driver.ts";
import { SerialError } from "./serial_like.ts";
import { SimulatedConnection } from "./simulated_connection.ts";
import type { SimulatedFirmware } from "./simulated_firmware.ts";
import { StreamPort } from "./stream_port.ts";
import { loadKernel32 } from "./windows/kernel32.ts";
import { createWindowsPorts } from "./windows/windows_ports.ts";

type Simulations = (name: string) => Promise<SimulatedFirmware>;

function thisSystem(): LocalPorts {
  if (Deno.build.os === "windows") return createWindowsPorts(loadKernel32, loadAddon);
  if (Deno.build.os !== "darwin") return createLinuxPorts();
  return createDarwinPorts({ loadLibc, loadAddon, loadListing, loadHolderFinder });
}

/** This machine's ports. The addon and FFI load when a local port first needs them. */
export function createSystemDriver(
  simulations: Simulations,
  local: LocalPorts = thisSystem(),
): SerialDriver {
  const normalize = (path: string): string => {
    const [, scheme, rest] = URL_PARTS.exec(path) ?? [];
    return scheme ? `${scheme.toLowerCase()}://${rest}` : local.normalize(path);
  };
  return {
    list: async () => (await local.list()).sort((a, b) => comparePaths(a.path, b.path)),
    normalize,
    // Without FFI nothing can be known, so the path goes on to `open`, which names the flag.
    resolve: (path) => isUrl(path) || !hasFfi() ? normalize(path) : local.resolve(path),
    expand: (glob) => isUrl(glob) ? Promise.resolve([normalize(glob)]) : local.expand(glob),
    isTerminal: (path) => !isUrl(path) && local.isTerminal(path),
    create(info): StreamPort {
      const path = normalize(info.path);
      const connector = isUrl(path) ? urlConnector(path, simulations) : local.connector(path);
      return new StreamPort(info, connector);
    },
    holderOf: async (path) => isUrl(path) || !hasFfi() ? undefined : await local.holderOf?.(path),
    async diagnose(path): Promise<string[]> {
      if (path !== undefined && isUrl(path)) return [];
      if (!hasFfi()) return ["Local ports need Deno's --allow-ffi."];
      return await local.diagnose?.(path) ?? [];
    },
    prepare: local.prepare,
    close: () => Promise.resolve(local.close?.()),
  };
}

function urlConnector(url: string, simulations: Simulations): Connector {
  const [, scheme, name] = URL_PARTS.exec(url)!;
  return async (settings, inbox) => {
    if (scheme === "sim") {
      const firmware = await simulations(name).catch((error) => {
        throw new SerialError("missing", messageOf(error));
      });
      return new SimulatedConnection(url, firmware, inbox);
    }
    if (isRawSocket(url)) {
      return (await import("./remote/tcp_connection.ts")).connectTcp(url, inbox);
    }
    if (scheme === "rfc2217") {
      return (await import("./remote/rfc2217_connection.ts")).connectRfc2217(url, settings, inbox);
    }
    throw new SerialError(
      "not_a_port",
      `${url} is no kind of port. Use a device path, tcp://, socket://, rfc2217:// or sim://.`,
    );
  };
}
