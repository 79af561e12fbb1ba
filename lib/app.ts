import type { Workshop } from "./ports/port_registry.ts";
import { FirmwareFiles } from "./firmware/firmware_files.ts";
import { MeshWatch } from "./mesh/mesh_watch.ts";
import { messageOf } from "./common/errors.ts";
import type { Clock } from "./common/time.ts";
import type { Settings } from "./config/settings.ts";
import { TIME_LIMITS, type TimeLimits } from "./config/time_limits.ts";
import type { Simulations } from "./demo/simulations.ts";
import { createSystemDriver } from "./serial/system_driver.ts";
import type { SerialDriver } from "./serial/serial_driver.ts";
import { ToolRunner } from "./host/tool_runner.ts";
import { Ownership } from "./host/connection.ts";

/** The parts of a running server, wired together. Nothing is opened yet. */
export interface App {
  workshop: Workshop;
  ownership: Ownership;
  runner: ToolRunner;
  close(): Promise<void>;
}

/** What a test may put in place of the machine. */
export interface Overrides {
  clock?: Clock;
  limits?: Partial<TimeLimits>;
  wrapDriver?: (driver: SerialDriver) => SerialDriver;
}

export async function createApp(
  settings: Settings,
  { clock = Date.now, limits, wrapDriver }: Overrides = {},
): Promise<App> {
  let simulations: Promise<Simulations> | undefined;
  const simulated = (): Promise<Simulations> =>
    simulations ??= import("./demo/simulations.ts").then((demo) => new demo.Simulations());
  const machine = createSystemDriver(async (name) => (await simulated()).firmware(name));
  const workshop: Workshop = {
    settings,
    clock,
    limits: { ...TIME_LIMITS, ...limits },
    driver: wrapDriver?.(machine) ?? machine,
    firmwareFiles: new FirmwareFiles(),
    mesh: await MeshWatch.create(settings.topology, clock).catch((error) => {
      throw new Error(`Bad value for SERIAL_TOPOLOGY: ${messageOf(error)}`);
    }),
    demoPorts: settings.demo ? (await import("./demo/simulations.ts")).DEMO_PORTS : [],
    simulatedSymbols: async (path) =>
      path.startsWith("sim://")
        ? (await simulated()).symbols(path.slice("sim://".length))
        : undefined,
  };
  const ownership: Ownership = new Ownership(workshop, () => runner);
  const runner: ToolRunner = new ToolRunner(workshop, ownership);
  return {
    workshop,
    ownership,
    runner,
    async close(): Promise<void> {
      await ownership.release();
      await workshop.driver.close();
    },
  };
}
